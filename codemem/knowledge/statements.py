"""One line of what is known, with the episodes that it rests on."""

from collections.abc import Iterable
from dataclasses import dataclass

from codemem.parsing.inert import inert_line

MAX_CITED = 5
_SHOWN_IDS, _ID_CHARS = 2, 8


@dataclass(frozen=True, slots=True)
class Statement:
    label: str
    text: str
    episodes: tuple[str, ...] = ()
    """The newest first. There are none only for what was read from the checkout."""
    path: str = ""
    """A file or a folder (with a slash at its end) that must still exist for it to hold."""

    @property
    def cited(self) -> str:
        ids = " ".join(name[:_ID_CHARS] for name in self.episodes[:_SHOWN_IDS])
        return f"{self.text} [{ids}]" if ids else self.text

    @property
    def line(self) -> str:
        return inert_line(f"{self.label}: {self.cited}")


def citing(ids: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(ids))[:MAX_CITED]


def short_id(name: str) -> str:
    """With the number of its rule, if it has one."""
    episode, dot, number = name.partition(".")
    return f"{episode[:_ID_CHARS]}{dot}{number}"
