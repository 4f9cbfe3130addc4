"""Running git so that it only reads: no fetch, no lock, no helper program, whatever its configuration."""

import os
import threading
from collections import deque
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE
from typing import Any, BinaryIO

from codemem.errors import InvalidInput
from codemem.parsing.text import narrow_encoding

MAX_BLOB_BYTES = 1_000_000
_LAST_COMPLAINTS = 5

_SETTINGS = (
    f"core.attributesFile={os.devnull}",
    f"core.bigFileThreshold={MAX_BLOB_BYTES}",  # Git takes a larger file for binary, and does not diff it.
    "core.deltaBaseCacheLimit=64m",
    "core.fsmonitor=false",
    "core.packedGitLimit=128m",
    "core.packedGitWindowSize=16m",
    "core.quotePath=true",
    "diff.suppressBlankEmpty=false",
)
_ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": "none",  # Stops the fetch in a git too old for GIT_NO_LAZY_FETCH.
    "GIT_DIFF_OPTS": "--unified=3",
    "GIT_FLUSH": "1",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_OPTIONAL_LOCKS": "0",
}


class Stopped(InvalidInput):
    """A git process ended in the middle of an answer."""


class Git:
    def __init__(self, path: Path) -> None:
        try:
            import git
        except ImportError as error:
            raise InvalidInput(f"{path}: reading a repository needs git, which is not on the PATH") from error
        if not path.is_dir() or not os.access(path, os.R_OK | os.X_OK):
            raise InvalidInput(f"{path}: not a folder that can be read")
        self.path = path
        self._git: Any = git.Git(path.resolve())
        self._git.set_persistent_git_options(c=list(_SETTINGS))
        self._git.update_environment(**_ENVIRONMENT)
        if "GIT_DIR" in os.environ:  # Git sets it for its hooks, and it would win over `path`.
            try:
                with git.Repo(path, search_parent_directories=True, expand_vars=False) as found:
                    self._git.update_environment(GIT_DIR=str(found.git_dir))
            except git.GitError as error:
                raise InvalidInput(f"{path}: not a git repository") from error

    def lines(self, command: str, *arguments: str) -> list[str]:
        """What a command prints. Status 1 without a complaint is git's way to say "none"."""
        status, output, complaint = getattr(self._git, command)(
            *arguments, with_extended_output=True, with_exceptions=False, stdout_as_string=False
        )
        if status and (status != 1 or complaint):
            raise InvalidInput(f"{self.path}: {_cause(complaint)}")
        return [line.decode(*narrow_encoding()) for line in output.split(b"\n") if line]

    def start(self, command: str, *arguments: str) -> Any:
        return getattr(self._git, command)(*arguments, as_process=True, istream=PIPE)


class Dialogue:
    """One long-lived git process that answers requests. It starts at the first, and again if it died."""

    def __init__(self, git: Git, *command: str) -> None:
        self._git, self._command = git, command
        self._process: Any = None

    def ask(self, request: str) -> None:
        if self._process is None:
            self._start()
        with suppress(BrokenPipeError):  # The read that follows reports it.
            self._process.stdin.write(f"{request}\n".encode())
            self._process.stdin.flush()

    def line(self, limit: int = -1) -> bytes:
        """The next line with its line feed; what it has beyond `limit` bytes is dropped."""
        line = rest = self._output.readline(limit)
        while not rest.endswith(b"\n"):
            if not (rest := self._output.readline(MAX_BLOB_BYTES)):
                raise self._stopped()
        return line

    def read(self, size: int, keep: int) -> bytes:
        """The first `keep` of the next `size` bytes."""
        kept = b""
        while size:
            if not (piece := self._output.read(min(size, MAX_BLOB_BYTES))):
                raise self._stopped()
            kept += piece[: keep - len(kept)]
            size -= len(piece)
        return kept

    def close(self) -> None:
        if self._process is not None:
            process, self._process = self._process, None
            with suppress(BrokenPipeError):
                process.stdin.close()
            self._output.close()
            process.proc.wait()
            self._listener.join()

    def _start(self) -> None:
        self._process = self._git.start(*self._command)
        self._output: BinaryIO = self._process.stdout
        # Unread, warnings would fill the pipe and block git.
        self._complaints: deque[bytes] = deque(maxlen=_LAST_COMPLAINTS)
        self._listener = threading.Thread(
            target=self._complaints.extend, args=(self._process.stderr,), daemon=True
        )
        self._listener.start()

    def _stopped(self) -> Stopped:
        self.close()
        return Stopped(f"{self._git.path}: {_cause(b''.join(self._complaints).decode(*narrow_encoding()))}")


def _cause(complaint: str) -> str:
    lines = complaint.strip().split("\n")
    fatal = next((line for line in lines if line.startswith("fatal: ")), lines[-1])
    return fatal.removeprefix("fatal: ") or "git stopped without a reason"
