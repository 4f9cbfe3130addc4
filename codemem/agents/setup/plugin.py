"""codemem as a plugin of Claude Code, which that program installs and removes by itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from codemem.agents.setup.part import Data, Presence
from codemem.agents.setup.servers import NAME


@dataclass(frozen=True)
class Plugin:
    path: Path

    def add(self, data: Data, program: Sequence[str]) -> None:
        return

    def remove(self, data: Data) -> None:
        return

    def presence(self, data: Data) -> Presence:
        plugins = data.get("enabledPlugins")
        switches = plugins.items() if isinstance(plugins, dict) else ()
        names = (name for name, is_on in switches if is_on is True and name.partition("@")[0] == NAME)
        return Presence(plugin=next(names, ""))
