"""The backend whose store a server keeps."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, cast

from codemem.backend.batches import cleaned_chunks
from codemem.backend.connection import Connection
from codemem.backend.messages import OPERATIONS, read_result, to_json
from codemem.errors import CodememError, NotFound, OlderServer
from codemem.index.browsing import CodeMap, Listing
from codemem.index.places import Past
from codemem.index.source_messages import SourceMessage
from codemem.knowledge.advice import Advice
from codemem.knowledge.answers import Lessons
from codemem.knowledge.briefing import Briefing
from codemem.knowledge.cautions import Caution
from codemem.knowledge.line_history import Writing
from codemem.knowledge.pitfalls import KnownPitfall
from codemem.model.chunks import HistoryChunk
from codemem.model.entries import Request
from codemem.model.episodes import Lead, Line, StoredEpisode, Version
from codemem.model.filters import Filters, MapPlace
from codemem.model.records import Ingested, KnownCommit, Message
from codemem.model.reports import Health, Permissions, Repairs, Status
from codemem.model.saved import Contents, SavedSource
from codemem.plumbing.text import encodable
from codemem.search.hits import Hit
from codemem.search.query import sendable
from codemem.sources.cleaning import cleaned, storable

_SINCE_FORMAT_2 = {
    *("lessons", "advice", "briefing", "cautions", "pitfalls", "writing", "timeline", "release_time"),
    *("add_with_metadata", "filtered_hits", "seal", "listing", "evidence"),
}


class RemoteBackend:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._changed: set[str] = set()

    def add(self, user_id: str, session_id: str, request_id: str, messages: Sequence[Message]) -> None:
        self._call(
            "add_with_metadata" if any(each.metadata for each in messages) else "add",
            user_id=user_id,
            session_id=session_id,
            request_id=request_id,
            messages=storable(messages),
        )

    def write(self, user_id: str, pieces: Sequence[HistoryChunk]) -> list[Ingested]:
        chunks = cleaned_chunks(pieces)
        unfinished = [
            chunk.id for chunk in chunks if chunk.has_more
        ]  # Beside them, where older servers ignore it.
        return cast(
            list[Ingested], self._call("write", user_id=user_id, pieces=chunks, unfinished=unfinished)
        )

    def known(self, user_id: str) -> dict[str, int]:
        return cast(dict[str, int], self._call("known", user_id=user_id))

    def seal(self, user_id: str, session_id: str, count: int) -> str:
        try:
            return cast(str, self._call("seal", user_id=user_id, session_id=session_id, count=count))
        except OlderServer:
            return ""

    def known_commits(self, user_id: str) -> dict[str, KnownCommit]:
        try:
            return cast(dict[str, KnownCommit], self._call("commits", user_id=user_id))
        except CodememError:  # An older server lacks the operation. Any other fault recurs here.
            return {name: KnownCommit(records) for name, records in self.known(user_id).items()}

    def matches(
        self,
        user_id: str,
        text: str,
        version: Version,
        count: int,
        min_score: float | None,
        leads: Sequence[Lead] | None = None,
        without: Sequence[str] | None = None,
        filters: Filters | None = None,
    ) -> list[Hit]:
        found = self._call(
            "filtered_hits" if filters else "hits",
            user_id=user_id,
            text=sendable(text),
            version=cleaned(version),
            count=count,
            min_score=min_score,
            leads=leads and cleaned(list(leads)),
            without=[encodable(name) for name in without or ()],
            filters=filters,
        )
        return cast(list[Hit], found)

    def lessons(
        self, user_id: str, text: str, found: Sequence[str], repo: str, filters: Filters | None
    ) -> Lessons:
        asked = {"text": sendable(text), "found": list(found), "repo": cleaned(repo), "filters": filters}
        try:
            return cast(Lessons, self._call("lessons", True, user_id=user_id, **asked))
        except OlderServer:
            return Lessons()

    def advice(self, user_id: str) -> list[Advice]:
        return cast(list[Advice], self._call("advice", user_id=user_id))

    def briefing(self, user_id: str, path: str, symbol: str, repo: str) -> Briefing:
        return cast(
            Briefing, self._call("briefing", user_id=user_id, path=path, symbol=symbol, repo=cleaned(repo))
        )

    def cautions(self, user_id: str, path: str, fixed_since: int) -> list[Caution]:
        try:
            found = self._call("cautions", user_id=user_id, path=path, fixed_since=fixed_since)
        except OlderServer:
            return []
        return cast(list[Caution], found)

    def pitfalls(self, user_id: str, repo: str) -> list[KnownPitfall]:
        try:
            return cast(list[KnownPitfall], self._call("pitfalls", user_id=user_id, repo=cleaned(repo)))
        except OlderServer:
            return []

    def writing(self, user_id: str, line: Line) -> Writing | None:
        return cast(Writing | None, self._call("writing", user_id=user_id, line=cleaned(line)))

    def timeline(self, user_id: str, filters: Filters, limit: int) -> list[StoredEpisode]:
        return cast(
            list[StoredEpisode], self._call("timeline", user_id=user_id, filters=filters, limit=limit)
        )

    def release_time(self, user_id: str, tag: str) -> int | None:
        return cast(int | None, self._call("release_time", user_id=user_id, tag=tag))

    def lookup(self, user_id: str, prefix: str) -> StoredEpisode:
        return cast(StoredEpisode, self._call("lookup", user_id=user_id, prefix=prefix))

    def session(self, user_id: str, session_id: str) -> list[StoredEpisode]:
        return cast(list[StoredEpisode], self._call("session", user_id=user_id, session_id=session_id))

    def vote(self, user_id: str, prefix: str, helpful: bool) -> str:
        return cast(
            str, self._call("vote", repeatable=False, user_id=user_id, prefix=prefix, helpful=helpful)
        )

    def forget(self, user_id: str, prefix: str | None, session_id: str | None, everything: bool) -> int:
        targets = {"prefix": prefix, "session_id": session_id, "everything": everything}
        return cast(int, self._call("forget", False, user_id=user_id, **targets))

    def past(self, user_id: str, path: str, symbol: str, limit: int) -> Past:
        return cast(Past, self._call("past", user_id=user_id, path=path, symbol=symbol, limit=limit))

    def users(self) -> list[str]:
        return cast(list[str], self._call("users"))

    def latest(self, user_id: str, skip: int, limit: int) -> list[StoredEpisode]:
        return cast(list[StoredEpisode], self._call("latest", user_id=user_id, skip=skip, limit=limit))

    def messages(self, user_id: str, prefix: str, positions: Sequence[int]) -> list[SourceMessage]:
        return cast(
            list[SourceMessage], self._call("said", user_id=user_id, prefix=prefix, positions=positions)
        )

    def listing(
        self, user_id: str, filters: Filters, place: MapPlace | None, skip: int, limit: int
    ) -> Listing:
        asked = {"filters": filters, "place": place, "skip": skip, "limit": limit}
        try:
            return cast(Listing, self._call("listing", True, user_id=user_id, **asked))
        except OlderServer:
            if place or filters != Filters():
                raise
            return Listing(tuple(self.latest(user_id, skip, limit)), self.status(user_id)["episodes"])

    def evidence(self, user_id: str, prefix: str) -> dict[str, list[SourceMessage]]:
        try:
            return cast(
                dict[str, list[SourceMessage]], self._call("evidence", user_id=user_id, prefix=prefix)
            )
        except OlderServer:
            return {}

    def permissions(self) -> Permissions:
        try:
            return cast(Permissions, self._connection.post("/v1/permissions", {}))
        except NotFound:  # An older server does not say.
            return Permissions(can_write=True, users=None)

    def code_map(self, user_id: str, path: str) -> CodeMap:
        return cast(CodeMap, self._call("atlas", user_id=user_id, path=path))

    def status(self, user_id: str) -> Status:
        return cast(Status, self._call("status", user_id=user_id) | {"home": self._connection.name})

    def reindex(self, user_id: str | None) -> int:
        return cast(int, self._call("reindex", repeatable=False, user_id=user_id))

    def purge(self, user_id: str | None) -> int:
        return cast(int, self._call("purge", user_id=user_id))

    def verify(self, user_id: str | None) -> Health:
        return cast(Health, self._call("verify", user_id=user_id))

    def repair(self, user_id: str | None) -> Repairs:
        return cast(Repairs, self._call("repair", repeatable=False, user_id=user_id))

    def publish(self, user_id: str) -> None:
        self._call("publish", repeatable=False, user_id=user_id)

    def contents(self, user_id: str) -> Contents:
        return cast(Contents, self._call("contents", user_id=user_id))

    def save(self, user_id: str, keys: Sequence[str]) -> list[SavedSource]:
        return cast(list[SavedSource], self._call("save", user_id=user_id, keys=keys))

    def restore(self, user_id: str, sources: Sequence[SavedSource], requests: Sequence[Request]) -> int:
        return cast(int, self._call("restore", user_id=user_id, sources=sources, requests=requests))

    def expect_search(self, user_id: str) -> None:
        """The server is ready for one."""

    def warm_up(self) -> None:
        """The server has done so."""

    def embedding_problem(self) -> str:
        failing = self._connection.get("/health").get("embedding") == "failing"
        return f"the model fails on {self._connection.name}; its log has the cause" if failing else ""

    def close(self) -> None:
        """The server would bring its episodes table up to date by itself, but only after a pause."""
        with suppress(CodememError):
            while self._changed:
                self.publish(self._changed.pop())
        self._connection.close()

    def _call(self, operation: str, repeatable: bool = True, **arguments: object) -> Any:
        body = {name: to_json(value) for name, value in arguments.items()}
        try:
            result = read_result(operation, self._connection.post(f"/v1/{operation}", body, repeatable))
        except NotFound as error:
            if operation not in _SINCE_FORMAT_2:
                raise
            raise OlderServer(
                f"{self._connection.name} runs an older codemem, which cannot do this."
            ) from error
        if OPERATIONS[operation].writes and operation != "publish" and body["user_id"] is not None:
            self._changed.add(body["user_id"])
        return result
