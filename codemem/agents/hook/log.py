"""The hook's errors. The agent never sees them, so they go to a small file that `codemem doctor` reads."""

from pathlib import Path

from codemem.plumbing.rotating_log import append, lines_in, log_file

MAX_BYTES = 128_000
_CAUSE_CHARS = 400


def log_path(home: Path) -> Path:
    return log_file(home, "hook.log")


def recent_errors(home: Path, count: int = 5) -> list[str]:
    """The last lines, oldest first. Each is `<ISO time> <event> <cause>`."""
    return lines_in(log_path(home))[-count:] if count > 0 else []


def log_error(home: Path, event: str, cause: str) -> None:
    """Gives up quietly if the home cannot be written, as there is nowhere left to complain."""
    from datetime import UTC, datetime

    from codemem.parsing.secrets import redact

    printable = "".join(char if char.isprintable() else " " for char in redact(cause))
    now = datetime.now(UTC).isoformat(timespec="seconds")
    append(log_path(home), f"{now} {event} {' '.join(printable.split())[:_CAUSE_CHARS]}", MAX_BYTES)
