"""The targets of `fuzz_parsers.py`. They run in a scratch folder, which is also their home."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

SEPARATOR = "\x1e"
"""Between the parts of an input that holds several."""


@dataclass(frozen=True)
class Target:
    run: Callable[[bytes], object]
    """It may raise `InvalidInput` only where it suppresses that itself."""
    seeds: Callable[[], Iterable[str | bytes]]
    is_json: bool = False


def on_text(run: Callable[[str], object]) -> Callable[[bytes], object]:
    return lambda data: run(data.decode(errors="replace"))


def parts_of(text: str, count: int) -> list[str]:
    return [*text.split(SEPARATOR, count - 1), *[""] * count][:count]
