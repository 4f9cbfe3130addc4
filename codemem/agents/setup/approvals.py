"""Leave for an agent to call the MCP tools that change nothing, without asking each time."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from codemem.agents.setup.part import Data, Malformed, Presence, object_at


@dataclass(frozen=True)
class AllowRules:
    """In `permissions.allow`, which the user's `ask` and `deny` rules outrank."""

    path: Path
    rules: Sequence[str]

    def add(self, data: Data, program: Sequence[str]) -> None:
        allowed = _allowed(data)
        lacking = [rule for rule in self.rules if rule not in allowed]
        data.setdefault("permissions", {})["allow"] = allowed + lacking

    def remove(self, data: Data) -> None:
        allowed = _allowed(data)
        if (theirs := [rule for rule in allowed if rule not in self.rules]) == allowed:
            return
        data["permissions"]["allow"] = theirs
        if not theirs:
            del data["permissions"]["allow"]
        if not data["permissions"]:
            del data["permissions"]

    def presence(self, data: Data) -> Presence:
        """Nothing is missing without them: a user may prefer to be asked."""
        _allowed(data)
        return Presence()


def _allowed(data: Data) -> list[object]:
    allowed = object_at(data, "permissions").get("allow", [])
    if not isinstance(allowed, list):
        raise Malformed('has a "permissions.allow" that is not a list')
    return allowed
