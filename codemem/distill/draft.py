"""One episode in the making. Its state is bounded, so a long session costs the same at every step."""

import copy
from collections import deque
from dataclasses import replace

from codemem.distill.boundaries import follows_up, is_harness_notice, is_nudge
from codemem.distill.diagnosis import Diagnosis, diagnoses, root_cause
from codemem.distill.related import locations_of, related_to
from codemem.distill.trials import Trials
from codemem.distill.workspace import Workspace
from codemem.events import Event, Ran
from codemem.model import Anchor, Episode, Failure, Version
from codemem.parsing.requests import task_of
from codemem.parsing.testlogs import read_test_log
from codemem.parsing.versions import stated_version, version_in_run
from codemem.records import Prompt, Prose, Setting

MAX_TASK_CHARS = 12_000
_MAX_ANSWER_CHARS = 2_500
_PROSE_CHARS = 8_000  # Kept from the start, and as much again from the end.
_MAX_DIAGNOSES = 40
_NOTE_CHARS = 400


class Draft:
    def __init__(self, start: int, workspace: Workspace, inherited: Version) -> None:
        self.start = start
        self.workspace = workspace
        self.time: int | None = None
        self._task = ""
        self._given, self._stated, self._inherited = Version(), Version(), inherited
        self._trials = Trials("")
        self._diagnoses: deque[Diagnosis] = deque(maxlen=_MAX_DIAGNOSES)
        self._early_prose = self._late_prose = self._answer = ""
        self._acted = False

    @property
    def version(self) -> Version:
        return self._given.filled_from(self._stated).filled_from(self._inherited)

    def takes(self, prompt: str) -> bool:
        """Whether `prompt` belongs to this task."""
        if not self._task:
            return not self.workspace.changes()
        if is_nudge(prompt) or is_harness_notice(prompt) or self._reports_a_run(prompt):
            return True
        if not (self._acted or self._answer):
            # One request may come in several messages, but short statements in a row are separate notes.
            return (
                max(len(self._task), len(prompt)) > _NOTE_CHARS or "\n" in prompt or self._task.endswith(":")
            )
        asked_back = self._answer.endswith("?") and not self.workspace.changes() and len(prompt) < _NOTE_CHARS
        return asked_back or follows_up(prompt, f"{self._task[:_MAX_ANSWER_CHARS]} {self._answer}")

    def apply(self, event: Event, at: int) -> None:
        match event:
            case Prompt():
                self._hear(event.text, at)
            case Prose():
                self._read(event.text, at)
            case Setting():
                self._given = event.version.filled_from(self._given)
                self.workspace.apply(event, at)
            case Ran():
                self._acted = True
                self._stated = self._stated.filled_from(version_in_run(event.command, event.output))
                self.workspace.notice(event)
                self._trials.observe(event, at, self.workspace.changes(), self.workspace.is_scratch)
            case _:
                self._acted = True
                self.workspace.apply(event, at)

    def fork(self) -> "Draft":
        twin = copy.copy(self)
        twin.workspace, twin._trials = self.workspace.fork(), self._trials.fork()
        twin._diagnoses = self._diagnoses.copy()
        return twin

    def episode(self, end: int) -> Episode:
        fix = self.workspace.fix()
        findings = self._trials.conclude(fix)
        locations = locations_of(fix)
        symptom = self._anchored(findings.symptom)
        cause = root_cause(self._diagnoses, fix)
        tests = self._in_repository(findings.tests)
        return Episode(
            start=self.start,
            end=end,
            task=self._task or self._early_prose[:_MAX_ANSWER_CHARS].strip(),
            fix=fix,
            locations=locations,
            related=related_to(locations, symptom, tests, self.workspace.links(locations), fix),
            symptom=symptom,
            cause=cause.quote if cause else "",
            cause_at=cause.at if cause else None,
            attempts=tuple(
                replace(attempt, changes=self.workspace.settle(attempt.changes))
                for attempt in findings.attempts
            ),
            verdict=findings.verdict,
            prose=self._early_prose + self._late_prose,
            answer=self._answer,
            edits_at=self.workspace.edits_at(),
            version=self.version,
            time=self.time,
        )

    def _hear(self, prompt: str, at: int) -> None:
        if self._reports_a_run(prompt):
            self.apply(Ran("", prompt), at)
        elif is_nudge(prompt) or (self._task and is_harness_notice(prompt)):
            return
        elif self._task and (self._acted or self._answer):
            self._remember(prompt)
        else:
            self._task = f"{self._task}\n\n{task_of(prompt)}".strip()[:MAX_TASK_CHARS]
            self._stated = self._stated.filled_from(stated_version(prompt))
            self.workspace.apply(Setting(self.version), at)
            if not self._acted:
                self._trials = Trials(self._task)

    def _reports_a_run(self, prompt: str) -> bool:
        """A test log pasted in answer to an edit that nothing has yet shown to work."""
        changes = self.workspace.changes()
        if not changes or read_test_log(prompt) is None:
            return False
        return self._trials.conclude(changes).verdict.outcome != "passed"

    def _read(self, prose: str, at: int) -> None:
        if prose.strip():
            self._remember(prose)
            self._answer = prose.strip()[:_MAX_ANSWER_CHARS]
            self._diagnoses.extend(diagnoses(prose, at))

    def _remember(self, text: str) -> None:
        room = _PROSE_CHARS - len(self._early_prose)
        text = f"{text.strip()}\n"
        self._early_prose += text[:room]
        self._late_prose = (self._late_prose + text[room:])[-_PROSE_CHARS:]

    def _anchored(self, failure: Failure | None) -> Failure | None:
        return failure and replace(failure, frames=self._in_repository(failure.frames))

    def _in_repository(self, anchors: tuple[Anchor, ...]) -> tuple[Anchor, ...]:
        placed = ((self.workspace.relative(anchor.path), anchor.symbol) for anchor in anchors)
        return tuple(Anchor(path, symbol) for path, symbol in placed if path)
