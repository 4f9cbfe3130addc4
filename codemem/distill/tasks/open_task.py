"""One episode in the making. Its state is bounded, so a long session costs the same at every step."""

import copy
from dataclasses import dataclass, replace

from codemem.distill.cause.diagnosis import Diagnoses
from codemem.distill.edits.workspace import Workspace
from codemem.distill.lessons.commands import Commands
from codemem.distill.lessons.instructions import with_instructions
from codemem.distill.outcome.attempts import Attempts
from codemem.distill.tasks.agent_notes import annotated, with_note
from codemem.distill.tasks.conversation import MAX_TASK_CHARS, Conversation
from codemem.distill.tasks.decisions import without_reinstated
from codemem.distill.tasks.extra_commands import with_extra_command
from codemem.distill.tasks.origin import Origin
from codemem.distill.tasks.related import locations_of, related_to
from codemem.distill.tasks.topic import MAX_ANSWER_CHARS
from codemem.model.episodes import PROSE_CHARS, AgentNote, Anchor, Episode, Failure, Outcome, Version
from codemem.model.events import Diffed, Event, Interjected, Planned, Ran, Viewed
from codemem.model.lessons import Instruction, NoteTerms
from codemem.model.records import Note, Prompt, Prose, WorkContext
from codemem.parsing.commit_output import MadeCommit, commits_made
from codemem.parsing.versions import stated_version, version_in_run

_MAX_COMMITS = 20


@dataclass(frozen=True, slots=True)
class Noted:
    """A record has gone by. Its text stands in for the task if nothing is understood."""

    text: str
    time: int | None


