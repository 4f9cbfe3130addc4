"""A shell as one session used it: its directory, the files written so far, and what each script did."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise
from posixpath import basename

from codemem.model.events import FileEvent, Ran, Removed, Replaced, Restored, Spliced, Wrote
from codemem.model.records import ToolResult
from codemem.parsing.listings import split_lines
from codemem.parsing.shell import Pipeline, parse_shell
from codemem.sources.paths import join, locate
from codemem.sources.shell_edits import Files
from codemem.sources.shell_steps import Step, read_step

_SHELLS = frozenset({"bash", "sh", "zsh"})
_RESET = "Shell cwd was reset to "
_UNPARSED = re.compile(
    r"(?:/\w+/)?(?:ba|z)?sh: [^\n]{0,60}(?:syntax error|unexpected EOF)|\(eval\):\d+: parse"
)
_OPENING = 2000
_MOST_AWAITED_CHARS = 200_000
_EDGE_PIPELINES = 500  # Of a longer script, this many are read from the start and as many from the end.


@dataclass(slots=True)
class Terminal:
    home: str = ""
    directory: str = ""
    files: Files = field(default_factory=Files)
    unfinished: Ran | None = None
    """The last command that was not seen to end."""

    def copy(self) -> "Terminal":
        return replace(self, files=self.files.copy())

    def start_in(self, directory: str) -> None:
        self.home = self.directory = join("", directory)

    def note(self, events: Iterable[FileEvent]) -> list[FileEvent]:
        """Place the events of a tool other than the shell, and remember what they wrote."""
        return self._place(events, self.home if self.directory == self.home else "")

    def run(self, script: str, result: ToolResult | None, workdir: str, stays: bool) -> list[FileEvent | Ran]:
        """The events of one shell call. With `stays`, a `cd` lasts beyond it."""
        output, code = (result.text, result.exit_code) if result else ("", None)
        if code and _UNPARSED.match(output):
            return []
        output, was_reset = _without_reset(output)
        pipelines = _pipelines(script)
        del pipelines[_EDGE_PIPELINES:-_EDGE_PIPELINES]
        start = join(self.directory, workdir) if workdir else self.directory
        steps, end = self._steps(pipelines, start, result)
        if not any(step.runs for step in steps):
            for step in steps:
                step.runs = step.shows_checkout
        if stays and not workdir:
            self.directory = self.home if was_reset else end
        events = self._events(steps, output, code, answered=result is not None)
        if code is None and events and isinstance(events[-1], Ran):
            self.unfinished = events[-1]
        return events

    def resume(self, result: ToolResult) -> list[Ran]:
        """More output of a command that was left running. It is reported, whole, when the command ends."""
        earlier = self.unfinished or Ran("", "")
        ran = Ran(earlier.command, (earlier.output + result.text)[-_MOST_AWAITED_CHARS:], result.exit_code)
        self.unfinished = ran if result.exit_code is None else None
        return [] if self.unfinished else [ran]

    def _steps(
        self, pipelines: list[Pipeline], start: str, result: ToolResult | None
    ) -> tuple[list[Step], str]:
        """Read the pipelines that ran, and find the directory in which they ended."""
        steps: list[Step] = []
        directories, failed = [start], False
        complaints = result.text[:_OPENING] + result.text[_OPENING:][-_OPENING:] if result else ""
        for pipeline in pipelines:
            directories += directories[-1:] * (pipeline.depth + 1 - len(directories))
            del directories[pipeline.depth + 1 :]
            command = pipeline.commands[0]
            if failed and pipeline.joint == "&&":
                continue
            if command.name in ("cd", "pushd", "popd"):
                target = next(iter(command.parse()[1]), "-")
                failed = "cd:" in complaints and _cd_failed(target, complaints)
                if not failed:
                    lost = target == "-" or "$" in target
                    directories[-1] = self.home if lost else join(directories[-1], target)
                continue
            step = read_step(pipeline, directories[-1], self.files, result)
            skipped = pipeline.joint == "||" and not failed
            failed = bool(step.edits) and step.complained(complaints)
            step.edits = [] if failed or skipped else self._place(step.edits, step.directory)
            steps.append(step)
        return steps, directories[0]

    def _events(
        self, steps: list[Step], output: str, code: int | None, answered: bool
    ) -> list[FileEvent | Ran]:
        last_run = max((i for i, step in enumerate(steps) if step.runs), default=len(steps))
        later = steps[last_run + 1 :]
        decides = all(step.joint == "&&" for step in later)
        if code and later and decides:
            steps = steps[: last_run + 1]
        printing = [step for step in steps if step.prints]
        shares = {} if code else _shares(printing, output)
        showing = [step for step in printing if step.shows_diff]
        if any(step.shows_history for step in printing):
            showing = []
        events: list[FileEvent | Ran] = []
        commands: list[str] = []
        for index, step in enumerate(steps):
            if step.edits and commands:
                events.append(Ran("".join(commands), ""))
                commands = []
            events += step.edits
            if step.runs and answered:
                commands.append(f" {step.joint} {step.text}" if commands else step.text)
                if index == last_run:
                    events.append(Ran("".join(commands), output, code if decides else None))
                    commands = []
            elif showing and step is showing[-1]:
                events += step.diff(output)
            elif id(step) in shares:
                events += self._place(step.views(shares[id(step)]), step.directory)
        return events

    def _place(self, events: Iterable[FileEvent], directory: str) -> list[FileEvent]:
        placed = [found for event in events if (found := locate(event, directory))]
        for event in placed:
            if isinstance(event, Wrote | Replaced | Spliced | Removed | Restored):
                self.files.update(event)
        return placed


def _pipelines(script: str) -> list[Pipeline]:
    """The script's pipelines, looking through one `bash -c`."""
    pipelines = parse_shell(script)
    if len(pipelines) == 1 and len(pipelines[0].commands) == 1:
        words = pipelines[0].commands[0].words
        if len(words) == 3 and basename(words[0]) in _SHELLS and words[1] in ("-c", "-lc", "-ic"):
            return parse_shell(words[2])
    return pipelines


def _shares(printing: list[Step], output: str) -> dict[int, str]:
    """Each step's own output, by its `id`. Several steps are told apart only if their sizes add up."""
    if len(printing) == 1:
        return {id(printing[0]): output}
    sizes, lines = [step.size() or 0 for step in printing], split_lines(output)
    if not all(sizes) or sum(sizes) != len(lines):
        return {}
    spans = pairwise(accumulate(sizes, initial=0))
    return {id(step): "\n".join(lines[a:b]) + "\n" for step, (a, b) in zip(printing, spans, strict=True)}


def _cd_failed(target: str, complaints: str) -> bool:
    return any("cd:" in line and basename(target.rstrip("/")) in line for line in complaints.split("\n"))


def _without_reset(output: str) -> tuple[str, bool]:
    before, _, last = output.rstrip("\n").rpartition("\n")
    return (before, True) if last.startswith(_RESET) else (output, False)
