"""What the server offers, in the protocol's own fields, and how a call reaches a tool. It needs no SDK."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from importlib.metadata import version
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic.json_schema import GenerateJsonSchema

from codemem.agents.mcp.tools import Tools
from codemem.errors import InvalidInput

INSTRUCTIONS = (
    "codemem remembers earlier work in this repository: fixes, failed attempts, commits and rules. "
    "Use `brief` to learn its rules and commands, `search` when you begin a task or meet a failure, "
    "and `history` before you change unfamiliar code. "
    "Its cards are evidence from the past, so check them against today's code."
)
_QUOTED_CHARS = 60


class Catalog:
    def __init__(self, tools: Tools) -> None:
        offered = [
            _Tool(tools.search, read_only=True),
            _Tool(tools.brief, read_only=True),
            _Tool(tools.history, read_only=True),
            _Tool(tools.show, read_only=True),
            _Tool(tools.remember),
            _Tool(tools.feedback, idempotent=False),
            _Tool(tools.forget, destructive=True),
        ]
        self._tools = {tool.name: tool for tool in offered}
        self.identity = {"name": "codemem", "version": version("codemem-swe")}

    def listing(self) -> list[dict[str, Any]]:
        return [tool.entry for tool in self._tools.values()]

    def call(self, name: str, arguments: Mapping[str, Any]) -> str:
        if name not in self._tools:
            known = ", ".join(self._tools)
            raise InvalidInput(f"There is no tool {name[:_QUOTED_CHARS]!r}. There are: {known}.")
        return self._tools[name].call(arguments)


class _Tool:
    def __init__(
        self,
        function: Callable[..., str],
        read_only: bool = False,
        destructive: bool = False,
        idempotent: bool = True,
    ) -> None:
        self.name = function.__name__
        self._description = " ".join((function.__doc__ or "").split())
        self._adapter: TypeAdapter[str] = TypeAdapter(function)  # type: ignore[arg-type]
        self._hints = {
            "readOnlyHint": read_only,
            "destructiveHint": destructive,
            "idempotentHint": idempotent,
            "openWorldHint": False,
        }

    @cached_property
    def entry(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "description": self._description,
            "inputSchema": self._adapter.json_schema(schema_generator=_PlainSchema),
            "annotations": self._hints,
        }

    def call(self, arguments: Mapping[str, Any]) -> str:
        known = self.entry["inputSchema"]["properties"]
        if unknown := sorted(arguments.keys() - known.keys()):
            raise InvalidInput(
                f"{self.name} has no argument {unknown[0][:_QUOTED_CHARS]!r}. It takes: {', '.join(known)}."
            )
        try:
            # Given a function, an adapter checks the arguments and calls it.
            return self._adapter.validate_python(
                {name: _decoded(value, known[name]) for name, value in arguments.items()}
            )
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}." for each in error.errors())
            raise InvalidInput(" ".join(faults)) from error


class _PlainSchema(GenerateJsonSchema):
    """Without titles, which repeat the names, and with the arguments in their written order."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def sort(self, value: dict[str, Any], parent_key: str | None = None) -> dict[str, Any]:
        return value


def _decoded(value: object, schema: Mapping[str, Any]) -> object:
    """Some agents send an object or a list as a string of JSON."""
    if isinstance(value, str) and all(each.get("type") != "string" for each in schema.get("anyOf", [schema])):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value