class OpenTask:
    def __init__(
        self, start: int, workspace: Workspace, inherited: Version, origin: Origin | None = None
    ) -> None:
        self.start = start
        self.origin = origin or Origin()
        self.workspace = workspace
        self.time: int | None = None
        self.first_text = ""
        self.conversation = Conversation()
        self._given, self._stated, self._inherited = Version(), Version(), inherited
        self._attempts = Attempts("")
        self._diagnoses = Diagnoses()
        self._early_prose = self._late_prose = ""
        self._extra_commands: tuple[str, ...] = ()
        self._commits: tuple[MadeCommit, ...] = ()
        self._note: NoteTerms | None = None
        self._instructions: tuple[Instruction, ...] = ()
        self._agent_notes: tuple[AgentNote, ...] = ()
        self._commands = Commands()
        self._now: int | None = None
        self._is_under_way = False

    @property
    def version(self) -> Version:
        return self._given.filled_from(self._stated).filled_from(self._inherited)

    def apply(self, event: Event | Noted, at: int) -> None:
        if isinstance(event, Noted):
            self.first_text, self.time = self.first_text or event.text, self.time or event.time
            self._now = event.time or self._now
            return
        if isinstance(event, AgentNote):
            self._agent_notes = with_note(self._agent_notes, replace(event, at=at))
            self._remember(event.text)
            return
        if not isinstance(event, Prompt):
            self.conversation = self.conversation.after(event, at)
            self._is_under_way |= not isinstance(event, WorkContext)
        if isinstance(event, Prompt | Prose):
            self.workspace.hear(event)
        self._diagnoses = self._diagnoses.after(event, at)
        match event:
            case Prompt():
                self._hear(event, at)
                self._heed(event.text, at, event.time)
            case Prose():
                self._read(event.text)
            case Interjected() | Planned():
                self._remember(event.text)
                if isinstance(event, Interjected) and not event.is_choice:
                    self._heed(event.text, at, self._now)
            case WorkContext():
                self.origin = self.origin.after(event)
                self._given = event.version.filled_from(self._given)
                self.workspace.apply(event, at)
            case Ran():
                self._stated = self._stated.filled_from(version_in_run(event.command, event.output))
                self.workspace.notice(event)
                changes = self.workspace.changes()
                run = self._attempts.observe(event, at, changes, self.workspace.is_scratch)
                self._commands = self._commands.after(event, run, self._now)
                if changes:
                    made = commits_made(event.command, event.output)
                    self._commits = (*self._commits, *made)[:_MAX_COMMITS]
                    self._extra_commands = with_extra_command(
                        self._extra_commands, event, self.workspace.is_scratch
                    )
            case _:
                self.workspace.apply(event, at)
                self._attempts.notice(event)
                if not isinstance(event, Viewed | Diffed):
                    self._commands = self._commands.after_edit()

    def take_as_it_stands(self, note: Note) -> None:
        self.conversation, self._given = Conversation(note.text[:MAX_TASK_CHARS]), note.version
        self.origin, self._note = Origin(note.author, note.agent), note.terms

    def next_task(self, start: int) -> "OpenTask":
        following = OpenTask(start, self.workspace.next_task(), self.version, self.origin.for_next_task())
        following._given = Version(self._given.repo)  # A pasted text may name another repository.
        following._is_under_way = self._is_under_way
        return following

    def fork(self) -> "OpenTask":
        self._diagnoses = self._diagnoses.scored()  # Once for both.
        twin = copy.copy(self)
        twin.workspace, twin._attempts = self.workspace.fork(), self._attempts.fork()
        return twin

    def episode(self, end: int) -> Episode:
        fix = self.workspace.fix()
        findings = self._attempts.conclude(fix)
        verdict = findings.verdict
        locations = locations_of(fix)
        symptom = self._anchored(findings.symptom)
        tests = self._in_repository(findings.tests)
        task, titled_by = self.conversation.task((commit.subject for commit in self._commits), fix)
        episode = Episode(
            start=self.start,
            end=end,
            task=task or self._early_prose[:MAX_ANSWER_CHARS].strip(),
            titled_by=titled_by,
            decisions=without_reinstated(self.conversation.decisions()),
            fix=fix,
            locations=locations,
            related=related_to(locations, symptom, tests, self.workspace.links(locations), fix),
            symptom=symptom,
            attempts=tuple(
                replace(attempt, changes=self.workspace.settle(attempt.changes))
                for attempt in findings.attempts
            ),
            verdict=replace(verdict, command=self._portable(verdict.command)),
            prose=self._early_prose + self._late_prose,
            answer=self.conversation.answer(),
            edits_at=self.workspace.edits_at(),
            version=self.version,
            time=self.time,
            commits=tuple(commit.hash for commit in self._commits),
            errands=tuple(
                self._portable(command) for command in self._extra_commands if command != verdict.command
            ),
            author=self.origin.author,
            agent=self.origin.agent,
            metadata=self.origin.metadata,
            note=self._note,
            instructions=self._instructions,
            commands=self._commands.worked(self.workspace.folder, self.workspace.is_scratch),
            pitfalls=self._commands.pitfalls(self.workspace.folder),
        )
        self._diagnoses = self._diagnoses.scored()  # Or the next Add would score the same again.
        return annotated(self._diagnoses.explain(episode), self._agent_notes)

    def _hear(self, prompt: Prompt, at: int) -> None:
        talk = self.conversation
        if (message := talk.utterance(prompt, at)) is None:
            return
        self.conversation = talk.hearing(message)
        if talk.request and talk.is_answered:
            if message.is_log and self._reports_a_run(prompt.text):
                self.apply(Ran("", prompt.text), at)
            else:
                self._remember(message.text)
            return
        self._stated = self._stated.filled_from(stated_version(prompt.text))
        self.workspace.apply(WorkContext(self.version), at)
        if not talk.topic.has_acted:
            self._attempts = Attempts(self.conversation.request)

    def _heed(self, words: str, at: int, time: int | None) -> None:
        if not self.origin.is_delegated:
            self._instructions = with_instructions(self._instructions, words, at, time, self._is_under_way)

    def _reports_a_run(self, prompt: str) -> bool:
        """A log pasted in answer to work that was not yet shown to be right, or that it points at."""
        changes = self.workspace.changes()
        if changes and self._outcome() != "passed":
            return True
        named = (change.path.rpartition("/")[2] for change in changes)
        return any(name in prompt for name in named) or self._attempts.knows_error_in(prompt)

    def _outcome(self) -> Outcome:
        return self._attempts.conclude(self.workspace.changes()).verdict.outcome

    def _portable(self, command: str) -> str:
        """The command with its arguments' paths as seen from the repository's root."""
        program, *arguments = command.split(" ")
        for index, word in enumerate(arguments):
            if "/" in word and word[0] not in "-'\"" and "=" not in word:
                path = self.workspace.relative(word)
                if path and word.removeprefix("./").rstrip("/").endswith(f"/{path}"):
                    arguments[index] = path
        return " ".join([program, *arguments])

    def _read(self, prose: str) -> None:
        if prose.strip():
            self._remember(prose)
            self._attempts.hear(prose)

    def _remember(self, text: str) -> None:
        room = PROSE_CHARS - len(self._early_prose)
        text = f"{text.strip()}\n"
        self._early_prose += text[:room]
        self._late_prose = (self._late_prose + text[room:])[-PROSE_CHARS:]

    def _anchored(self, failure: Failure | None) -> Failure | None:
        return failure and replace(failure, frames=self._in_repository(failure.frames))

    def _in_repository(self, anchors: tuple[Anchor, ...]) -> tuple[Anchor, ...]:
        placed = ((self.workspace.relative(anchor.path), anchor.symbol) for anchor in anchors)
        return tuple(Anchor(path, symbol) for path, symbol in placed if path)
