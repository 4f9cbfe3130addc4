"""Records: history as it is stored. A source is a list of them.

Tags and field names are part of the store's format: a new field needs a default, and none may be
renamed. A `time` is in Unix milliseconds.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from codemem.model.episodes import FileChange, Version
from codemem.model.lessons import NoteTerms

LAST_MILLISECOND = 253_402_300_799_000  # The end of the year 9999.
READING = 2
"""The version of how repositories are read. Raise it, and the next ingest reads stored commits again."""


@dataclass(frozen=True, slots=True)
class Message:
    """A chat message as it was sent. Tool calls and results may be written inside its text."""

    role: str
    text: str
    time: int | None = None
    version: Version | None = None
    metadata: dict[str, str] | None = None
    """Like `version`, it is its Add's, and stands on the first message."""


@dataclass(frozen=True, slots=True)
class Prompt:
    """What a person, or a harness on their behalf, asked."""

    text: str
    time: int | None = None


@dataclass(frozen=True, slots=True)
class Prose:
    """What the agent said or thought."""

    text: str
    time: int | None = None


@dataclass(frozen=True, slots=True)
class ToolCall:
    tool: str
    arguments: dict[str, Any]
    id: str = ""


@dataclass(frozen=True, slots=True)
class ToolResult:
    """Without an `id`, it answers the waiting call that its text fits best."""

    text: str
    id: str = ""
    exit_code: int | None = None
    is_error: bool = False
    original: str | None = None
    """The whole file before the edit, where the format keeps it."""


@dataclass(frozen=True, slots=True)
class WorkContext:
    """Where the work that follows takes place."""

    version: Version = Version()
    cwd: str = ""
    parent: str = ""
    """The session that this one resumes or forks, where its transcript says so."""
    root: str = ""
    """The top of the work tree, where the machine that stored the session could tell."""
    author: str = ""
    agent: str = ""
    is_delegated: bool = False
    """Its prompts are another agent's orders, and no person's words."""
    metadata: dict[str, str] | None = None


@dataclass(frozen=True, slots=True)
class Commit:
    """A commit, with what only its repository could tell: symbols from the real blobs, and the release."""

    message: str
    changes: tuple[FileChange, ...]
    version: Version
    time: int | None = None
    """Git counts in seconds. The milliseconds keep the commits of one second in their order."""
    undoes: tuple[str, ...] = ()
    """The earlier commits of which its diff is the inverse."""
    reading: int = 0
    """The `READING` of the code that read it."""
    author: str = ""


@dataclass(frozen=True, slots=True)
class KnownCommit:
    """What a store has of a commit, to tell whether to read it again. Older servers give only `records`."""

    records: int
    release: str | None = None
    undoes: tuple[str, ...] = ()
    reading: int = READING
    time: int | None = None


@dataclass(frozen=True, slots=True)
class Reverted:
    """The commit that opens this source was undone by `commit`; with `again`, that was itself undone."""

    commit: str
    message: str
    again: bool = False


@dataclass(frozen=True, slots=True)
class Note:
    """Advice that someone asked to have remembered. It is an episode as it stands."""

    text: str
    version: Version = Version()
    time: int | None = None
    author: str = ""
    agent: str = ""
    """The agent that wrote it for the author, if one did."""
    terms: NoteTerms = NoteTerms()  # noqa: RUF009


@dataclass(frozen=True, slots=True)
class Erased:
    """The place of a forgotten record. Its `check_of` tells whether a history read again is the same."""

    check: int


@dataclass(frozen=True, slots=True)
class Copied:
    """The place of a record that is stored in another source, as in a resumed or forked session."""

    source: str
    at: int
    check: int
    time: int | None = None
    """The copy's own, since a fork may stamp its rows anew."""


Record = (
    Message
    | Prompt
    | Prose
    | ToolCall
    | ToolResult
    | WorkContext
    | Commit
    | Reverted
    | Note
    | Erased
    | Copied
)
# The tags under which records are stored and sent. They never change, whatever the classes are called.
RECORD_TYPES: dict[str, type[Record]] = {
    "Message": Message,
    "Prompt": Prompt,
    "Prose": Prose,
    "ToolCall": ToolCall,
    "ToolResult": ToolResult,
    "Setting": WorkContext,
    "Commit": Commit,
    "Reverted": Reverted,
    "Note": Note,
    "Erased": Erased,
    "Copied": Copied,
}
RECORD_TAGS = {kind: tag for tag, kind in RECORD_TYPES.items()}


@dataclass(frozen=True, slots=True)
class History:
    """One session or commit, as read from a file or a repository. Read again, it may have grown.

    `id` becomes the `session_id` of its results. With `unique`, nothing else has that id, so records that
    differ from the stored ones replace them; without, they are kept beside them as another session.
    """

    id: str
    records: Iterable[Record]
    unique: bool = True
    agent: str = ""
    """The program that wrote it, if its format tells."""
    stored: int = 0
    """So many of its first records are known to be stored as they are, and are not sent again."""
    trail: object = None
    """Its reader's `Trail`, if that can pass over what it has read before."""


@dataclass(frozen=True, slots=True)
class Skipped:
    """Something that a reader passed over on purpose. Equal reasons are counted together."""

    name: str
    reason: str


@dataclass(frozen=True, slots=True)
class Ingested:
    """What became of a history, and how many episodes it began or changed."""

    id: str
    status: Literal["stored", "known", "empty"]
    episodes: int = 0


def text_of(record: Record) -> str:
    """All that a search should be able to find in a record."""
    match record:
        case ToolCall():
            return "\n".join(_strings(record.arguments))
        case WorkContext() | Erased() | Copied():
            return ""
        case Commit():
            lines = (line for change in record.changes for hunk in change.hunks for line in hunk.lines)
            paths = (change.path for change in record.changes)
            return "\n".join([record.version.commit, record.message, *paths, *lines])
        case Reverted():
            return record.message
        case _:
            return record.text


def time_of(record: Record) -> int | None:
    return record.time if isinstance(record, Message | Prompt | Prose | Commit | Note) else None


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
