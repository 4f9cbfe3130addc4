"""A shell as one session used it: its directory, the files written so far, and what each script did."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise
from posixpath import basename

from codemem.model.events import (
    Diffed,
    FileEvent,
    Patched,
    Ran,
    Removed,
    Replaced,
    Restored,
    Spliced,
    Stashed,
    Viewed,
    Wrote,
)
from codemem.model.records import ToolResult
from codemem.parsing.listings import split_lines
from codemem.parsing.paths import role
from codemem.parsing.shell import Pipeline, parse_shell
from codemem.sources.awaited_runs import UNNAMED, AwaitedRun, AwaitedRuns
from codemem.sources.notices import Shown, shown_in, started_job
from codemem.sources.paths import join, locate
from codemem.sources.shell_edits import Files
from codemem.sources.shell_steps import Step, read_step, settle_runs

_SHELLS = frozenset({"bash", "sh", "zsh"})
_RESET = "Shell cwd was reset to "
_UNPARSED = re.compile(
    r"(?:/\w+/)?(?:ba|z)?sh: [^\n]{0,60}(?:syntax error|unexpected EOF)|\(eval\):\d+: parse"
)
_PREPARES = re.compile(
    r"(?:^|&& |; |\n)((?:source|\.) [\w./~$-]{1,200}|export \w{1,60}=[\w./:~$,-]{1,200})(?= &&|;|\n|$)"
)
_OPENING = 2000
_EDGE_PIPELINES = 500  # Of a longer script, this many are read from the start and as many from the end.


@dataclass(slots=True)
class Terminal:
    home: str = ""
    directory: str = ""
    files: Files = field(default_factory=Files)
    awaited: AwaitedRuns = field(default_factory=AwaitedRuns)
    last_output: str = ""
    """The end of what the last run printed."""
    prelude: str = ""
    """What was sourced or exported for the commands that follow."""

    def copy(self) -> "Terminal":
        return replace(self, files=self.files.copy(), awaited=self.awaited.copy())

    def start_in(self, directory: str) -> None:
        self.home = self.directory = join("", directory)

    def note(self, events: Iterable[FileEvent]) -> list[FileEvent]:
        """Place the events of a tool other than the shell, and remember what they wrote."""
        return self._place(events, self.home if self.directory == self.home else "")

    def run(
        self, script: str, result: ToolResult | None, workdir: str, stays: bool, session: str = ""
    ) -> list[FileEvent | Ran]:
        """The events of one shell call. With `stays`, a `cd` lasts beyond it; as `session`, it still runs."""
        output, code = (result.text, result.exit_code) if result else ("", None)
        if code and _UNPARSED.match(output):
            return []
        output, was_reset = _without_reset(output)
        job = started_job(output)
        shown = Shown("") if job else shown_in(output)
        pipelines = _pipelines(script)
        del pipelines[_EDGE_PIPELINES:-_EDGE_PIPELINES]
        start = join(self.directory, workdir) if workdir else self.directory
        steps, end = self._steps(pipelines, start, result)
        settle_runs(steps)
        if stays and not workdir:
            self.directory = self.home if was_reset else end
        prelude = " && ".join(_PREPARES.findall(script[:_OPENING].partition("<<")[0])) or self.prelude
        events = self._events(steps, shown.output, code, prelude, answered=result is not None)
        # Given alone, it was meant for later calls. Beside a run, it is repeated wherever it is needed.
        if stays and not code and not any(step.runs for step in steps):
            self.prelude = prelude
        elif "deactivate" in script:
            self.prelude = ""
        runs = [event for event in events if isinstance(event, Ran)]
        if job or session:
            name, file = job or (session, "")
            self._await(name, AwaitedRun(runs[-1].command if runs else "", file), steps)
            so_far = self.awaited.polled(name, AwaitedRun("", output=shown.output), is_increment=True)
            return [*(event for event in events if not isinstance(event, Ran)), *so_far]
        self._await_files(steps, runs[-1] if runs else None, shown)
        if not runs:
            return [*events, *self._saved_output(steps, shown)] if result and not code else events
        self.last_output = shown.output[-_OPENING:]
        if code is None:
            self._await(UNNAMED, AwaitedRun(runs[-1].command, output=shown.output), steps)
        return [replace(runs[-1], cut_off=shown.cut_off) if event is runs[-1] else event for event in events]

    def _await(self, name: str, run: AwaitedRun, steps: list[Step]) -> None:
        """Its output tells nothing if the script itself goes on to change the code."""
        last = max((index for index, step in enumerate(steps) if step.runs), default=len(steps))
        is_stale = any(_changes_code(edit) for step in steps[last + 1 :] for edit in step.edits)
        self.awaited.add(name, replace(run, is_spent=is_stale))

    def _await_files(self, steps: list[Step], ran: Ran | None, shown: Shown) -> None:
        for step in steps:
            if step.log_file and (step.runs or step.is_left_running):
                code = ran.exit_code if ran and ran.command == step.text else None
                run = AwaitedRun(step.text, step.log_file, "", code, not step.pipeline.background)
                self._await(step.log_file, run, steps)
        if ran and shown.saved_to:
            self._await(
                shown.saved_to, AwaitedRun(ran.command, shown.saved_to, "", ran.exit_code, True), steps
            )

    def _saved_output(self, steps: list[Step], shown: Shown) -> list[Ran]:
        """The run whose saved output the script prints, if it prints no other file."""
        reading = [step for step in steps if step.prints and not step.echoes]
        if len(reading) != 1 or not (extent := reading[0].extent()):
            return []
        names = set(map(self.awaited.writer_of, reading[0].pipeline.commands[0].arguments))
        found = [name for name in names if name is not None]
        extent = "part" if shown.cut_off else extent
        return self.awaited.read(found[0], shown.output, extent) if len(found) == 1 else []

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
        self, steps: list[Step], output: str, code: int | None, prelude: str, answered: bool
    ) -> list[FileEvent | Ran]:
        last_run = max((i for i, step in enumerate(steps) if step.runs), default=len(steps))
        later = steps[last_run + 1 :]
        decides = all(step.joint == "&&" for step in later)
        if later and steps[last_run].pipeline.captured:
            decides = False  # The exit code is that of the command around it.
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
                    ran = Ran("".join(commands), output, code if decides else None)
                    events.append(replace(ran, directory=step.directory, prelude=prelude))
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
        if self.awaited.runs and any(map(_changes_code, placed)):
            self.awaited.code_changed()
        return placed


def _changes_code(event: FileEvent) -> bool:
    if isinstance(event, Viewed | Diffed):
        return False
    if isinstance(event, Patched):
        return any(role(change.path) != "doc" for change in event.changes)
    return isinstance(event, Stashed) or role(event.path) != "doc"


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
