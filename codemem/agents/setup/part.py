"""The parts of an agent's settings that codemem fills."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

Data = dict[str, Any]


class Malformed(ValueError):
    """Settings that cannot be edited safely. The text goes on from the file's name."""


@dataclass(frozen=True, slots=True)
class Presence:
    """What one file has of codemem."""

    programs: tuple[str, ...] = ()  # One for each entry; empty text where it runs none.
    missing: str = ""
    disabled: str = ""  # The setting that stops the agent from using it.
    untrusted: str = ""  # The events whose hooks the agent skips until the user trusts them.
    is_outdated: bool = False  # An older codemem wrote it, and it still works.
    plugin: str = ""  # The name of an enabled plugin that connects codemem without any entry.


class Part(Protocol):
    """Each method raises `Malformed` for data of the wrong shape."""

    @property
    def path(self) -> Path: ...
    def add(self, data: Data, program: Sequence[str]) -> None: ...
    def remove(self, data: Data) -> None: ...
    def presence(self, data: Data) -> Presence: ...


def object_at(data: Data, key: str) -> Data:
    """Empty if it is absent."""
    value = data.get(key, {})
    if not isinstance(value, dict):
        raise Malformed(f'has a "{key}" that is not an object')
    return value
