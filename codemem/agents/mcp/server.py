"""The tools, served on standard input and output."""

from collections.abc import Callable
from functools import wraps
from importlib.metadata import version
from pathlib import Path
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import Tool, ToolAnnotations

from codemem.agents.mcp.scope import Scope
from codemem.agents.mcp.tools import Tools
from codemem.errors import CodememError
from codemem.parsing.inert import inert_line

_INSTRUCTIONS = (
    "codemem remembers earlier work in this repository: fixes, failed attempts, commits and rules. "
    "Use `brief` to learn its rules and commands, `search` when you begin a task or meet a failure, "
    "and `history` before you change unfamiliar code. "
    "Its cards are evidence from the past, so check them against today's code."
)


def serve(user: str | None, repo: Path | None) -> None:
    """Returns when standard input closes."""
    scope = Scope(user, repo)
    try:
        _server(Tools(scope)).run("stdio")
    finally:
        scope.close()


class _Server(MCPServer):
    """The SDK drops an argument that a tool does not have, so that a mistyped filter would pass unseen."""

    async def list_tools(self) -> list[Tool]:
        closed = {"additionalProperties": False}
        return [
            each.model_copy(update={"input_schema": each.input_schema | closed})
            for each in await super().list_tools()
        ]

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        for tool in await self.list_tools():
            known = tool.input_schema["properties"]
            if tool.name == name and (unknown := sorted(arguments.keys() - known.keys())):
                raise ToolError(f"{name} has no argument {unknown[0][:60]!r}. It takes: {', '.join(known)}.")
        return await super().call_tool(name, arguments, context)


def _server(tools: Tools) -> MCPServer:
    server = _Server(
        "codemem", instructions=_INSTRUCTIONS, version=version("codemem-swe"), log_level="WARNING"
    )
    offered: list[tuple[Callable[..., str], ToolAnnotations]] = [
        (tools.search, _hints(read_only=True)),
        (tools.brief, _hints(read_only=True)),
        (tools.history, _hints(read_only=True)),
        (tools.show, _hints(read_only=True)),
        (tools.remember, _hints()),
        (tools.feedback, _hints(idempotent=False)),
        (tools.forget, _hints(destructive=True)),
    ]
    for tool, hints in offered:
        description = " ".join((tool.__doc__ or "").split())
        # The SDK runs a function that is not async in a worker thread.
        server.add_tool(_explained(tool), description=description, annotations=hints, structured_output=False)
    return server


def _hints(read_only: bool = False, destructive: bool = False, idempotent: bool = True) -> ToolAnnotations:
    return ToolAnnotations(
        read_only_hint=read_only,
        destructive_hint=destructive,
        idempotent_hint=idempotent,
        open_world_hint=False,
    )


def _explained(tool: Callable[..., str]) -> Callable[..., str]:
    """The SDK keeps the text of any error but a ToolError from the agent."""

    @wraps(tool)
    def call(**arguments: object) -> str:
        try:
            return tool(**arguments)
        except (CodememError, OSError, ValueError) as error:
            raise ToolError(inert_line(str(error))) from error

    return call
