"""codemem's entry in a table of MCP servers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path
from typing import Any

from codemem.agents.setup.part import Data, Malformed, Presence, object_at

NAME = "codemem"
READ_ONLY_TOOLS = ("search", "brief", "history", "show")
_SCOPE_FLAGS = ("--user", "--repo")


@dataclass(frozen=True)
class Server:
    path: Path
    table: str
    options: Mapping[str, Any]
    has_args: bool = True
    """If not, `command` is a list of the program and its arguments."""

    def add(self, data: Data, program: Sequence[str]) -> None:
        """What the user has added to an older entry stays: variables, limits, whose memory it is."""
        servers = data[self.table] = object_at(data, self.table)
        entry = servers[NAME] = object_at(servers, NAME)
        if _is_remote(entry):
            raise Malformed(f'has a remote server named "{NAME}", which is not this codemem; rename it')
        words = [*program, "mcp", *_scope(self._words(entry)[1:])]
        entry.update({"command": words[0], "args": words[1:]} if self.has_args else {"command": words})
        for key, value in self.options.items():
            entry[key] = _merged(entry.get(key), value)

    def remove(self, data: Data) -> None:
        servers = object_at(data, self.table)
        if NAME in servers and not _is_remote(servers[NAME]):
            del servers[NAME]
            if not servers:
                del data[self.table]

    def presence(self, data: Data) -> Presence:
        entry = object_at(object_at(data, self.table), NAME)
        if not entry or _is_remote(entry):
            return Presence(missing="the MCP server")
        program, *arguments = self._words(entry) or [""]
        return Presence(
            programs=(str(program),),
            missing="" if "mcp" in arguments else "the argument `mcp`",
            disabled="the server has enabled = false" if entry.get("enabled") is False else "",
        )

    def _words(self, entry: Data) -> list[Any]:
        if self.has_args:
            return [entry.get("command", ""), *list_in(entry, "args")]
        return list_in(entry, "command")


def list_in(holder: object, key: str) -> list[Any]:
    """Empty for anything but a list."""
    value = holder.get(key) if isinstance(holder, dict) else None
    return value if isinstance(value, list) else []


def _is_remote(entry: object) -> bool:
    return isinstance(entry, dict) and "command" not in entry and any("url" in key.lower() for key in entry)


def _scope(arguments: Sequence[Any]) -> list[Any]:
    return list(dropwhile(lambda word: not str(word).startswith(_SCOPE_FLAGS), arguments))


def _merged(theirs: Any, ours: Any) -> Any:
    if isinstance(theirs, list) and isinstance(ours, list):
        return theirs + [each for each in ours if each not in theirs]
    if isinstance(theirs, dict) and isinstance(ours, dict):
        return theirs | {key: value for key, value in ours.items() if key not in theirs}
    return theirs if isinstance(theirs, int | float) else ours
