"""A file that is codemem's alone, made from a template in the package."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from codemem.agents.setup.part import Data, Malformed, Presence

EMPTY = ""
_SIGN = "Written by `codemem install"
_PROGRAM = re.compile(r"^(const PROGRAM = )(\[.*\]);$", re.MULTILINE)


def parse(text: str) -> Data:
    return {"text": text}


def rewrite(_text: str, new: Data) -> str:
    return str(new["text"])


@dataclass(frozen=True)
class OwnFile:
    path: Path
    template: Path
    """Its first line says that codemem wrote it. A line `const PROGRAM = [...];` gets the command."""

    def add(self, data: Data, program: Sequence[str]) -> None:
        if data["text"] and not _is_ours(data):
            raise Malformed("was not written by codemem, which needs that name")
        data["text"] = self._filled(program)

    def remove(self, data: Data) -> None:
        if _is_ours(data):
            data["text"] = EMPTY

    def presence(self, data: Data) -> Presence:
        if not _is_ours(data):
            return Presence(missing="what codemem writes there")
        text = data["text"].replace("\r\n", "\n")  # As git may check it out.
        program = _program_in(text)
        is_current = text == self._filled(program)
        return Presence(
            tuple(program[:1]), "" if is_current else "this version's text (it is outdated or edited)"
        )

    def _filled(self, program: Sequence[str]) -> str:
        return _PROGRAM.sub(lambda line: f"{line[1]}{json.dumps(program)};", self.template.read_text("utf-8"))


def _is_ours(data: Data) -> bool:
    return _SIGN in data["text"].partition("\n")[0]


def _program_in(text: str) -> list[str]:
    try:
        return [str(word) for word in json.loads(line[2])] if (line := _PROGRAM.search(text)) else []
    except ValueError:
        return []
