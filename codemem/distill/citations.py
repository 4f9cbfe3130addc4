"""The calls and results behind an episode's claims, found by reading its records again.

An episode knows only at which record an event was taken in. With calls in parallel, several share one, and
their calls and results lie anywhere before it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from codemem.distill.cause.statements import statement_in
from codemem.distill.outcome.blame import same_failure
from codemem.distill.outcome.code_state import file_name, same_file
from codemem.distill.outcome.invocations import find_invocation
from codemem.distill.outcome.runs import read_run
from codemem.model.episodes import AgentNote, Attempt, Episode, Failure, FileChange
from codemem.model.events import Diffed, Event, Interjected, Ran
from codemem.model.records import (
    Commit,
    Copied,
    Erased,
    Note,
    Prompt,
    Prose,
    Record,
    Reverted,
    ToolCall,
    text_of,
)
from codemem.sources.edit_diffs import changes_in
from codemem.sources.reader import Reader, Step

_SPEECH = (Prompt, Prose, Interjected, AgentNote)

Cited = tuple[int, Record]
"""A position, and the record there; or, of a chat message, the call or result inside it."""


@dataclass(frozen=True, slots=True, eq=False)
class _Taken:
    """A step, and the record at which the distiller took it in."""

    at: int
    events: Sequence[Event]
    paths: frozenset[str]
    lines: Sequence[str]
    """The files that it edited, and as far as they are known the lines, as `_lines_of` gives them."""
    cited: tuple[Cited, ...]


def citations(episode: Episode, records: Sequence[Record]) -> dict[str, list[Cited]]:
    """By claim, such as `symptom` or `attempt 0`. In doubt, none of its `records` is cited."""
    story = _Story(episode.start, records)
    claims = {
        "task": story.request(),
        "symptom": story.run(episode.symptom.at, episode.symptom, "") if episode.symptom else [],
        "cause": story.words(episode.cause_at, statement_in),
        "outcome": story.run(episode.verdict.at, episode.verdict.failure, episode.verdict.command),
    }
    given_up: list[_Taken] = []
    for number, attempt in enumerate(episode.attempts):
        own = [step for step in story.edits_of(attempt) if step not in given_up]
        given_up += own
        run = story.run(attempt.failure.at, attempt.failure, attempt.command)
        claims[f"attempt {number}"] = [*_cited(own), *run]
    claims["fix"] = [(episode.start, records[0])] if episode.is_commit else story.fix(episode, given_up)
    claims |= {f"decision {each.at}": story.words(each.at) for each in episode.decisions}
    claims |= {f"note {each.at}": story.words(each.at) for each in episode.agent_notes}
    return {claim: cited for claim, cited in claims.items() if cited}


class _Story:
    def __init__(self, start: int, records: Sequence[Record]) -> None:
        self._start, self._records = start, records
        self._steps = list(self._read())

    def request(self) -> list[Cited]:
        asked = self._having(lambda event: isinstance(event, Prompt))
        return _cited(asked[:1]) or [(self._start, record) for record in self._records[:1]]

    def words(self, at: int | None, states: Callable[[Event], object] = lambda _: False) -> list[Cited]:
        here = (step for step in self._steps if step.at == at)
        spoken = (
            step for step in here if any(isinstance(each, _SPEECH) or states(each) for each in step.events)
        )
        if cited := _cited(spoken):
            return cited
        is_commit = at == self._start and isinstance(self._records[0], Commit)
        return [(self._start, self._records[0])] if is_commit else []

    def run(self, at: int | None, failure: Failure | None, command: str) -> list[Cited]:
        runs = [
            (_likeness(event, failure, command), step, event)
            for step in self._steps
            for event in step.events
            if step.at == at and isinstance(event, Ran)
        ]
        if not runs:  # The person pasted the log.
            return self.words(at)
        likeness, step, ran = max(reversed(runs), key=lambda run: run[0])
        return [*self._start_of(ran, step), *step.cited] if any(likeness) or len(runs) == 1 else []

    def edits_of(self, attempt: Attempt) -> list[_Taken]:
        """Those before its run that made what was given up, else the last whose text is not known."""
        at = attempt.failure.at or 0
        runs = (n for n, step in enumerate(self._steps) if step.at == at and _has_run(step))
        before = set(self._steps[: max(runs, default=-1) + 1] or (s for s in self._steps if s.at < at))
        earlier = [step for step in self._edits_to(attempt.changes) if step in before]
        return _making(earlier, attempt.tried) or [step for step in earlier[-1:] if not step.lines]

    def fix(self, episode: Episode, given_up: Sequence[_Taken]) -> list[Cited]:
        """An edit that was given up is part of the fix only if a line that it added has stayed."""
        kept = _lines_of(episode.fix)
        added = {line for line in kept if line.startswith("+")}
        steps = self._edits_to(episode.fix)
        others = [step for step in steps if step not in given_up]
        known = {
            *_making(others, kept),
            *(step for step in steps if step in given_up and added & {*step.lines}),
        }
        # An edit whose text is not known, as by `sed`, may have been undone. It stands in where none is.
        explained = {path for step in known for path in step.paths}
        standing_in = {step for step in others if not (step.lines or explained & step.paths)}
        edits = [step for step in steps if step in known or step in standing_in]
        return _cited(edits or self._having(lambda event: isinstance(event, Diffed))[-1:])

    def _read(self) -> Iterator[_Taken]:
        reader, first = Reader(), self._start
        for at, record in enumerate(self._records, self._start):
            if isinstance(record, Erased | Copied | Commit | Reverted | Note):
                reader, first = Reader(), at + 1
            else:
                yield from (self._taken(step, at, first) for step in reader.steps(record))
        last = self._start + len(self._records) - 1
        yield from (self._taken(step, last, first) for step in reader.pending_steps())

    def _taken(self, step: Step, at: int, first: int) -> _Taken:
        whole = at, self._records[at - self._start]
        cited = tuple((first + number, part) for number, part in step.parts)
        changes = changes_in(step.events)
        paths = frozenset(change.path for change in changes)
        return _Taken(at, step.events, paths, _lines_of(changes), cited or (whole,))

    def _having(self, is_wanted: Callable[[Event], bool]) -> list[_Taken]:
        return [step for step in self._steps if any(map(is_wanted, step.events))]

    def _edits_to(self, changes: Iterable[FileChange]) -> list[_Taken]:
        paths = {change.path for change in changes}
        return [
            step for step in self._steps if any(same_file(own, path) for own in step.paths for path in paths)
        ]

    def _start_of(self, ran: Ran, step: _Taken) -> list[Cited]:
        """The call that began a command, if it ran in the background and `step` only fetched its output."""
        calls: list[Cited] = [
            (at, part)
            for each in self._steps
            for at, part in each.cited
            if at <= step.cited[0][0] and isinstance(part, ToolCall) and ran.command in text_of(part)
        ]
        return calls[-1:] if ran.command and not any(call in step.cited for call in calls) else []


def _has_run(step: _Taken) -> bool:
    return any(isinstance(event, Ran) for event in step.events)


def _cited(steps: Iterable[_Taken]) -> list[Cited]:
    cited: list[Cited] = []
    for step in steps:
        cited += [each for each in step.cited if each not in cited]
    return cited


def _likeness(ran: Ran, failure: Failure | None, command: str) -> tuple[bool, bool]:
    """A claim's command has its paths as seen from the root, so only their last parts are compared."""
    run = read_run(ran, 0, lambda _: False)
    shown = run.failures if run else ()
    invocation = find_invocation(ran.command)
    is_same = bool(invocation and command and _words(invocation.command) == _words(command))
    return is_same, failure is not None and any(same_failure(failure, each) for each in shown)


def _words(command: str) -> list[str]:
    return [file_name(word.rstrip("/")) for word in command.split()]


def _lines_of(changes: Iterable[FileChange]) -> list[str]:
    """Those added or removed that have a word in them, each with its sign and without indentation."""
    lines = (line for change in changes for hunk in change.hunks for line in hunk.lines)
    return [line[0] + line[1:].strip() for line in lines if line[:1] in "+-" and any(map(str.isalnum, line))]


def _making(steps: Sequence[_Taken], lines: Sequence[str]) -> list[_Taken]:
    """Those that add or remove one of the lines. An edit may replace only a part of a line."""
    texts = {sign: "\n".join(line[1:] for line in lines if line[0] == sign) for sign in "+-"}
    return [step for step in steps if any(line[1:] in texts[line[0]] for line in step.lines)]
