"""Project: whose memory a local front end works with, and against which code."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from codemem.checkout import Checkout
from codemem.checkout.discovery import has_git
from codemem.errors import InvalidInput, Refused
from codemem.memory import Memory
from codemem.parsing.globs import is_pattern
from codemem.settings import Settings

if TYPE_CHECKING:
    from codemem.model.records import History, Ingested
    from codemem.search.reply import Item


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
        # A named user's memory needs no repository, so a working folder that git refuses is no obstacle.
        checkout = Checkout.at(Path()) if user and not repo else Checkout.open(repo or Path())
        if checkout is None and (repo or user is None) and not has_git():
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
        from codemem.local.work_trees import with_local_facts

        self.require_enabled()
        histories = (replace(each, records=with_local_facts(each, self.checkout)) for each in histories)
        if exclusions := self.checkout and self.checkout.exclusions:
            histories = (
                replace(each, records=exclusions.applied(each.records, each.stored)) for each in histories
            )
        return self.memory.ingest(user_id=self.user_id, histories=histories)

    def remember(
        self,
        text: str,
        always: bool = False,
        paths: Sequence[str] = (),
        replaces: str | None = None,
        agent: str = "",
    ) -> Item:
        self.require_enabled()
        paths = [self._scope_of(each) for each in paths]
        if exclusions := self.checkout and self.checkout.exclusions:
            text = exclusions.filtered(text)
            if hidden := [each for each in paths if exclusions.covers(each, f"{each}/")]:
                raise InvalidInput(f"{hidden[0]} is kept out of memory by `git config codemem.exclude`.")
        return self.memory.remember(
            user_id=self.user_id,
            text=text,
            checkout=self.checkout,
            always=always,
            path=paths,
            replaces=replaces,
            agent=agent,
        )

    def fork_advice(self) -> str:
        """What to do if this memory is empty and that of the remote `upstream` is not."""
        upstream = (
            self.checkout.upstream_id if self.checkout and self.checkout.user_id == self.user_id else ""
        )
        if upstream in ("", self.user_id) or self.memory.status(user_id=self.user_id)["episodes"]:
            return ""
        try:
            episodes = self.memory.status(user_id=upstream)["episodes"]
        except Refused:
            return ""
        name = shlex.quote(upstream)
        advice = (
            f"This fork's memory is empty, but its remote `upstream` has one. "
            f"To share it, run `git config codemem.name {name}`; for one command, pass `--user {name}`."
        )
        return advice if episodes else ""

    def path_of(self, path: str) -> str:
        """A path as memories name it. It may be absolute, or start at the working folder or at the root."""
        path = path.replace("\\", "/")
        return self.checkout.relative(path) if self.checkout else path

    def pattern_of(self, pattern: str) -> str:
        """As `path_of`, but a pattern such as `*.sql` holds in every folder, wherever it was typed."""
        is_placed = "/" in pattern.rstrip("/") or not is_pattern(pattern)
        path = self.path_of(pattern) if is_placed and pattern.strip() else pattern
        return "**" if path == "." else path

    def _scope_of(self, typed: str) -> str:
        """As a pattern, a folder's bare name would mean every folder of that name."""
        pattern = self.pattern_of(typed)
        is_folder = (
            self.checkout
            and pattern
            and not is_pattern(pattern)
            and self.checkout.root.joinpath(pattern).is_dir()
        )
        return f"{pattern}/**" if is_folder else pattern

    def close(self) -> None:
        self.memory.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
