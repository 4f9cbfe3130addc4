"""The hook's errors. The agent never sees them, so they go to a small file that `codemem doctor` reads."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

MAX_BYTES = 128_000
_CAUSE_CHARS = 400


def log_path(home: Path) -> Path:
    return home / "logs" / "hook.log"


def recent_errors(home: Path, count: int = 5) -> list[str]:
    """The last lines, oldest first. Each is `<ISO time> <event> <cause>`."""
    lines: list[str] = []
    for path in (_previous(log_path(home)), log_path(home)):
        with suppress(OSError):
            lines += filter(None, path.read_text("utf-8", "replace").splitlines())
    return lines[-count:] if count > 0 else []


def log_error(home: Path, event: str, cause: str) -> None:
    """Gives up quietly if the home cannot be written, as there is nowhere left to complain."""
    from codemem.parsing.secrets import redact

    printable = "".join(char if char.isprintable() else " " for char in redact(cause))
    now = datetime.now(UTC).isoformat(timespec="seconds")
    line = f"{now} {event} {' '.join(printable.split())[:_CAUSE_CHARS]}\n"
    path = log_path(home)
    with suppress(OSError):
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.parent.mkdir(mode=0o700, exist_ok=True)
        # One write in append mode, so that the lines of parallel hooks do not mix.
        with path.open("ab", buffering=0) as file:
            file.write(line.encode())
        if path.stat().st_size > MAX_BYTES:
            path.replace(_previous(path))


def _previous(path: Path) -> Path:
    return path.with_suffix(".log.1")
