"""Progress on standard error: a bar on a terminal, and now and then a line elsewhere."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

from codemem.cli.terminal import note, plain_line
from codemem.local.ingest import Progress

_SECONDS_A_LINE = 5
_NAME_CHARS = 36
_SECONDS_IN_FULL = 90


@contextmanager
def showing_progress(verb: str = "Reading") -> Iterator[Callable[[Progress], None]]:
    console = Console(stderr=True)
    if not (sys.stderr.isatty() and console.is_interactive):
        yield _Lines(verb)
        return
    columns = (
        bars.SpinnerColumn(),
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TextColumn("{task.fields[unit]}"),
        bars.TimeElapsedColumn(),
        bars.TextColumn("{task.fields[left]}"),
    )
    with bars.Progress(*columns, console=console, transient=True, refresh_per_second=4) as bar:
        task = bar.add_task("Starting", total=None, unit="", left="")
        yield lambda step: bar.update(
            task,
            description=plain_line(step.name)[-_NAME_CHARS:],
            completed=step.number,
            total=step.total,
            unit=step.unit,
            left=_left(step),
        )


class _Lines:
    def __init__(self, verb: str) -> None:
        self._verb, self._due = verb, time.monotonic()

    def __call__(self, step: Progress) -> None:
        if (now := time.monotonic()) >= self._due:
            self._due = now + _SECONDS_A_LINE
            facts = filter(None, [f"{step.number:,}/{step.total:,} {step.unit}", _left(step)])
            note(f"{self._verb} {step.name} ({', '.join(facts)})")


def _left(step: Progress) -> str:
    """Rounded up, and no finer than the guess is good."""
    if (seconds := step.seconds_left) is None:
        return ""
    if seconds > _SECONDS_IN_FULL:
        return f"about {math.ceil(seconds / 60)} min left"
    return f"about {5 * max(1, math.ceil(seconds / 5))} s left"
