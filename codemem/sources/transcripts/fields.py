"""Fields of JSON whose shape no one has promised: a missing or mistyped field is an empty one.

Each accessor follows a path of keys, as in `text_at(row, "payload", "cwd")`.
"""

import hashlib
import json
from datetime import UTC, datetime
from typing import Any

Fields = dict[str, Any]

_LONGEST_OUTPUT = 100_000
_FIRST_MILLISECONDS = 10**11
"""A smaller timestamp counts seconds."""
_LAST_MILLISECONDS = 10**14
_ID_CHARS = 16


def parsed(text: str) -> Any:
    """The JSON value, or None."""
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None


def value_at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_at(value: Any, *keys: str) -> str:
    found = value_at(value, *keys)
    return found if isinstance(found, str) else ""


def integer_at(value: Any, *keys: str) -> int | None:
    found = value_at(value, *keys)
    return found if type(found) is int else None


def object_at(value: Any, *keys: str) -> Fields:
    """The object, also when it is written as a string of JSON."""
    found = value_at(value, *keys)
    found = parsed(found) if isinstance(found, str) else found
    return found if isinstance(found, dict) else {}


def objects_at(value: Any, *keys: str) -> list[Fields]:
    found = value_at(value, *keys)
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []


def content_at(value: Any, *keys: str) -> str:
    """The text of a string, or of a list of strings and of blocks with a `text`. Images have none."""
    found = value_at(value, *keys)
    parts = found if isinstance(found, list) else [found]
    return "\n".join(filter(None, (text_at(part) or text_at(part, "text") for part in parts)))


def time_at(value: Any, *keys: str) -> int | None:
    """Unix milliseconds, from ISO 8601 (UTC if it names no zone), seconds or milliseconds."""
    found = value_at(value, *keys)
    if isinstance(found, str):
        try:
            moment = datetime.fromisoformat(found)
        except ValueError:
            return None
        return round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000)
    if type(found) not in (int, float) or not 0 < found < _LAST_MILLISECONDS:
        return None
    return int(found * 1000 if found < _FIRST_MILLISECONDS else found)


def capped(text: str, limit: int = _LONGEST_OUTPUT) -> str:
    """A giant output's head and tail, where the command and the verdict are."""
    if len(text) <= limit:
        return text
    head, tail = text[: limit // 2], text[-(limit // 2) :]
    head, tail = head.rpartition("\n")[0] or head, tail.partition("\n")[2] or tail
    return f"{head}\n... [{len(text) - len(head) - len(tail)} characters truncated] ...\n{tail}"


def derived_id(kind: str, *texts: str) -> str:
    """An id for a history that has none, from texts that stay the same as it grows."""
    digest = hashlib.sha256("\0".join(texts).encode(errors="replace")).hexdigest()
    return f"{kind}-{digest[:_ID_CHARS]}"
