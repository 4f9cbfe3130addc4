"""The `codemem` command."""

import sys
from typing import Any


class _Main:
    """Stands for the click group. A hook goes past it, as importing click takes as long as most hooks do."""

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        if not arguments and "args" not in options and _is_from_an_agent(sys.argv[1:]):
            from codemem.agents.hook import process

            process.main(sys.argv[2:])
        return self.main(*arguments, **options)

    def __getattr__(self, name: str) -> Any:
        from codemem.cli.group import group

        return getattr(group, name)


def _is_from_an_agent(words: list[str]) -> bool:
    is_hook = words[:1] == ["hook"] and words[1:] not in (["-h"], ["--help"])
    return is_hook and not (sys.stdin and sys.stdin.isatty())


main = _Main()
