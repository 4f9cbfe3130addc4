"""A repository that can be reached only by running shell commands beside it, as in a container."""

import os
import re
import shlex
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

from codemem.checkout import Checkout
from codemem.plumbing.git import Git, GitError

Shell = Callable[[str], str]

# A login shell may print a banner before the answer, or a farewell after it.
_SCRIPT = "printf codemem-begin; printf %s {input} | {git} 2>/dev/null; printf codemem-end-%s $?"
_ANSWER = re.compile(r"(?>.*?codemem-begin)(.*)codemem-end-[01]\b", re.DOTALL)


@dataclass(frozen=True, slots=True)
class _ShellGit(Git):
    shell: Shell

    def run(self, *arguments: str, lines: Iterable[str] = (), timeout: float = 0.0) -> bytes:
        """The shell has its own time limit."""
        git = shlex.join(["git", "-C", self.folder.as_posix(), *arguments])
        given = shlex.quote("".join(f"{line}\n" for line in lines))
        if not (answer := _ANSWER.match(self.shell(_SCRIPT.format(input=given, git=git)))):
            raise GitError(f"git {arguments[0]} failed in the agent's environment, in {self.folder}")
        return os.fsencode(answer[1])


@dataclass(frozen=True)
class ContainerCheckout(Checkout):
    """Has an identity, a version and settings. Its files are not here, so it cannot judge freshness."""

    _shell: Shell = field(kw_only=True)

    @classmethod
    def through(cls, shell: Shell) -> Self | None:
        """The repository around the shell's working folder, if there is one."""
        root = _ShellGit(Path(), shell).answer("rev-parse", "--show-toplevel")
        return cls(Path(root), _shell=shell) if root else None

    @property
    def _git(self) -> Git:
        return _ShellGit(self.root, self._shell)

    @cached_property
    def _origins(self) -> list[Checkout]:
        """A path in the container means nothing on this machine."""
        return [self]
