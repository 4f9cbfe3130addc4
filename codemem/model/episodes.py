"""The episode and its parts. An empty string means "not known".

Episodes are stored by field name, so a new field needs a default and none may be renamed.
A position (`at`, `start`, `end`) is an index into the records of the episode's source.
"""

from dataclasses import dataclass
from typing import Literal

from codemem.model.lessons import Command, Instruction, NoteTerms, Pitfall
from codemem.model.version import Version as Version

MAX_VOTES = 3

Outcome = Literal["passed", "failed", "unverified"]
TitleSource = Literal["request", "plan", "commit", "summary", "none"]
Freshness = Literal["current", "changed", "moved", "gone", "unknown"]
FIRM_DECISION = 0.4
_ADVICE_CHARS, _ACKNOWLEDGEMENT_CHARS = 2_000, 120
PROSE_CHARS = 8_000  # Kept from the start, and as much again from the end.


@dataclass(frozen=True, slots=True)
class Anchor:
    """A repository-relative path, and a symbol in it qualified with dots (`Pricer.total`)."""

    path: str
    symbol: str = ""


@dataclass(frozen=True, slots=True)
class Link:
    """An anchor near the fix, and how it is tied to it."""

    relation: Literal["caller", "callee", "importer", "imported", "frame", "test", "read"]
    anchor: Anchor


@dataclass(frozen=True, slots=True)
class Hunk:
    """Each line starts with a space, `+`, `-` or a backslash, and has no line feed."""

    old_start: int
    new_start: int
    lines: tuple[str, ...]
    heading: str = ""
    symbols: tuple[str, ...] = ()

    @property
    def added(self) -> list[str]:
        return [line[1:] for line in self.lines if line.startswith("+")]

    @property
    def removed(self) -> list[str]:
        return [line[1:] for line in self.lines if line.startswith("-")]


@dataclass(frozen=True, slots=True)
class FileChange:
    path: str
    hunks: tuple[Hunk, ...] = ()
    status: Literal["modified", "added", "deleted", "renamed"] = "modified"
    old_path: str = ""
    exact: bool = True
    """False when the history shows only part of the change, so that the hunks may not apply."""

    @property
    def anchors(self) -> list[Anchor]:
        symbols = dict.fromkeys(symbol for hunk in self.hunks for symbol in hunk.symbols)
        return [Anchor(self.path, symbol) for symbol in symbols or [""]]


@dataclass(frozen=True, slots=True)
class Failure:
    """What went wrong in a run: the error's line, the test that raised it, the frames (outermost first)."""

    error: str = ""
    test: str = ""
    frames: tuple[Anchor, ...] = ()
    at: int | None = None


@dataclass(frozen=True, slots=True)
class Attempt:
    """An edit that was tested, failed, and was then replaced or undone."""

    changes: tuple[FileChange, ...]
    failure: Failure
    command: str = ""
    tried: tuple[str, ...] = ()
    """The first lines of its diff that were given up, each with its sign and without indentation."""
    reason: str = ""
    """Why it failed, in the agent's words."""


@dataclass(frozen=True, slots=True)
class Verdict:
    """What the runs after the last edit showed."""

    outcome: Outcome = "unverified"
    command: str = ""
    scratch_only: bool = False
    failure: Failure | None = None
    already_failing: tuple[str, ...] = ()
    """Tests that still fail, but did so before the edit and have nothing to do with it."""
    at: int | None = None


@dataclass(frozen=True, slots=True)
class Decision:
    """The person's own `words`, in which they corrected the agent, chose, or set a constraint."""

    words: str
    at: int | None = None
    question: str = ""
    """The agent's, where it asked through a tool."""
    rejected: str = ""
    """The agent's proposal, in its words."""
    refused: str = ""
    """The tool call that the person did not allow."""
    rule: str = ""
    """How the agent put it, or the option that was picked."""
    chance: float = 1.0
    """That it is a decision, and not merely a request."""
    is_unheeded: bool = False
    """It objects to an edit, and no edit came after it."""
    is_last_word: bool = False
    """The agent said nothing after it, so the episode's answer is what it responds to."""
    objects: bool = False
    """It says no to what the agent last said or did."""

    @property
    def is_firm(self) -> bool:
        return self.chance >= FIRM_DECISION


@dataclass(frozen=True, slots=True)
class AgentNote:
    """What the agent asked to have remembered of the work in hand. Nothing has checked it."""

    kind: Literal["cause", "lesson"]
    text: str
    at: int | None = None


