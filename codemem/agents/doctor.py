"""Checks of everything that memory depends on, each with its remedy. They change no settings."""

import os
import shlex
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from codemem.agents.connectors import NAMES, agent_named
from codemem.agents.connectors.agent import Agent
from codemem.agents.hook.log import log_path, recent_errors
from codemem.agents.setup.files import presence_of
from codemem.agents.setup.program import can_run
from codemem.checkout import Checkout
from codemem.embedding import load_embedder
from codemem.errors import CodememError, FormatError, Refused
from codemem.local.project import open_memory
from codemem.model.reports import Health
from codemem.settings import Settings

_SERVER_SECONDS = 10.0


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    status: Literal["ok", "absent", "warning", "fault"]
    detail: str
    mend: str = ""


def checks(user: str | None, repo: Path | None) -> Iterator[Check]:
    checkout = Checkout.at(repo or Path())
    try:
        settings = Settings.from_env()
    except CodememError as error:
        yield Check("settings", "fault", str(error), "Correct that variable, or unset it.")
        yield from _agents(checkout)
        return
    # With a server, neither the local store nor the local model is used.
    memory = [_server()] if settings.url else _store(settings)
    yield from memory
    if not settings.url:
        yield _model(settings)
    yield _repository(user, checkout, can_count=memory[0].status != "fault")
    yield from _agents(checkout)
    yield _hook_errors(settings.home)


def _store(settings: Settings) -> list[Check]:
    home = settings.home
    try:
        for folder in (home, home / "store", home / "cache"):
            _try_writing(folder)
    except OSError as error:
        mend = "Make it a folder that you can write to, or set CODEMEM_HOME to another."
        return [Check("store", "fault", f"cannot write in {folder}: {error.strerror}", mend)]
    try:
        with open_memory() as memory:
            return _tables(memory.verify(), settings.store or str(home))
    except FormatError as error:
        return [Check("store", "fault", str(error), "Upgrade the package codemem-swe.")]
    except CodememError as error:
        mend = f"Restore {home} from a backup, or move it away and run `codemem ingest . --agents`."
        return [Check("store", "fault", str(error), "Check the AWS_* variables." if settings.store else mend)]


def _tables(health: Health, where: str) -> list[Check]:
    if health["damage"]:
        mend = "A repair rebuilds from what survives, and keeps a copy of what is there now."
        found = [Check("store", "fault", "\n".join(health["damage"]), mend)]
    elif health["users"]:
        found = [Check("store", "ok", f"{where} opens, and every table was read (users: {health['users']})")]
    else:
        found = [Check("store", "ok", f"{where} is writable, and holds nothing yet")]
    if copies := health["damaged_copies"]:
        detail = "\n".join(["repairs have kept these, which no purge reaches:", *copies])
        found.append(Check("copies", "warning", detail, "Delete them once nothing is missed."))
    return found


def _try_writing(folder: Path) -> None:
    nearest = next(each for each in (folder, *folder.parents) if each.exists())
    with tempfile.TemporaryFile(dir=nearest, buffering=0) as file:
        file.write(b"codemem")


def _model(settings: Settings) -> Check:
    try:
        if not (embedder := load_embedder(settings)):
            return Check("model", "absent", "CODEMEM_EMBEDDER is none, so search goes by words alone")
        dimensions = embedder.embed(["a test"]).shape[1]
    except CodememError as error:
        mend = (
            "Check CODEMEM_EMBEDDER, and that the model can be downloaded or its endpoint reached. "
            "CODEMEM_EMBEDDER=none searches by words alone."
        )
        return Check("model", "fault", str(error), mend)
    return Check("model", "ok", f"{embedder.name} embeds ({dimensions} dimensions)")


