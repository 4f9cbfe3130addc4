"""A memory that a server keeps."""

import json
import random
import time
from collections.abc import Sequence
from typing import Any, cast

import httpx

from codemem import wire
from codemem.backend import Status
from codemem.errors import CodememError, Conflict, InvalidInput, NotFound, Refused, Unreachable
from codemem.index.catalog import Kept
from codemem.index.places import Past
from codemem.memory import Memory
from codemem.model import Version
from codemem.pieces import Piece, cleaned_pieces
from codemem.records import Ingested, Message
from codemem.search.hits import Hit
from codemem.search.query import sendable
from codemem.settings import Settings
from codemem.sources.cleaning import cleaned, storable

_CONNECT_SECONDS = 5.0
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 10.0
_TRY_AGAIN = frozenset({408, 425, 429, 500, 502, 503, 504})
_NOT_BEGUN = frozenset({408, 425, 429})
_ERRORS: dict[int, type[CodememError]] = {
    401: Refused,
    403: Refused,
    404: NotFound,
    409: Conflict,
    413: InvalidInput,
    422: InvalidInput,
}


class Client(Memory):
    """The methods of `Memory`, served at `url`. Redaction, freshness and cards are done here."""

    def __init__(self, url: str, key: str | None = None, *, timeout: float = 60.0, retries: int = 3) -> None:
        settings = Settings.from_env()
        self._max_chars, self._backend = settings.max_chars, Remote(url, key, timeout, retries)


class Remote:
    def __init__(self, url: str, key: str | None, timeout: float, retries: int) -> None:
        try:
            address = httpx.URL(url)
        except httpx.InvalidURL:
            address = httpx.URL()
        if address.scheme not in ("http", "https") or not address.host:
            raise InvalidInput("url must be an http:// or https:// URL")
        if key and not (key.isascii() and key.isprintable()):
            raise InvalidInput("key must be printable ASCII")
        self._name, self._retries = str(address.copy_with(userinfo=b"")), retries
        self._http = httpx.Client(
            base_url=address,
            headers={"Content-Type": "application/json"} | ({"X-Api-Key": key} if key else {}),
            timeout=httpx.Timeout(timeout, connect=min(timeout, _CONNECT_SECONDS)),
            verify=address.scheme == "https",  # Loading certificates would cost a hook time for nothing.
        )

    def add(self, user_id: str, session_id: str, request_id: str, messages: Sequence[Message]) -> None:
        self._call(
            "add",
            user_id=user_id,
            session_id=session_id,
            request_id=request_id,
            messages=storable(messages),
        )

    def write(self, user_id: str, pieces: Sequence[Piece]) -> list[Ingested]:
        return cast(list[Ingested], self._call("write", user_id=user_id, pieces=cleaned_pieces(pieces)))

    def known(self, user_id: str) -> dict[str, int]:
        return cast(dict[str, int], self._call("known", user_id=user_id))

    def hits(
        self, user_id: str, text: str, version: Version, count: int, min_score: float | None
    ) -> list[Hit]:
        found = self._call(
            "hits",
            user_id=user_id,
            text=sendable(text),
            version=cleaned(version),
            count=count,
            min_score=min_score,
        )
        return cast(list[Hit], found)

    def lookup(self, user_id: str, prefix: str) -> Kept:
        return cast(Kept, self._call("lookup", user_id=user_id, prefix=prefix))

    def session(self, user_id: str, session_id: str) -> list[Kept]:
        return cast(list[Kept], self._call("session", user_id=user_id, session_id=session_id))

    def vote(self, user_id: str, prefix: str, helpful: bool) -> str:
        return cast(
            str, self._call("vote", repeatable=False, user_id=user_id, prefix=prefix, helpful=helpful)
        )

    def forget(self, user_id: str, prefix: str | None, session_id: str | None) -> int:
        return cast(
            int, self._call("forget", repeatable=False, user_id=user_id, prefix=prefix, session_id=session_id)
        )

    def past(self, user_id: str, path: str, symbol: str, limit: int) -> Past:
        return cast(Past, self._call("past", user_id=user_id, path=path, symbol=symbol, limit=limit))

    def status(self, user_id: str) -> Status:
        return cast(Status, self._call("status", user_id=user_id) | {"home": self._name})

    def reindex(self, user_id: str | None) -> int:
        return cast(int, self._call("reindex", repeatable=False, user_id=user_id))

    def warm_up(self) -> None:
        """The server has done so."""

    def embedding_problem(self) -> str:
        failing = self._send("GET", "/health", None, repeatable=True).get("embedding") == "failing"
        return f"the model fails on {self._name}; its log has the cause" if failing else ""

    def close(self) -> None:
        self._http.close()

    def _call(self, operation: str, repeatable: bool = True, **arguments: object) -> Any:
        body = json.dumps({name: wire.to_json(value) for name, value in arguments.items()})
        return wire.read_result(operation, self._send("POST", f"/v1/{operation}", body, repeatable))

    def _send(self, method: str, route: str, body: str | None, repeatable: bool) -> Any:
        """A call that would count twice is repeated only when it is certain not to have begun."""
        for attempt in range(self._retries + 1):
            pause = _FIRST_PAUSE * 2**attempt * random.uniform(1, 1.5)
            try:
                reply = self._http.request(method, route, content=body)
            except httpx.RequestError as error:
                problem = f"{type(error).__name__}: {error}"
                safe = repeatable or isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            else:
                if reply.status_code not in _TRY_AGAIN:
                    return self._result(reply)
                problem, safe = _reason(reply), repeatable or reply.status_code in _NOT_BEGUN
                asked = reply.headers.get("Retry-After", "")
                pause = float(asked) if asked.isdecimal() else pause
            if not safe or attempt == self._retries:
                break
            time.sleep(min(pause, _LONGEST_PAUSE))
        raise Unreachable(f"{self._name} failed: {problem}")

    def _result(self, reply: httpx.Response) -> Any:
        if reply.status_code != 200:
            raise _ERRORS.get(reply.status_code, Unreachable)(f"{self._name} answered {_reason(reply)}")
        try:
            return reply.json()
        except ValueError:
            raise Unreachable(f"{self._name} is not a codemem server: its reply is not JSON") from None


def _reason(reply: httpx.Response) -> str:
    try:
        return f"{reply.status_code}: {reply.json()['detail']['reason']}"
    except (ValueError, LookupError, TypeError):
        return f"{reply.status_code} {reply.reason_phrase}"
