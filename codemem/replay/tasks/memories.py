"""The memory under test: codemem in this process, or any service with the Add/Search routes."""

import uuid
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from codemem.backend.connection import Connection
from codemem.errors import Unreachable
from codemem.memory import Memory
from codemem.model.episodes import Version
from codemem.settings import Settings

TOP_K = 100  # As in the leaderboard's formal runs.
MAX_CHARS = 12_000
_SECONDS, _RETRIES = 600.0, 3

Messages = list[dict[str, Any]]


class Tested(Protocol):
    name: str

    def add(self, user: str, session_id: str, messages: Messages, version: Version) -> None: ...
    def search(self, user: str, query: str, version: Version, checkout: Path) -> list[str]: ...
    def close(self) -> None: ...


class Local:
    name = "codemem"

    def __init__(self, home: Path) -> None:
        self._memory = Memory(settings=replace(Settings.from_env(), home=home))

    def add(self, user: str, session_id: str, messages: Messages, version: Version) -> None:
        self._memory.add(user_id=user, session_id=session_id, messages=messages, repo=_repo(version))

    def search(self, user: str, query: str, version: Version, checkout: Path) -> list[str]:
        reply = self._memory.search(
            user_id=user, query=query, top_k=TOP_K, repo=_repo(version), checkout=checkout
        )
        return [item["content"] for item in reply["data"]]

    def close(self) -> None:
        self._memory.close()


class Service:
    def __init__(self, url: str, key: str | None) -> None:
        self._connection = Connection(url, key, _SECONDS, _RETRIES)
        self.name = self._connection.name
        self._prefix = f"replay-{uuid.uuid4().hex[:12]}"  # Keeps runs apart, and away from real users.

    def add(self, user: str, session_id: str, messages: Messages, version: Version) -> None:
        ids = {"request_id": uuid.uuid4().hex, "user_id": f"{self._prefix}-{user}", "session_id": session_id}
        self._connection.post("/add", ids | {"messages": messages, "repo": _repo(version)})

    def search(self, user: str, query: str, version: Version, checkout: Path) -> list[str]:
        body = {"user_id": f"{self._prefix}-{user}", "query": query, "top_k": TOP_K, "repo": _repo(version)}
        reply = self._connection.post("/search", body)
        try:
            return ["" + item["content"] for item in reply["data"]]
        except (LookupError, TypeError):
            raise Unreachable(
                f'{self.name} did not answer /search with {{"data": [{{"content"}}]}}'
            ) from None

    def close(self) -> None:
        self._connection.close()


def within_budget(cards: list[str]) -> tuple[str, ...]:
    """Every memory gets the same room in the agent's prompt."""
    kept, left = [], MAX_CHARS
    for card in cards:
        if left > 0:
            kept.append(card[:left])
        left -= len(card)
    return tuple(kept)


def _repo(version: Version) -> dict[str, str]:
    return {
        "name": version.repo,
        "commit": version.commit,
        "branch": version.branch,
        "release": version.release,
    }
