"""Read a repository through plain `git` processes, which start far sooner than GitPython imports."""

import os
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from codemem.errors import CodememError

_TIMEOUT_SECONDS = 5.0
_KEPT_VARIABLES = ("GIT_CONFIG_", "GIT_EXEC_PATH", "GIT_CEILING_DIRECTORIES")
"""The others can point at another repository (as in a git hook) or change what arguments mean."""
_READ_ONLY = {
    "GIT_OPTIONAL_LOCKS": "0",
    # A partial clone would fetch the blobs that it lacks.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",
}
_COMMAND = ("git", "-c", "core.fsmonitor=false", "-c", "core.warnAmbiguousRefs=false")


class GitError(CodememError):
    """Git is missing, failed or took too long."""


@dataclass(frozen=True, slots=True)
class Object:
    id: str
    kind: str
    size: int


@dataclass(frozen=True, slots=True)
class Git:
    folder: Path

    def run(self, *arguments: str, lines: Iterable[str] = (), timeout: float = _TIMEOUT_SECONDS) -> bytes:
        """The output, given `lines` as input. Status 1 is git's "nothing found", and no failure."""
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GIT_") or name.startswith(_KEPT_VARIABLES)
        }
        try:
            done = subprocess.run(
                [*_COMMAND, *arguments],
                cwd=self.folder,
                env=inherited | _READ_ONLY,
                input=os.fsencode("".join(f"{line}\n" for line in lines)),
                capture_output=True,
                timeout=timeout,
            )
        except (OSError, ValueError, subprocess.TimeoutExpired) as error:
            raise GitError(f"git {arguments[0]} failed in {self.folder}: {error}") from error
        if done.returncode not in (0, 1):
            cause = done.stderr.decode(errors="replace").strip()
            raise GitError(f"git {arguments[0]} failed in {self.folder}: {cause}")
        return done.stdout

    def text(self, *arguments: str, lines: Iterable[str] = ()) -> str:
        return os.fsdecode(self.run(*arguments, lines=lines)).removesuffix("\n")

    def answer(self, *arguments: str) -> str:
        """The output, or nothing where git has no answer."""
        try:
            return self.text(*arguments)
        except GitError:
            return ""

    def objects(self, names: Iterable[str]) -> dict[str, Object]:
        """Those of the named objects that exist. No name may hold a line feed."""
        asked = list(dict.fromkeys(names))
        if not asked:
            return {}
        rows = (row.split(" ") for row in self.text("cat-file", "--batch-check", lines=asked).split("\n"))
        return {
            name: Object(row[0], row[1], int(row[2]))
            for name, row in zip(asked, rows, strict=False)
            if row[-1].isdecimal()
        }

    def contents(self, ids: Iterable[str]) -> dict[str, bytes]:
        asked = list(dict.fromkeys(ids))
        output = self.run("cat-file", "--batch", lines=asked) if asked else b""
        found, at = {}, 0
        while (end := output.find(b"\n", at)) >= 0:
            header, at = output[at:end].split(), end + 1
            if header[-1].isdigit():
                found[header[0].decode()] = output[at : at + int(header[-1])]
                at += int(header[-1]) + 1
        return found
