"""The agents that codemem connects to.

A new one is its name here, a file with an `AGENT`, and one with the `parts` of its settings, for `install`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from codemem.agents.connectors.agent import Agent

NAMES = ("claude-code", "codex", "gemini", "opencode", "copilot", "cursor")


def agent_named(name: str) -> "Agent":
    """Only that agent's file is loaded, as a hook must start fast."""
    agent: Agent = import_module(f"{__name__}.{name.replace('-', '_')}").AGENT
    return agent
