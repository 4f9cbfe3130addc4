"""Events: what happened, in no agent's dialect. Sources make them from records; they are never stored.

Paths use forward slashes and are as the agent gave them, joined to its working directory where that is
known. Only edits that took effect become events.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from codemem.model.episodes import AgentNote, FileChange
from codemem.model.records import Prompt, Prose, WorkContext


@dataclass(frozen=True, slots=True)
class Ran:
    """A shell command other than a plain read or edit. Its output is free of the harness's wrapping."""

    command: str
    output: str
    exit_code: int | None = None
    cut_off: bool = False
    """The end of the output was not shown, so what it does show may be followed by a failure."""
    directory: str = field(default="", compare=False)
    """Where it ran. Empty for the folder that the session began in, if that is not known."""
    prelude: str = field(default="", compare=False)
    """What was sourced or exported for it."""


@dataclass(frozen=True, slots=True)
class Viewed:
    """Consecutive lines of a file. `start` counts from 1, and is None when no numbers were shown."""

    path: str
    lines: tuple[str, ...]
    start: int | None
    whole: bool = False
    searched: bool = False
    """Shown by a search such as grep, not read on purpose."""


@dataclass(frozen=True, slots=True)
class Replaced:
    path: str
    old: str
    new: str
    everywhere: bool = False


@dataclass(frozen=True, slots=True)
class Wrote:
    path: str
    text: str
    append: bool = False
    created: bool | None = None


@dataclass(frozen=True, slots=True)
class Splice:
    """Put `lines` in the place of the lines `start` to `end` (from 0, exclusive)."""

    start: int
    end: int
    lines: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Spliced:
    """An edit by line, such as `sed -i`. `plan` maps the file's lines (None where unseen) to splices.

    It returns None when the edit cannot be worked out from the lines that are known.
    """

    path: str
    plan: Callable[[Sequence[str | None]], list[Splice] | None]
    fallback: Replaced | None = None
    """The same edit as old and new text (maybe parts of lines), for when the plan returns None."""


@dataclass(frozen=True, slots=True)
class Patched:
    """A patch that was applied or handed in."""

    changes: tuple[FileChange, ...]


@dataclass(frozen=True, slots=True)
class Diffed:
    """The work tree's uncommitted changes, as printed by `git diff` or submitted."""

    changes: tuple[FileChange, ...]


@dataclass(frozen=True, slots=True)
class Removed:
    path: str


@dataclass(frozen=True, slots=True)
class Restored:
    """Changes under `path` (everywhere, if empty) were thrown away; with `last_only`, just the last one."""

    path: str = ""
    last_only: bool = False


@dataclass(frozen=True, slots=True)
class Stashed:
    """The changes were put aside, or with `back` brought back."""

    back: bool = False


@dataclass(frozen=True, slots=True)
class Interjected:
    """The person's words in a tool's result: why they `refused` a call, or their answer to a `question`."""

    text: str
    refused: str = ""
    question: str = ""
    is_choice: bool = False
    """They picked one of the answers that the agent offered, so the words are not their own."""


@dataclass(frozen=True, slots=True)
class Planned:
    """A plan that the agent put forward and the person did not refuse."""

    text: str


FileEvent = Viewed | Replaced | Wrote | Spliced | Patched | Diffed | Removed | Restored | Stashed
Event = Prompt | Prose | WorkContext | Interjected | Planned | AgentNote | Ran | FileEvent
