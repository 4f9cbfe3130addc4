"""What an episode teaches beyond its own task. `knowledge` draws these together across episodes.

They are stored by field name. A `time` is in Unix milliseconds, and a `folder` starts at the root.
"""

from dataclasses import dataclass
from typing import Literal, get_args

Purpose = Literal["test", "lint", "build", "generate"]
PURPOSES: tuple[Purpose, ...] = get_args(Purpose)


@dataclass(frozen=True, slots=True)
class Instruction:
    """One sentence of the person's on how to work. Unless it `is_standing`, it is a rule only if repeated."""

    words: str
    at: int
    time: int | None = None
    is_standing: bool = True
    is_reply: bool = True
    """The agent had done something in the session, so that there was something to correct."""


@dataclass(frozen=True, slots=True)
class Command:
    """A run that worked. Runs with the same `form` differ only in their arguments."""

    purpose: Purpose
    text: str
    form: str
    folder: str = ""
    time: int | None = None
    is_gone: bool = False
    """This run did not work: the task or the program was not there."""


@dataclass(frozen=True, slots=True)
class Pitfall:
    """A command of this `form` could not start. It did after the `setup` commands, or as `instead`."""

    form: str
    error: str
    instead: str = ""
    setup: tuple[str, ...] = ()
    folder: str = ""
    """Where the cure was run."""
    missing: str = ""
    """The program, module or script that the error names."""
    version: str = ""
    """What the program that failed said that it was."""
    time: int | None = None


@dataclass(frozen=True, slots=True)
class NoteTerms:
    """Where a note holds. With `always` or `paths` it is a rule."""

    always: bool = False
    paths: tuple[str, ...] = ()
    """Patterns as in `.gitignore`."""
    replaces: str = ""
    """The id of a note; or that of an episode, a colon, and a digest of one of its rules.

    Several, parted by spaces, name one rule wherever it was said.
    """
    retires: bool = False
    """It withdraws what it `replaces`, and says nothing in its place."""

    @property
    def is_rule(self) -> bool:
        return self.always or bool(self.paths)
