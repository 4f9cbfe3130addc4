"""codemem's hooks in the layout that Copilot CLI and Cursor share: a plain list for each event."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from codemem.agents.hook.call import Event
from codemem.agents.setup.hooks import TIMEOUT_SECONDS
from codemem.agents.setup.part import Data, Malformed, Presence, object_at
from codemem.agents.setup.program import Shell, assignments, command_line, hook_program

_VERSION = {"version": 1}


@dataclass(frozen=True)
class FlatHooks:
    path: Path
    agent: str
    events: Sequence[Event]
    shell: Shell
    key: str = "command"
    """Where an entry has its command."""
    around: tuple[str, str] = ("", "")
    """What the shell is to read before and after it."""

    def add(self, data: Data, program: Sequence[str]) -> None:
        """An entry that is there stays in its place, with what the user has added to it."""
        hooks, kept = self._hooks(data), []
        data.update(_VERSION | data, hooks=hooks)
        for event in self.events:
            entries = hooks.setdefault(event.name, [])
            if (entry := next(filter(self._program, entries), None)) is None:
                entries.append(entry := {"type": "command"})
            words = [*program, "hook", "--agent", self.agent, "--event", event.name]
            line = assignments(entry.get(self.key, "")) + command_line(words, self.shell)
            entry.update({self.key: line.join(self.around), "timeout": TIMEOUT_SECONDS})
            entry.update({"matcher": event.matcher} if event.matcher else {})
            kept.append(entry)
        self._drop_ours(hooks, kept)

    def remove(self, data: Data) -> None:
        if hooks := self._hooks(data):
            self._drop_ours(hooks, [])
            if not hooks:
                del data["hooks"]
                if data == _VERSION:
                    data.clear()

    def presence(self, data: Data) -> Presence:
        hooks = self._hooks(data)
        lacking = [event.name for event in self.events if not self._programs(hooks.get(event.name))]
        return Presence(
            programs=tuple(program for entries in hooks.values() for program in self._programs(entries)),
            missing=f"the hook on {', '.join(lacking)}" if lacking else "",
        )

    def _hooks(self, data: Data) -> Data:
        hooks = object_at(data, "hooks")
        for event in self.events:
            if not isinstance(hooks.get(event.name, []), list):
                raise Malformed(f'has a "hooks.{event.name}" that is not a list of hooks')
        return hooks

    def _program(self, entry: object) -> str | None:
        command = entry.get(self.key) if isinstance(entry, dict) else None
        if not isinstance(command, str):
            return None
        return hook_program(command.removeprefix(self.around[0]).removesuffix(self.around[1]))

    def _programs(self, entries: object) -> list[str]:
        return list(filter(None, map(self._program, entries))) if isinstance(entries, list) else []

    def _drop_ours(self, hooks: Data, kept: Sequence[Data]) -> None:
        """With the events that this empties. By identity, as a duplicate of an entry is equal to it."""
        for event, entries in list(hooks.items()):
            if self._programs(entries):
                hooks[event] = [
                    each for each in entries if not self._program(each) or any(each is own for own in kept)
                ]
                if not hooks[event]:
                    del hooks[event]
