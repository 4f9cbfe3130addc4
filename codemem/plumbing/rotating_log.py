"""A small file of lines in the home's `logs` folder, which parallel processes append to."""

from contextlib import suppress
from pathlib import Path


def log_file(home: Path, name: str) -> Path:
    return home / "logs" / name


def append(path: Path, line: str, max_bytes: int) -> None:
    """Beyond `max_bytes` the file replaces the one before it. Gives up quietly if it cannot be written."""
    with suppress(OSError):
        path.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.parent.mkdir(mode=0o700, exist_ok=True)
        # One write in append mode, so that the lines of parallel hooks do not mix.
        with path.open("ab", buffering=0) as file:
            file.write(f"{line}\n".encode())
        if path.stat().st_size > max_bytes:
            path.replace(_previous(path))


def lines_in(path: Path) -> list[str]:
    """Oldest first."""
    lines: list[str] = []
    for each in (_previous(path), path):
        with suppress(OSError):
            lines += filter(None, each.read_text("utf-8", "replace").splitlines())
    return lines


def _previous(path: Path) -> Path:
    return path.with_name(f"{path.name}.1")
