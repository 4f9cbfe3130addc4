"""A JSON file in which the agent allows comments, with all of codemem's parts in it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from codemem.agents.setup.part import Data, Part, Presence


@dataclass(frozen=True)
class Jsonc:
    path: Path
    parts: Sequence[Part]
    switched_off: Callable[[Data], str] = lambda _: ""
    """The setting in the file, if any, that stops the agent from using codemem."""

    def add(self, data: Data, program: Sequence[str]) -> None:
        for part in self.parts:
            part.add(data, program)

    def remove(self, data: Data) -> None:
        for part in self.parts:
            part.remove(data)

    def presence(self, data: Data) -> Presence:
        found = [part.presence(data) for part in self.parts]
        return Presence(
            programs=tuple(program for each in found for program in each.programs),
            missing=" and ".join(each.missing for each in found if each.missing),
            is_outdated=any(each.is_outdated for each in found),
            disabled=next((each.disabled for each in found if each.disabled), self.switched_off(data)),
        )


def switches(path: Path, switched_off: Callable[[Data], str]) -> list[Part]:
    """For a file that codemem only reads."""
    return [Jsonc(path, (), switched_off)] if path.is_file() else []
