"""Project: whose memory a local front end works with, and against which code."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from codemem.checkout import Checkout
from codemem.errors import InvalidInput
from codemem.memory import Memory


class NoRepository(InvalidInput):
    """Neither a user nor a repository says whose memory is meant."""


@dataclass(frozen=True, slots=True)
class Project:
    memory: Memory
    user_id: str
    checkout: Checkout | None

    @classmethod
    def open(cls, user: str | None = None, repo: Path | None = None) -> Self:
        """The repository at `repo`, or around the working folder. It is the user unless one is given."""
        if user is not None and not user.strip():
            raise InvalidInput("The user must not be blank.")
        checkout = Checkout.at(repo or Path())
        if checkout is None and repo is not None:
            raise InvalidInput(f"{repo} is not in a git repository.")
        if user is None:
            if checkout is None:
                raise NoRepository(
                    "This folder is not in a git repository, so whose memory is meant? "
                    "Pass --repo DIR or --user USER."
                )
            user = checkout.user_id
        return cls(Memory(), user, checkout)

    def path_of(self, path: str) -> str:
        """A path as memories name it. It may be absolute, or start at the working folder or at the root."""
        path = path.replace("\\", "/")
        return self.checkout.relative(path) if self.checkout else path

    def close(self) -> None:
        self.memory.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
