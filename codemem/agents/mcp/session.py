"""All of the protocol that follows the opening, on the SDK."""

import logging
from collections.abc import AsyncIterator, Iterator
from typing import Any, cast

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from codemem.agents.mcp.catalog import INSTRUCTIONS, Catalog
from codemem.agents.mcp.opening import REPEATED_ID
from codemem.errors import CodememError
from codemem.parsing.inert import inert_line

_log = logging.getLogger(__name__)


def run_session(catalog: Catalog, lines: Iterator[bytes]) -> None:
    """Returns when the lines end."""
    anyio.run(_run, sdk_server(catalog), lines)


async def _run(server: Server[Any], lines: Iterator[bytes]) -> None:
    # The SDK only iterates over the file that it is given.
    stdin = cast(anyio.AsyncFile[str], _texts(lines))
    replies, unsent = anyio.create_memory_object_stream[SessionMessage]()
    async with stdio_server(stdin) as (requests, output), anyio.create_task_group() as tasks:
        tasks.start_soon(_send, unsent, output)
        await server.run(requests, replies, server.create_initialization_options())


async def _texts(lines: Iterator[bytes]) -> AsyncIterator[str]:
    while line := await anyio.to_thread.run_sync(next, lines, b""):
        yield line.decode(errors="replace")


async def _send(replies: MemoryObjectReceiveStream[SessionMessage], output: Any) -> None:
    async with replies, output:
        async for reply in replies:
            if getattr(reply.message, "id", None) != REPEATED_ID:
                await output.send(reply)


def sdk_server(catalog: Catalog) -> Server[Any]:
    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(map(types.Tool.model_validate, catalog.listing())))

    async def call_tool(_: object, call: types.CallToolRequestParams) -> types.CallToolResult:
        text, is_error = await anyio.to_thread.run_sync(_outcome, catalog, call)
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=is_error)

    return Server(
        catalog.identity["name"],
        version=catalog.identity["version"],
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _outcome(catalog: Catalog, call: types.CallToolRequestParams) -> tuple[str, bool]:
    """The text for the agent, and whether it is an error."""
    try:
        return catalog.call(call.name, call.arguments or {}), False
    except (CodememError, OSError, ValueError) as error:
        return inert_line(str(error)), True
    except Exception:
        _log.exception("The tool %s failed", call.name)
        return f"{call.name} failed unexpectedly. The server's standard error has the cause.", True
