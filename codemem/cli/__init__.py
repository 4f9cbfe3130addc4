"""The `codemem` command."""

import atexit
import gc
import sys
from typing import Any

_OBJECTS_A_COLLECTION = 50_000


class _Main:
    """Stands for the click group. A hook goes past it, as importing click takes as long as most hooks do."""

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        words = [] if arguments or "args" in options else sys.argv[1:]
        if _is_from_an_agent(words):
            from codemem.agents.hook import process

            process.main(words[1:])
        if words[:1] in (["search"], ["mcp"]):
            # Nearly all that they allocate is modules, which the collector would go through again and again.
            gc.set_threshold(_OBJECTS_A_COLLECTION)
            atexit.register(gc.freeze)
        return self.main(*arguments, **options)

    def __getattr__(self, name: str) -> Any:
        from codemem.cli.group import group

        return getattr(group, name)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """So that a tool which walks the commands takes it for a group."""
        from codemem.cli.group import group

        return type(group)


def _is_from_an_agent(words: list[str]) -> bool:
    is_hook = words[:1] == ["hook"] and words[1:] not in (["-h"], ["--help"])
    return is_hook and not (sys.stdin and sys.stdin.isatty())


main = _Main()
