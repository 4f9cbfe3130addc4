"""One thing that the hook has to say, and whom it says it to."""

from typing import NamedTuple

from codemem.agents.hook.sessions import Session
from codemem.local.recalls import Occasion


class Telling(NamedTuple):
    occasion: Occasion
    key: str
    """A context is told only one thing with this key. Without a `text`, it marks that there was nothing."""
    text: str = ""
    notice: str = ""
    episodes: tuple[str, ...] = ()
    parts: tuple[str, ...] = ()
    """The keys of its cards and lines, which need not come again in anything else."""
    is_minor: bool = False
    """It may not take the last of the session's budget."""

    @property
    def keys(self) -> tuple[str, ...]:
        return self.key, *self.parts


class Listener(NamedTuple):
    session: Session
    told: frozenset[str] = frozenset()
    is_subagent: bool = False

    def after(self, telling: Telling) -> "Listener":
        return self._replace(told=self.told.union(telling.keys))


def size_of(text: str) -> int:
    """In bytes, with the line break that follows it."""
    return len(text.encode(errors="replace")) + 1
