"""A user's whole memory as JSON Lines: a header, a line for each source, the requests, and an end."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import msgspec

from codemem.backend.protocol import Backend
from codemem.errors import FormatError, InvalidInput
from codemem.model.entries import Request
from codemem.model.saved import SavedSource

FORMAT = 2
_SOURCES_A_CALL = 32
_REQUESTS_A_LINE = 1_000
_CHARS_A_CALL = 4_000_000

Value = TypeVar("Value")


def export(backend: Backend, user_id: str) -> Iterator[str]:
    contents = backend.contents(user_id)
    yield _line(codemem_export=FORMAT, user_id=user_id)
    for first in range(0, len(contents.keys), _SOURCES_A_CALL):
        for source in backend.save(user_id, contents.keys[first : first + _SOURCES_A_CALL]):
            yield _line(source=msgspec.to_builtins(source))
    for first in range(0, len(contents.requests), _REQUESTS_A_LINE):
        yield _line(requests=msgspec.to_builtins(contents.requests[first : first + _REQUESTS_A_LINE]))
    yield _line(end=len(contents.keys))


def import_lines(backend: Backend, lines: Iterable[str], user_id: str | None) -> dict[str, Any]:
    """What came before a bad line is stored, and importing it again is harmless."""
    rows = ((number, line, _row(number, line)) for number, line in enumerate(lines, 1) if line.strip())
    named = _header(next(rows, (1, "", {}))[2])
    user_id = named if user_id is None else user_id
    waiting: dict[str, SavedSource] = {}
    count = stored = chars = 0
    for number, line, row in rows:
        source = _converted(number, row["source"], SavedSource) if "source" in row else None
        if waiting and (not source or source.key in waiting or chars > _CHARS_A_CALL):
            stored += backend.restore(user_id, list(waiting.values()), [])
            waiting, chars = {}, 0
        if source:
            waiting[source.key] = source
            count, chars = count + 1, chars + len(line)
        elif "requests" in row:
            backend.restore(user_id, [], _converted(number, row["requests"], list[Request]))
        elif row.get("end") == count and next(rows, None) is None:
            return {"user_id": user_id, "stored": stored, "known": count - stored}
        else:
            raise InvalidInput(f"line {number} is neither a source nor the end of {count} sources")
    raise InvalidInput(f"the export is cut short: it has no last line, after {count} sources")


def _line(**fields: object) -> str:
    return json.dumps(fields, separators=(",", ":")) + "\n"


def _row(number: int, line: str) -> dict[str, Any]:
    try:
        value = json.loads(line.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        raise InvalidInput(f"line {number} is not JSON") from None
    return _converted(number, value, dict[str, Any])


def _header(row: dict[str, Any]) -> str:
    match row:
        case {"codemem_export": int(found)} if found > FORMAT:
            raise FormatError(f"the export is in format {found}, but this codemem reads up to {FORMAT}")
        case {"codemem_export": int(), "user_id": str(user_id)}:
            return user_id
    raise InvalidInput("this is not an export of codemem: its first line is no header")


def _converted(number: int, value: object, kind: type[Value]) -> Value:
    try:
        return msgspec.convert(value, kind)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InvalidInput(f"line {number}: {error}") from None
