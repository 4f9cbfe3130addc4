"""Cursor: the MCP server alone."""

from pathlib import Path

from codemem.agents.connectors.agent import Agent
from codemem.agents.hook.dialect import Dialect, write_reply
from codemem.agents.setup.part import Part
from codemem.agents.setup.servers import Server

_NEXT_STEP = "Restart Cursor, and check that codemem is switched on in its MCP settings."


def _parts(root: Path | None) -> list[Part]:
    # Cursor does not start a server in the folder that it has open.
    options = {"type": "stdio", "env": {"CODEMEM_REPO": "${workspaceFolder}"}}
    return [Server((root or Path.home()) / ".cursor" / "mcp.json", "mcpServers", options)]


AGENT = Agent(
    "cursor",
    "cursor",
    lambda: Path.home() / ".cursor",
    _parts,
    next_step=_NEXT_STEP,
    next_step_in_project=_NEXT_STEP,
    read=Dialect({}, (), ()).read,
    write=write_reply,
)
