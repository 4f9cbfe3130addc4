"""Settings files: all are read and edited in memory first, then replaced together."""

import difflib
import os
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from codemem.agents.setup import json_text, own_file, toml_text
from codemem.agents.setup.jsonc import Jsonc
from codemem.agents.setup.part import Data, Malformed, Part, Presence
from codemem.errors import InvalidInput

_BOM = "\ufeff"


@dataclass(frozen=True, slots=True)
class Change:
    """None stands for no file."""

    path: Path
    before: str | None
    after: str | None

    def diff(self) -> str:
        """Without context, since the lines around may hold other tools' keys."""
        before, after = ((text or "").splitlines() for text in (self.before, self.after))
        old, new = (os.devnull if text is None else str(self.path) for text in (self.before, self.after))
        return "\n".join(difflib.unified_diff(before, after, old, new, n=0, lineterm=""))


@dataclass(frozen=True, slots=True)
class _Syntax:
    parse: Callable[[str], Data]
    rewrite: Callable[[str, Data], str]
    empty: str


def presence_of(part: Part) -> Presence:
    with _named(part.path):
        return part.presence(_syntax(part).parse((_read(part.path) or "").removeprefix(_BOM)))


def additions(parts: Sequence[Part], program: Sequence[str]) -> list[Change]:
    return _changes(parts, lambda part, data: part.add(data, program))


def removals(parts: Sequence[Part]) -> list[Change]:
    return _changes(parts, lambda part, data: part.remove(data))


def apply(changes: Sequence[Change], private: bool) -> None:
    """No file is replaced until every draft is on disk. New files are the owner's alone if `private`."""
    with ExitStack() as cleanup:
        moves = []
        for change in changes:
            target = Path(os.path.realpath(change.path))
            draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}.tmp")
            with _named(change.path):
                _require_writable(target)
                if change.after is not None:
                    target.parent.mkdir(parents=True, exist_ok=True)
                    cleanup.callback(draft.unlink, missing_ok=True)
                    _write(draft, change.after.encode(), target, private)
            moves.append((None if change.after is None else draft, target))
        for change in changes:
            if _read(change.path) != change.before:
                raise InvalidInput(f"Another program has just written {change.path}. Run this again.")
        for source, target in moves:
            if source:
                source.replace(target)
            else:
                target.unlink()


def _changes(parts: Sequence[Part], edit: Callable[[Part, Data], None]) -> list[Change]:
    changes = []
    for path, syntax in {part.path: _syntax(part) for part in parts}.items():
        with _named(path):
            before = _read(path)
            text = (before or "").removeprefix(_BOM)
            data = syntax.parse(text)
            for part in parts:
                if part.path == path:
                    edit(part, data)
            if data == syntax.parse(text):
                continue
            after = (_BOM if (before or "").startswith(_BOM) else "") + syntax.rewrite(text, data)
        is_spent = after == syntax.empty and not path.is_symlink()
        changes.append(Change(path, before, None if is_spent else after))
    return changes


def _syntax(part: Part) -> _Syntax:
    if isinstance(part, own_file.OwnFile):
        return _Syntax(own_file.parse, own_file.rewrite, own_file.EMPTY)
    if isinstance(part, Jsonc):
        return _Syntax(
            lambda text: json_text.parse(json_text.strict(text)), json_text.rewrite, json_text.EMPTY
        )
    module = toml_text if part.path.suffix == ".toml" else json_text
    return _Syntax(module.parse, module.rewrite, module.EMPTY)


def _read(path: Path) -> str | None:
    try:
        return path.read_bytes().decode()
    except FileNotFoundError:
        return None


def _require_writable(target: Path) -> None:
    """A rename would get round a file's own permissions."""
    if target.exists() and not (os.access(target, os.W_OK) and os.access(target.parent, os.W_OK)):
        raise Malformed("is read-only")


def _write(draft: Path, content: bytes, target: Path, private: bool) -> None:
    draft.touch(0o600 if private or target.exists() else 0o666, exist_ok=False)
    with draft.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    if target.exists():
        if sys.platform != "win32":
            owner = target.stat()
            with suppress(OSError):  # Only root may give a file away.
                os.chown(draft, owner.st_uid, owner.st_gid)
        shutil.copymode(target, draft)


@contextmanager
def _named(path: Path) -> Iterator[None]:
    try:
        yield
    except Malformed as error:
        raise InvalidInput(f"{path} {error}.") from None
    except UnicodeError:
        raise InvalidInput(f"{path} is not UTF-8 text.") from None
    except OSError as error:
        raise InvalidInput(f"{path} cannot be used: {error.strerror}.") from None
