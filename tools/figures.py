"""What a benchmark measured, and whether that meets its target."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    text: str
    is_met: bool | None = None
    """None where there is no target, or the input is too small for it."""


def report(title: str, figures: Iterable[Figure]) -> bool:
    """Print the figures as they come. True if a target is missed."""
    print(title, flush=True)
    missed = False
    for figure in figures:
        mark = {True: "met", False: "MISSED", None: ""}[figure.is_met]
        print(f"  {mark:<7}{figure.text}", flush=True)
        missed |= figure.is_met is False
    return missed
