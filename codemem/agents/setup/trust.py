"""Codex's record of the hooks that the user trusts. It is kept in step and read, but trust is never granted.

An entry is filed under a hook's position, so taking one hook out would make Codex skip those after it.
"""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from codemem.agents.setup import json_text
from codemem.agents.setup.hooks import Hooks, Place, places
from codemem.agents.setup.part import Data, Presence, object_at

_DEFAULT_SECONDS, _SESSION_END_SECONDS = 600, 3
_HASHED_IF_SET = ("statusMessage", "additionalContextLimit")


@dataclass(frozen=True)
class Trust:
    """It follows `hooks` in a list of parts, so that a fault in their file is reported under its name."""

    path: Path
    """The user's `config.toml`, even for a project's hooks."""
    hooks: Hooks

    def add(self, data: Data, program: Sequence[str]) -> None:
        self._follow(data, lambda hooks: self.hooks.add(hooks, program))

    def remove(self, data: Data) -> None:
        self._follow(data, self.hooks.remove)

    def presence(self, data: Data) -> Presence:
        state, untrusted, disabled = _state(data), [], []
        for place in places(self._stored_hooks()):
            if place.is_ours:
                entries = [object_at(state, key) for key in self._keys(place)]
                if any(entry.get("enabled") is False for entry in entries):
                    disabled.append(place.event)
                elif _hash(place) not in [entry.get("trusted_hash") for entry in entries]:
                    untrusted.append(place.event)
        return Presence(
            untrusted=", ".join(untrusted),
            disabled=f"the hook on {', '.join(disabled)} has enabled = false" if disabled else "",
        )

    def _follow(self, data: Data, edit: Callable[[Data], None]) -> None:
        """Each entry moves with its hook, or goes with it."""
        hooks, state = self._stored_hooks(), _state(data)
        before = list(places(hooks))
        edit(hooks)
        after = {id(place.handler): place for place in places(hooks)}
        entries = {key: state.pop(key) for place in before for key in self._keys(place) if key in state}
        for old in before:
            if new := after.get(id(old.handler)):
                moves = zip(self._keys(old), self._keys(new), strict=True)
                state.update({target: entries[source] for source, target in moves if source in entries})

    def _keys(self, place: Place) -> Iterator[str]:
        """Codex resolves links in the name of some of its folders."""
        path = self.hooks.path
        for spelling in dict.fromkeys([path, path.parent.resolve() / path.name]):
            yield f"{spelling}:{_label(place.event)}:{place.group_number}:{place.number}"

    def _stored_hooks(self) -> Data:
        path = self.hooks.path
        return json_text.parse(path.read_text("utf-8-sig")) if path.exists() else {}


def _state(data: Data) -> Data:
    return object_at(object_at(data, "hooks"), "state")


def _label(event: str) -> str:
    return re.sub(r"(?<=.)(?=[A-Z])", "_", event).lower()


def _hash(place: Place) -> str:
    """As Codex computes it: of the hook with its defaults filled in, as compact JSON with sorted keys."""
    given = place.handler
    timeout = given.get("timeout", _DEFAULT_SECONDS)
    if place.event == "SessionEnd" and isinstance(timeout, int):
        timeout = min(timeout, _SESSION_END_SECONDS)
    handler = {"type": "command", "command": given["command"], "timeout": timeout}
    handler |= {"async": given.get("async", False)} | {
        key: given[key] for key in _HASHED_IF_SET if key in given
    }
    identity = {"event_name": _label(place.event), "hooks": [handler]}
    identity |= {"matcher": place.group["matcher"]} if "matcher" in place.group else {}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(text.encode(errors='replace')).hexdigest()}"
