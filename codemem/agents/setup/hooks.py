"""codemem's hooks in the nesting that Claude Code and Codex share: event, group, handler."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from codemem.agents.hook.call import Event
from codemem.agents.setup.part import Data, Malformed, Presence, object_at
from codemem.agents.setup.program import Shell, assignments, command_line, hook_program

TIMEOUT_SECONDS = 15  # Longer than the hook's own deadline, at which it logs the cause and ends quietly.


@dataclass(frozen=True, slots=True)
class Place:
    """One hook in a file, whoever's it is."""

    event: str
    group_number: int
    number: int
    group: Data
    handler: Data

    @property
    def is_ours(self) -> bool:
        return _program(self.handler) is not None


@dataclass(frozen=True)
class Hooks:
    path: Path
    agent: str
    events: Sequence[Event]
    timeout: int = TIMEOUT_SECONDS
    """In the agent's own unit."""
    shell: Shell = "sh"

    def add(self, data: Data, program: Sequence[str]) -> None:
        """An entry that is in the right group stays in its place, so that no other hook moves."""
        hooks = data["hooks"] = self._hooks(data)
        line, kept = command_line([*program, "hook", "--agent", self.agent], self.shell), []
        for event in self.events:
            groups = hooks.setdefault(event.name, [])
            fitting = [group for group in groups if group.get("matcher", "") == event.matcher]
            handler = next(iter(_ours(fitting)), None)
            if handler is None:
                handler = {}
                groups.append(({"matcher": event.matcher} if event.matcher else {}) | {"hooks": [handler]})
            command = assignments(handler.get("command", "")) + line
            handler.pop("args", None)
            handler.update(type="command", command=command, timeout=event.timeout or self.timeout)
            kept.append(handler)
        _drop_ours(hooks, kept)

    def remove(self, data: Data) -> None:
        if hooks := self._hooks(data):
            _drop_ours(hooks, [])
            if not hooks:
                del data["hooks"]

    def presence(self, data: Data) -> Presence:
        hooks = self._hooks(data)
        lacking = [event.name for event in self.events if not _ours(hooks.get(event.name))]
        ours = [place.handler for place in places(data) if place.is_ours]
        # The first release named no agent, and had fewer events.
        is_outdated = bool(ours) and not any("--agent" in _command(handler) for handler in ours)
        return Presence(
            programs=tuple(_program(handler) or "" for handler in ours),
            missing=f"the hook on {', '.join(lacking)}" if lacking and not is_outdated else "",
            is_outdated=is_outdated,
            disabled="disableAllHooks is true" if data.get("disableAllHooks") is True else "",
        )

    def _hooks(self, data: Data) -> Data:
        """Only the events that codemem writes to must have the shape that it knows."""
        hooks = object_at(data, "hooks")
        for event in self.events:
            groups = hooks.get(event.name, [])
            if not (_is_objects(groups) and all(_is_objects(group.get("hooks", [])) for group in groups)):
                raise Malformed(f'has a "hooks.{event.name}" that is not a list of groups of hooks')
        return hooks


def places(data: Data) -> Iterator[Place]:
    for event, groups in object_at(data, "hooks").items():
        for group_number, group in enumerate(_objects(groups)):
            for number, handler in enumerate(_objects(group.get("hooks"))):
                yield Place(event, group_number, number, group, handler)


def _is_objects(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(each, dict) for each in value)


def _objects(value: object) -> list[Data]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _program(handler: Data) -> str | None:
    return hook_program(_command(handler))


def _command(handler: Data) -> str:
    command, arguments = handler.get("command"), handler.get("args")
    if not isinstance(command, str):
        return ""
    return shlex.join([command, *map(str, arguments)]) if isinstance(arguments, list) else command


def _ours(groups: object) -> list[Data]:
    return [each for group in _objects(groups) for each in _objects(group.get("hooks")) if _program(each)]


def _drop_ours(hooks: Data, kept: Sequence[Data]) -> None:
    """With the groups and events that this empties."""
    for event, groups in list(hooks.items()):
        for group in _objects(groups):
            if doomed := _without(_ours([group]), kept):
                group["hooks"] = _without(group["hooks"], doomed)
                if not group["hooks"]:
                    hooks[event] = _without(hooks[event], [group])
        if groups and hooks[event] == []:
            del hooks[event]


def _without(items: Sequence[Any], unwanted: Sequence[Any]) -> list[Any]:
    """By identity, as a duplicate of an entry is equal to it."""
    return [item for item in items if not any(item is other for other in unwanted)]
