"""Connecting an agent to codemem through its settings files. A new agent is a file and a line here."""

from codemem.agents.setup.agent import Agent
from codemem.agents.setup.claude_code import CLAUDE_CODE
from codemem.agents.setup.codex import CODEX
from codemem.agents.setup.cursor import CURSOR

AGENTS: dict[str, Agent] = {agent.name: agent for agent in (CLAUDE_CODE, CODEX, CURSOR)}
