"""Running git: no fetch, no optional lock and no file monitor, whatever its configuration."""

import os
import subprocess
import threading
from collections import deque
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from subprocess import PIPE
from typing import IO, cast

from codemem.errors import CodememError, InvalidInput

_PIECE_BYTES = 1_000_000
_LAST_COMPLAINTS = 5
TIMEOUT_SECONDS = 5.0
_KEPT_VARIABLES = ("GIT_CONFIG_", "GIT_EXEC_PATH", "GIT_CEILING_DIRECTORIES")
"""The others can point at another repository (as in a git hook) or change what arguments mean."""
_VARIABLES = {
    "GIT_OPTIONAL_LOCKS": "0",
    # A partial clone would fetch the blobs that it lacks.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",
}
_NO_REASON = "git stopped without a reason"
_SETTINGS = ("core.fsmonitor=false", "core.warnAmbiguousRefs=false")


class GitError(CodememError):
    """Git is missing, failed or took too long."""


class GitRefused(GitError, InvalidInput):
    """Git cannot do this with the repository, revision or patch that the user gave."""


class Stopped(GitRefused):
    """A git process ended in the middle of an answer."""


@dataclass(frozen=True, slots=True)
class Result:
    status: int
    output: bytes
    complaint: str

    @property
    def reason(self) -> str:
        """The whole complaint on one line, since a remedy follows the cause."""
        lines = [line.strip().removeprefix("fatal: ") for line in self.complaint.split("\n") if line.strip()]
        sentences = [line if line.endswith((".", ":")) else f"{line}." for line in lines[:-1]]
        return " ".join(sentences + lines[-1:]) or _NO_REASON


@dataclass(frozen=True, slots=True)
class Object:
    id: str
    kind: str
    size: int


@dataclass(frozen=True, slots=True)
class Git:
    folder: Path
    settings: tuple[str, ...] = field(default=(), kw_only=True)
    """Each is a `name=value` that wins over git's configuration."""
    variables: Mapping[str, str] = field(default_factory=dict, kw_only=True)
    """These win over the environment, and over this module's own."""

    def start(self, *arguments: str) -> subprocess.Popen[bytes]:
        """A process with a pipe for each of its three streams."""
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GIT_") or name.startswith(_KEPT_VARIABLES)
        }
        options = (word for setting in (*_SETTINGS, *self.settings) for word in ("-c", setting))
        try:
            return subprocess.Popen(
                ["git", *options, *arguments],
                cwd=self.folder,
                env={**inherited, **_VARIABLES, **self.variables},
                stdin=PIPE,
                stdout=PIPE,
                stderr=PIPE,
            )
        except (OSError, ValueError) as error:
            raise self._failed(arguments[0], error) from error

    def call(self, *arguments: str, data: bytes = b"", timeout: float | None = None) -> Result:
        """Run a command to its end, whatever its status."""
        with self.start(*arguments) as process:
            try:
                output, complaint = process.communicate(data, timeout)
            except subprocess.TimeoutExpired as error:
                raise self._failed(arguments[0], f"timed out after {timeout:g} seconds") from error
            finally:
                process.kill()
        return Result(process.returncode, output, complaint.decode(errors="replace").strip())

    def run(self, *arguments: str, lines: Iterable[str] = (), timeout: float = TIMEOUT_SECONDS) -> bytes:
        """The output, given `lines` as input. Status 1 is git's "nothing found", and no failure."""
        try:
            data = os.fsencode("".join(f"{line}\n" for line in lines))
        except UnicodeError as error:
            raise self._failed(arguments[0], error) from error
        result = self.call(*arguments, data=data, timeout=timeout)
        if result.status not in (0, 1):
            raise self._failed(arguments[0], result.complaint)
        return result.output

    def lines(self, *arguments: str) -> list[str]:
        """What a command prints, however long it takes. Status 1 without a complaint means "none"."""
        result = self.call(*arguments)
        if result.status and (result.status != 1 or result.complaint):
            raise GitRefused(f"{self.folder}: {_cause(result.complaint)}")
        return [line for line in result.output.decode(errors="replace").split("\n") if line]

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

    def _failed(self, command: str, cause: object) -> GitError:
        return GitError(f"git {command} failed in {self.folder}: {cause}")


class Dialogue:
    """One long-lived git process that answers requests. It starts at the first, and again if it died."""

    def __init__(self, git: Git, *command: str) -> None:
        self._git, self._command = git, command
        self._process: subprocess.Popen[bytes] | None = None

    def ask(self, request: str) -> None:
        if self._process is None:
            self._start()
        # A broken pipe, which is EINVAL on Windows. The read that follows reports it.
        with suppress(OSError):
            self._input.write(f"{request}\n".encode())
            self._input.flush()

    def line(self, limit: int = -1) -> bytes:
        """The next line with its line feed; what it has beyond `limit` bytes is dropped."""
        line = rest = self._output.readline(limit)
        while not rest.endswith(b"\n"):
            if not (rest := self._output.readline(_PIECE_BYTES)):
                raise self._stopped()
        return line

    def read(self, size: int, keep: int) -> bytes:
        """The first `keep` of the next `size` bytes."""
        kept = b""
        while size:
            if not (piece := self._output.read(min(size, _PIECE_BYTES))):
                raise self._stopped()
            kept += piece[: keep - len(kept)]
            size -= len(piece)
        return kept

    def close(self) -> None:
        if self._process is not None:
            process, self._process = self._process, None
            with suppress(OSError):
                self._input.close()
            self._output.close()
            process.wait()
            self._listener.join()
            self._errors.close()

    def _start(self) -> None:
        self._process = process = self._git.start(*self._command)
        pipes = cast(list[IO[bytes]], [process.stdin, process.stdout, process.stderr])
        self._input, self._output, self._errors = pipes
        # Unread, warnings would fill the pipe and block git.
        self._complaints: deque[bytes] = deque(maxlen=_LAST_COMPLAINTS)
        self._listener = threading.Thread(target=self._complaints.extend, args=(self._errors,), daemon=True)
        self._listener.start()

    def _stopped(self) -> Stopped:
        self.close()
        complaint = b"".join(self._complaints).decode(errors="replace")
        return Stopped(f"{self._git.folder}: {_cause(complaint)}")


def _cause(complaint: str) -> str:
    lines = complaint.strip().split("\n")
    fatal = next((line for line in lines if line.startswith("fatal: ")), lines[-1])
    return fatal.removeprefix("fatal: ") or _NO_REASON