@dataclass(frozen=True, slots=True)
class Episode:
    """One task's worth of work: the records `start` to `end` (exclusive) of one source."""

    start: int
    end: int
    task: str
    """The request, less boilerplate; its first line serves as the title."""
    fix: tuple[FileChange, ...] = ()
    """The net change, source files first, without scratch files."""
    locations: tuple[Anchor, ...] = ()
    related: tuple[Link, ...] = ()
    symptom: Failure | None = None
    cause: str = ""
    cause_at: int | None = None
    attempts: tuple[Attempt, ...] = ()
    verdict: Verdict = Verdict()
    prose: str = ""
    """What was said along the way, bounded. It is for searching."""
    answer: str = ""
    """The agent's closing words, which are the card's body when nothing was changed."""
    edits_at: tuple[int, ...] = ()
    version: Version = Version()
    time: int | None = None
    """Unix milliseconds, by the source's own clock."""
    is_commit: bool = False
    """The episode is the commit `version.commit`; otherwise that is where its work began."""
    reverted_by: str = ""
    reverts: tuple[str, ...] = ()
    """The commits that this commit undoes."""
    errands: tuple[str, ...] = ()
    """The project's own commands, other than the verdict's, that were run after an edit and worked."""
    titled_by: TitleSource = "request"
    """Where the title is from. It is put before a request that does not say what the work was."""
    commits: tuple[str, ...] = ()
    """The commits that the session made of this work, by the short hashes that git printed."""
    decisions: tuple[Decision, ...] = ()
    """Oldest first."""
    kind: Literal["", "fix", "change"] = ""
    """A fix mends wrong behaviour. A change, such as a feature or a refactoring, has no root cause."""
    author: str = ""
    """As git spells it: a name, and perhaps an address in angle brackets."""
    agent: str = ""
    metadata: tuple[tuple[str, str], ...] = ()
    note: NoteTerms | None = None
    """Only a note has it."""
    instructions: tuple[Instruction, ...] = ()
    commands: tuple[Command, ...] = ()
    pitfalls: tuple[Pitfall, ...] = ()
    agent_notes: tuple[AgentNote, ...] = ()

    @property
    def title(self) -> str:
        return self.task.partition("\n")[0]

    @property
    def paths(self) -> list[str]:
        """The files of its locations, each once and in their order."""
        return list(dict.fromkeys(anchor.path for anchor in self.locations))

    @property
    def is_advice(self) -> bool:
        """A note, or what a person told an agent that said little back."""
        is_told = len(self.answer) < _ACKNOWLEDGEMENT_CHARS or self.answer in self.task
        return is_told and not (self.fix or self.attempts) and len(self.prose) < _ADVICE_CHARS

    @property
    def is_idle(self) -> bool:
        """A chore or a chat: the agent answered, and nothing was changed, tried, found out or decided."""
        has_learned = self.attempts or self.cause or any(each.is_firm for each in self.decisions)
        has_answered = bool(self.answer) and self.answer not in self.task
        return has_answered and not (self.fix or has_learned or self.agent_notes)


def name_of(author: str) -> str:
    return author.partition(" <")[0]


@dataclass(frozen=True, slots=True)
class StoredEpisode:
    """An episode with its place in the store."""

    episode: Episode
    number: int
    id: str
    source: str
    session_id: str
    received: int
    votes: int = 0
    """Times marked helpful, less times marked misleading."""
    committed_as: str = ""
    """The commit that holds this session's work. Like `made_in`, it is found when the episode is shown."""
    made_in: str = ""
    """The id of the episode whose work this commit holds."""

    @property
    def time(self) -> int:
        return self.episode.time or self.received


@dataclass(frozen=True, slots=True)
class Standing:
    """How an episode stands to today's code in a checkout."""

    freshness: Freshness = "unknown"
    moved_to: tuple[Anchor, ...] = ()
    merged: bool | None = None
    """Whether its commit is an ancestor of the checkout's; None if the checkout does not have it."""
    is_missing: bool = False
    """The code is as it was before the fix, which was therefore lost or never arrived."""
    locations: tuple[Anchor, ...] = ()
    """The episode's own, if the checkout names them more fully."""
    deleted: tuple[str, ...] = ()
    """The files of its locations that are no more, under any name."""


@dataclass(frozen=True, slots=True)
class Lead:
    """Today's code that a query names, or with `is_called` a name which that code calls."""

    anchor: Anchor
    is_called: bool = False
    is_under_test: bool = False
    """The code that calls it is a test."""


@dataclass(frozen=True, slots=True)
class Line:
    """A line of today's code. Where git tells who wrote it, `path` and `number` are as in that `commit`."""

    path: str
    text: str
    number: int = 0
    commit: str = ""
    around: tuple[str, ...] = ()
    """Its neighbours."""
    time: int = 0
    """That of the commit."""
