"""Runs whose output comes later than their call: jobs in the background, and output saved to a file."""

from dataclasses import dataclass, field, replace
from posixpath import basename
from typing import Literal

from codemem.model.events import Ran
from codemem.parsing.testlogs import read_test_log

Extent = Literal["end", "matches", "part"]
"""What a read shows of a file: its end (with all or some of the rest), the lines that match, or a part."""

UNNAMED = ""
"""The name of the last command that was not seen to end, where the format gives no id."""
_MOST_RUNS = 16
_MOST_CHARS = 200_000
_SUM_UP_EACH_PACKAGE = ("go", "cargo")


@dataclass(frozen=True, slots=True)
class AwaitedRun:
    command: str
    file: str = ""
    output: str = ""
    exit_code: int | None = None
    has_ended: bool = False
    is_spent: bool = False
    """It was reported whole, or the code has changed since it began, so that its output tells no more."""


@dataclass(slots=True)
class AwaitedRuns:
    runs: dict[str, AwaitedRun] = field(default_factory=dict)

    def copy(self) -> "AwaitedRuns":
        return AwaitedRuns(dict(self.runs))

    def add(self, name: str, run: AwaitedRun) -> None:
        self.runs.pop(name, None)
        self.runs[name] = replace(run, file=_name_of(run.file), output=run.output[-_MOST_CHARS:])
        if len(self.runs) > _MOST_RUNS:
            del self.runs[next(iter(self.runs))]

    def code_changed(self) -> None:
        self.runs = {name: AwaitedRun("", run.file, is_spent=True) for name, run in self.runs.items()}

    def writer_of(self, path: str) -> str | None:
        """The name of the latest run whose output goes to `path`."""
        file = _name_of(path)
        return next((name for name in reversed(self.runs) if file and self.runs[name].file == file), None)

    def polled(self, name: str, news: AwaitedRun, is_increment: bool, cut_off: bool = False) -> list[Ran]:
        """A tool told how a job stands. With `is_increment`, its output follows what was told before."""
        run = self.runs.get(name, AwaitedRun(""))
        if run.is_spent:
            return []
        output = run.output + news.output if is_increment else news.output
        is_whole = news.has_ended and not cut_off
        run = replace(news, command=run.command, file=news.file or run.file, output=output, is_spent=is_whole)
        self.add(name, run)
        if news.has_ended:
            return [Ran(run.command, output[-_MOST_CHARS:], run.exit_code, cut_off)]
        return _glimpse(run.command, output[-_MOST_CHARS:], cut_off) if news.output.strip() else []

    def read(self, name: str, output: str, extent: Extent) -> list[Ran]:
        """The agent read the file that holds a run's output."""
        run = self.runs.get(name)
        if run is None or run.is_spent:
            return []
        if run.has_ended and extent == "end":
            return [Ran(run.command, output, run.exit_code)]
        return _glimpse(run.command, output, cut_off=extent == "part")


def _glimpse(command: str, output: str, cut_off: bool) -> list[Ran]:
    """Output that may not be all counts only if it shows a failed test, or a runner's last word."""
    if (report := read_test_log(output)) is None:
        return []
    cut_off = cut_off or not report.complete or report.runner in _SUM_UP_EACH_PACKAGE
    return [Ran(command, output, None, cut_off)] if report.failures or report.failed or not cut_off else []


def _name_of(path: str) -> str:
    return basename(path.replace("\\", "/"))
