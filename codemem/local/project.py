"""Project: whose memory a local front end works with, and against which code."""

import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from codemem.checkout import Checkout
from codemem.errors import InvalidInput
from codemem.local.work_trees import with_roots
from codemem.memory import Memory
from codemem.model.records import History, Ingested
from codemem.search.reply import Item
from codemem.settings import Settings

if TYPE_CHECKING:
    from codemem.sources.exclusions import Exclusions


class NoRepository(InvalidInput):
    """Neither a user nor a repository says whose memory is meant."""


class SwitchedOff(InvalidInput):
    """The repository is to be left alone."""


def open_memory(timeout: float = 60.0, retries: int = 3) -> Memory:
    """The team's server if `CODEMEM_URL` names one, else the local store."""
    settings = Settings.from_env()
    if not settings.url:
        return Memory(settings=settings)
    from codemem.client import Client

    return Client(settings.url, settings.api_key, timeout=timeout, retries=retries)


@dataclass(frozen=True, slots=True)
class Project:
    """Local front ends store through `ingest` and `remember`, which keep to the repository's settings."""

    memory: Memory
    user_id: str
    checkout: Checkout | None

    @classmethod
    def open(cls, user: str | None = None, repo: Path | None = None, memory: Memory | None = None) -> Self:
        """The repository at `repo`, or around the working folder. It is the user unless one is given."""
        if user is not None and not user.strip():
            raise InvalidInput("The user must not be blank.")
        checkout = Checkout.at(repo or Path())
        if checkout is None and (repo or user is None) and not shutil.which("git"):
            raise InvalidInput("git is not on the PATH. Install it, or name the memory with --user USER.")
        if checkout is None and repo is not None:
            raise InvalidInput(f"{repo} is not in a git repository.")
        if user is None:
            if checkout is None:
                raise NoRepository(
                    "This folder is not in a git repository, so whose memory is meant? "
                    "Pass --repo DIR or --user USER."
                )
            user = checkout.user_id
        return cls(memory or open_memory(), user, checkout)

    def require_enabled(self) -> None:
        if self.checkout and not self.checkout.is_enabled:
            raise SwitchedOff(
                f"codemem is switched off in {self.checkout.root}. "
                "`git config codemem.enabled true` switches it on."
            )

    def ingest(self, histories: Iterable[History]) -> Iterator[Ingested]:
        self.require_enabled()
        histories = (replace(each, records=with_roots(each.records, self.checkout)) for each in histories)
        if exclusions := self._exclusions():
            histories = (replace(each, records=exclusions.applied(each.records)) for each in histories)
        return self.memory.ingest(user_id=self.user_id, histories=histories)

    def remember(self, text: str) -> Item:
        self.require_enabled()
        if exclusions := self._exclusions():
            text = exclusions.filtered(text)
        return self.memory.remember(user_id=self.user_id, text=text, checkout=self.checkout)

    def path_of(self, path: str) -> str:
        """A path as memories name it. It may be absolute, or start at the working folder or at the root."""
        path = path.replace("\\", "/")
        return self.checkout.relative(path) if self.checkout else path

    def close(self) -> None:
        self.memory.close()

    def _exclusions(self) -> "Exclusions | None":
        if not (patterns := self.checkout and self.checkout.config("exclude")):
            return None
        from codemem.sources.exclusions import Exclusions

        return Exclusions(patterns)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
