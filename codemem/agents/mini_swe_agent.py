"""mini-swe-agent with memory: `mini --agent-class codemem.agents.mini_swe_agent.MemoryAgent`."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from codemem.agents.container import ContainerCheckout
from codemem.agents.framing import framed
from codemem.agents.hook.cues import failure_in
from codemem.checkout import Checkout
from codemem.errors import CodememError, Unreachable
from codemem.local.project import NoRepository, Project, SwitchedOff, open_memory
from codemem.model.records import WorkContext
from codemem.plumbing.extras import advice_on
from codemem.sources.transcripts.fields import content_at, integer_at, object_at, objects_at, text_at
from codemem.sources.transcripts.mini_swe_agent import history_of

try:
    from minisweagent import Environment, Model
    from minisweagent.agents.interactive import InteractiveAgent, InteractiveAgentConfig
    from minisweagent.environments.local import LocalEnvironment
except ImportError as error:
    raise ImportError(
        f"MemoryAgent needs mini-swe-agent 2 ({error}). {advice_on('mini-swe-agent')}"
    ) from error

_MAX_CARDS = 3
_MAX_CHARS = 6_000
_SERVER_SECONDS = 30.0
# `mini` always passes `output_path`, so it asks for confirmation even where its config names no mode.
_ATTENDED = frozenset({"mode", "confirm_exit", "whitelist_actions", "output_path"})
_UNATTENDED = {"mode": "yolo", "confirm_exit": False}
_IMAGE_TAG = "<MSWEA_MULTIMODAL_CONTENT>"

_log = logging.getLogger(__name__)


class MemoryAgentConfig(InteractiveAgentConfig):
    codemem_user: str = ""
    """Whose memory. The default is `CODEMEM_USER`, or else the repository's identity."""


class MemoryAgent(InteractiveAgent):
    """mini's interactive agent, which recalls at a task and at a failure, and remembers each run."""

    config: MemoryAgentConfig

    def __init__(
        self, model: Model, env: Environment, *, config_class: type = MemoryAgentConfig, **kwargs: Any
    ) -> None:
        options = (_UNATTENDED if _ATTENDED.isdisjoint(kwargs) else {}) | kwargs
        super().__init__(model, env, config_class=config_class, **options)  # type: ignore[no-untyped-call]
        self._run: _Run | None = None

    def run(self, task: str = "", **kwargs: Any) -> dict[str, Any]:
        with _logged("is not used in this run"):
            self._run = _begin(self.env, self.config.codemem_user or os.getenv("CODEMEM_USER", ""), task)
        try:
            return super().run(task, **kwargs)
        finally:
            ended, self._run = self._run, None
            if ended:
                with _logged("could not remember this run"), ended.project:
                    list(ended.project.ingest([history_of(self.messages, ended.start)]))

    def query(self) -> dict[str, Any]:
        if self._run:
            with _logged("could not recall"):
                if cards := self._run.recall(self.messages):
                    # A message of its own never passes through a template. Nor may it name an image to load.
                    text = cards.replace(_IMAGE_TAG, _IMAGE_TAG.replace("<", "< "))
                    self.add_messages(self.model.format_message(role="user", content=text))
        return super().query()


@dataclass(slots=True)
class _Run:
    project: Project
    start: WorkContext
    task: str
    messages_read: int = 0
    shown: set[str] = field(default_factory=set)
    is_reachable: bool = True

    def recall(self, messages: list[dict[str, Any]]) -> str:
        """New cards for the task, or for what has happened since the last call."""
        cues = list(_cues(messages[self.messages_read :])) if self.messages_read else [self.task]
        self.messages_read = len(messages)
        query = "\n".join(filter(None, cues))
        if not (query and self.is_reachable):
            return ""
        checkout, version = self.project.checkout, self.start.version
        try:
            items = self.project.memory.search(
                user_id=self.project.user_id,
                query=query,
                top_k=_MAX_CARDS,
                max_chars=_MAX_CHARS,
                repo={"name": version.repo, "commit": version.commit, "branch": version.branch},
                checkout=None if isinstance(checkout, ContainerCheckout) else checkout,
                without=self.shown,
            )["data"]
        except Unreachable:
            self.is_reachable = False  # Or every failing test would wait for the server again.
            raise
        self.shown.update(item["id"] for item in items)
        return framed(items)


def _begin(env: Environment, user: str, task: str) -> _Run:
    checkout: Checkout | None
    if isinstance(env, LocalEnvironment):
        checkout = (Checkout.at if user.strip() else Checkout.open)(Path(env.config.cwd))
    else:
        checkout = ContainerCheckout.through(partial(_output, env))
    if not (user := user.strip() or (checkout.user_id if checkout else "")):
        raise NoRepository("The working folder is not in a git repository. Set CODEMEM_USER.")
    start = WorkContext(checkout.version, str(checkout.root)) if checkout else WorkContext()
    project = Project(open_memory(_SERVER_SECONDS, retries=1), user, checkout)
    try:
        project.require_enabled()
    except SwitchedOff:
        project.close()
        raise
    return _Run(project, start, task)


def _output(env: Environment, command: str) -> str:
    return text_at(env.execute({"command": command}), "output")


def _cues(messages: list[dict[str, Any]]) -> Iterator[str]:
    """What is worth a search: a further task, or the failure that a command's output shows."""
    commands: list[str] = []
    for message in messages:
        extra = object_at(message, "extra")
        if "actions" in extra:
            commands = [text_at(action, "command") for action in objects_at(extra, "actions")]
        elif "raw_output" in extra and commands:
            yield failure_in(commands.pop(0), text_at(extra, "raw_output"), integer_at(extra, "returncode"))
        elif extra.get("interrupt_type") == "UserNewTask":
            yield content_at(message, "content").partition(":")[2]


@contextmanager
def _logged(consequence: str) -> Iterator[None]:
    """A failure of memory never fails the run."""
    try:
        yield
    except SwitchedOff as error:
        _log.info("%s", error)
    except Exception as error:
        _log.warning("codemem %s: %s", consequence, error, exc_info=not isinstance(error, CodememError))
