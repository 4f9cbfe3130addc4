"""Checks of everything that memory depends on, each with its remedy. They change no settings."""

import os
import shlex
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Literal

from codemem.agents.connectors import NAMES, agent_named
from codemem.agents.connectors.agent import Agent
from codemem.agents.hook.log import log_path, recent_errors
from codemem.agents.setup.files import presence_of
from codemem.agents.setup.part import Presence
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
    yield _repository(user, repo or Path(), can_count=memory[0].status != "fault")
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


def _repository(user: str | None, folder: Path, can_count: bool) -> Check:
    if not shutil.which("git"):
        return Check("repository", "fault", "git is not on PATH", "Install git.")
    try:
        checkout = Checkout.open(folder)
    except CodememError as error:
        return Check("repository", "fault", str(error), "codemem can use it once git does.")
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
        own, *others = [_agent(agent, None), *([_agent(agent, root)] if root else [])]
        # A project's set-up may depend on a file of the user's, whose fault is told once.
        found = [own, *(check for check in others if check.detail != own.detail)]
        yield from [check for check in found if check.status != "absent"] or [own]


def _agent(agent: Agent, root: Path | None) -> Check:
    name, flag = (f"{agent.name} (project)", " --project") if root else (agent.name, "")
    target = f"{agent.name}{flag}"
    try:
        found = [(part.path, presence_of(part)) for part in agent.parts(root)]
    except CodememError as error:
        return Check(name, "fault", str(error), f"Correct that file, then run `codemem install {target}`.")
    paths = " and ".join(dict.fromkeys(str(path) for path, presence in found if presence.programs))
    if plugin := next((presence.plugin for _, presence in found if presence.plugin), ""):
        troubles = chain(_plugin_troubles(name, target, plugin, paths), _switches(name, found))
        return next(troubles, Check(name, "ok", f"set up by the plugin {plugin}"))
    if not paths:
        return Check(name, "absent", "not set up", f"Run `codemem install {target}` if you use it.")
    troubles = chain(_gaps(name, target, found), _switches(name, found))
    return next(troubles, Check(name, "ok", f"set up in {paths}"))


def _plugin_troubles(name: str, target: str, plugin: str, paths: str) -> Iterator[Check]:
    if paths:
        detail = f"set up twice, by the plugin {plugin} and in {paths}, so each hook runs twice"
        yield Check(name, "warning", detail, f"Run `codemem uninstall {target}`, or remove the plugin.")
    if not can_run("codemem"):
        mend = f"Put it on PATH, or remove the plugin and run `codemem install {target}`."
        yield Check(name, "fault", f"the plugin {plugin} runs codemem, which is not on PATH", mend)


def _gaps(name: str, target: str, found: Sequence[tuple[Path, Presence]]) -> Iterator[Check]:
    mend = f"Run `codemem install {target}`."
    for path, presence in found:
        if presence.missing:
            yield Check(name, "fault", f"half set up: {path} lacks {presence.missing}", mend)
        for program in presence.programs:
            if not can_run(program):
                detail = f"{path} runs {shlex.quote(program)}, which is missing or not executable"
                yield Check(name, "fault", detail, mend)
    for path, presence in found:
        if presence.is_outdated:
            yield Check(name, "warning", f"an older codemem wrote {path}, with fewer hooks", mend)


def _switches(name: str, found: Sequence[tuple[Path, Presence]]) -> Iterator[Check]:
    for path, presence in found:
        if presence.disabled:
            yield Check(name, "warning", f"{presence.disabled} in {path}", "Remove that setting.")
        if presence.untrusted:
            detail = (
                f"these hooks are skipped, as they are new or changed and not trusted: {presence.untrusted}"
            )
            yield Check(name, "warning", detail, "Start the agent, and trust them with /hooks.")


def _hook_errors(home: Path) -> Check:
    """No fault, since their cause may be long gone."""
    if not (errors := recent_errors(home)):
        return Check("hook", "ok", "no errors logged")
    mend = f"Mend any fault above. To clear the list, delete {log_path(home)}*."
    return Check("hook", "warning", "\n".join(["its latest errors:", *errors]), mend)
