"""What the scripted model does, in no agent's words. Paths are relative to the repository."""

import itertools
import json
import re
import time
from dataclasses import dataclass, field

_NUMBERS = itertools.count(time.time_ns() // 1000)
_MEMORY = re.compile(r"<codemem-memory>.*?</codemem-memory>")
_TOOLS = re.compile(r"codemem[_-]+search|mcp__codemem\b")
_MAX_IDLE_STEPS = 30


@dataclass(frozen=True)
class Say:
    text: str


@dataclass(frozen=True)
class Run:
    command: str


@dataclass(frozen=True)
class Read:
    path: str


@dataclass(frozen=True)
class Write:
    path: str
    text: str


@dataclass(frozen=True)
class Edit:
    """Of one whole line."""

    path: str
    old: str
    new: str


@dataclass(frozen=True)
class Mcp:
    """One of codemem's tools."""

    name: str
    arguments: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Tool:
    """One of the agent's own, under the name that it is offered by."""

    name: str
    arguments: dict
    namespace: str = ""


@dataclass(frozen=True)
class AwaitTools:
    """Idles until a request has offered codemem's tools, as an agent may not wait for a server."""


class Script:
    """Scenes by their prompts. A request takes the next step of the scene whose prompt came last."""

    def __init__(self, scenes):
        self._scenes = {prompt: list(steps) for prompt, steps in scenes.items()}
        self._has_tools, self._idled = False, 0

    def notice(self, request):
        self._has_tools = self._has_tools or offers_tools(request)

    def next_step(self, messages):
        """Cards quote old prompts, and a subagent's prompt is in its parent's call: neither counts."""
        for message in reversed(messages):
            if message.get("role") == "user" or message.get("type") == "agent_message":
                text = _MEMORY.sub("", json.dumps(message))
                if prompts := [prompt for prompt in self._scenes if prompt in text]:
                    return self._take(self._scenes[max(prompts, key=text.rfind)])
        return Say("Done.")

    def _take(self, steps):
        if steps and isinstance(steps[0], AwaitTools):
            if not self._has_tools and self._idled < _MAX_IDLE_STEPS:
                self._idled += 1
                return Run("sleep 1")
            del steps[0]
        return steps.pop(0) if steps else Say("Done.")


def offers_tools(request):
    return bool(_TOOLS.search(json.dumps(request)))


def new_id(kind):
    return f"{kind}_{next(_NUMBERS)}"


def offered_name(step, names):
    """Each agent has its own prefix for a server's tools."""
    ours = (name for name in names if "codemem" in name and name.endswith(step.name))
    return next(ours, step.name)