def _server() -> Check:
    try:
        with open_memory(_SERVER_SECONDS, retries=0) as memory:
            address = memory.status(user_id="codemem doctor")["home"]
            problem = memory.embedding_problem
    except Refused as error:
        return Check("server", "fault", str(error), "Set CODEMEM_API_KEY to the server's key.")
    except CodememError as error:
        mend = "Check CODEMEM_URL, and that `codemem serve` runs there. Unset it to use the local store."
        return Check("server", "fault", str(error), mend)
    if problem:
        return Check("server", "fault", problem, "Run `codemem doctor` on the server.")
    return Check("server", "ok", f"{address} answers and accepts this client")


def _repository(user: str | None, checkout: Checkout | None, can_count: bool) -> Check:
    if not shutil.which("git"):
        return Check("repository", "fault", "git is not on PATH", "Install git.")
    if checkout and not checkout.is_enabled:
        mend = "`git config codemem.enabled true` switches it on."
        return Check("repository", "warning", f"codemem is switched off in {checkout.root}", mend)
    try:
        user = user or (checkout.user_id if checkout else None)
    except CodememError as error:
        return Check("repository", "fault", str(error), "Run `git config codemem.name NAME`.")
    if not user:
        return Check("repository", "absent", "this folder is not in a git repository")
    return _contents(user) if can_count else Check("repository", "ok", user)


def _contents(user: str) -> Check:
    try:
        with open_memory(_SERVER_SECONDS, retries=0) as memory:
            status = memory.status(user_id=user)
    except CodememError as error:
        mend = (
            "Delete the folder `cache` in the store's home, which is rebuilt; failing that, restore a backup."
        )
        return Check("repository", "fault", f"{user}: {error}", mend)
    if not status["episodes"]:
        mend = "Run `codemem ingest . --agents` to learn from its commits and past sessions."
        return Check("repository", "warning", f"{user} has no memories yet", mend)
    detail = f"{user} (episodes: {status['episodes']:,})"
    if status["without_vectors"] and status["embedder"] != "none":
        detail += f"; {status['without_vectors']:,} lack this model's vectors"
        return Check("repository", "warning", detail, "Run `codemem reindex`.")
    return Check("repository", "ok", detail)


def _agents(checkout: Checkout | None) -> Iterator[Check]:
    # Where the home folder is a repository, its files are the user's own.
    root = checkout.root if checkout and checkout.root != Path(os.path.realpath(Path.home())) else None
    for agent in map(agent_named, NAMES):
        found = [_agent(agent, None), *([_agent(agent, root)] if root else [])]
        yield from [check for check in found if check.status != "absent"] or found[:1]


def _agent(agent: Agent, root: Path | None) -> Check:
    name, flag = (f"{agent.name} (project)", " --project") if root else (agent.name, "")
    install = f"`codemem install {agent.name}{flag}`"
    try:
        found = {part.path: presence_of(part) for part in agent.parts(root)}
    except CodememError as error:
        return Check(name, "fault", str(error), f"Correct that file, then run {install}.")
    if not any(presence.programs for presence in found.values()):
        return Check(name, "absent", "not set up", f"Run {install} if you use it.")
    for path, presence in found.items():
        if presence.missing:
            return Check(name, "fault", f"half set up: {path} lacks {presence.missing}", f"Run {install}.")
        for program in presence.programs:
            if not can_run(program):
                detail = f"{path} runs {shlex.quote(program)}, which is missing or not executable"
                return Check(name, "fault", detail, f"Run {install}.")
    for path, presence in found.items():
        if presence.disabled:
            return Check(name, "warning", f"{presence.disabled} in {path}", "Remove that setting.")
    return Check(name, "ok", f"set up in {' and '.join(map(str, found))}")


def _hook_errors(home: Path) -> Check:
    """No fault, since their cause may be long gone."""
    if not (errors := recent_errors(home)):
        return Check("hook", "ok", "no errors logged")
    mend = f"Mend any fault above. To clear the list, delete {log_path(home)}*."
    return Check("hook", "warning", "\n".join(["its latest errors:", *errors]), mend)
