"""Progress on standard error: a bar on a terminal, and now and then a line elsewhere."""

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
    )
    with bars.Progress(*columns, console=console, transient=True, refresh_per_second=4) as bar:
        task = bar.add_task("Starting", total=None, unit="")
        yield lambda step: bar.update(
            task,
            description=plain_line(step.name)[-_NAME_CHARS:],
            completed=step.number,
            total=step.total,
            unit=step.unit,
        )


class _Lines:
    def __init__(self, verb: str) -> None:
        self._verb, self._due = verb, time.monotonic()

    def __call__(self, step: Progress) -> None:
        if (now := time.monotonic()) >= self._due:
            self._due = now + _SECONDS_A_LINE
            note(f"{self._verb} {step.name} ({step.number:,}/{step.total:,} {step.unit})")
