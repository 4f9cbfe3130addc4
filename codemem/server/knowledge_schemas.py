"""The bodies of the routes beyond the leaderboard's contract. These refuse a field that they do not know."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictBool, StrictInt, StrictStr

from codemem.model.episodes import Outcome
from codemem.server.schemas import Body, Card, Filtered, Id, Repo, Text


class _Request(Body):
    model_config = ConfigDict(extra="forbid")

    user_id: Text

    @property
    def arguments(self) -> dict[str, Any]:
        """Those of the method of `Memory`. An id may have come as a number."""
        return {name: str(value) if name in ("user_id", "id") else value for name, value in self}


class RememberRequest(_Request):
    """Keep a note or a rule. The same again stores nothing new."""

    text: StrictStr
    always: StrictBool = Field(False, description="Make it a rule, which every briefing shows.")
    path: StrictStr | list[StrictStr] | None = Field(None, description="Make it a rule for these files.")
    replaces: StrictStr | None = Field(None, description="The id of the note or rule whose place it takes.")
    author: StrictStr | None = None
    agent: StrictStr = Field("", description="The agent that wrote it, if no person did.")
    repo: Repo = None


class NotesRequest(_Request):
    """The notes and rules, newest first."""

    path: StrictStr = Field("", description="Only those that bear on this file or folder.")


class BriefRequest(_Request):
    """What to know of the repository, or of a path in it, in at most 1,500 characters."""

    path: StrictStr = ""
    symbol: StrictStr = ""
    repo: Repo = None


class HistoryRequest(_Request):
    """What was fixed and tried in a file or at a symbol; with `code`, what wrote that line."""

    path: StrictStr
    symbol: StrictStr = ""
    limit: StrictInt = Field(20, ge=0)
    line: StrictInt | None = Field(None, description="It needs `code`, since the server reads no checkout.")
    code: StrictStr | None = Field(None, description="The text of one line of the file.")


class LogRequest(_Request, Filtered):
    """What was done, newest first."""

    limit: StrictInt = Field(20, ge=0)


class ShowRequest(_Request):
    """One memory with its card uncut."""

    id: Id = Field(description="Any unambiguous start of its id, or a commit's hash.")


class Advice(BaseModel):
    id: str
    text: str
    kind: Literal["note", "rule"]
    derived: bool = Field(description="It was picked up from a session, and not given as a note.")
    always: bool
    paths: list[str]
    author: str
    agent: str
    created_at: str
    episodes: list[str]
    replaces: list[str]
    replaced_by: str
    disagrees_with: list[str]


class NotesReply(BaseModel):
    data: list[Advice]


class Statement(BaseModel):
    label: str
    text: str
    episodes: list[str]


class BriefReply(BaseModel):
    content: str = Field(description="Empty if nothing is known.")
    data: list[Statement]
    outdated: bool = Field(description="Some sessions are still to be read again after an upgrade.")


class Companion(BaseModel):
    path: str
    count: int


class HistoryReply(BaseModel):
    data: list[Card]
    changes_with: list[Companion]
    changes: int = Field(description="How many changes of the place those counts are out of.")
    changed_together_in: dict[str, list[str]] = Field(description="For each file, the latest episodes.")
    tests: list[str]
    imported_by: list[str] = Field(description="Always empty here: the server reads no checkout.")


class LogEntry(BaseModel):
    id: str
    created_at: str
    kind: Literal["session", "commit", "note"]
    work: Literal["fix", "change", ""]
    outcome: Outcome
    title: str
    paths: list[str]
    author: str
    agent: str
    session_id: str
    commit: str
    reverted_by: str
    metadata: dict[str, str]


class LogReply(BaseModel):
    data: list[LogEntry]
