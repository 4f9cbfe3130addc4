"""What every record goes through before it is written or sent anywhere."""

from collections.abc import Iterable
from dataclasses import Field, fields, is_dataclass, replace
from functools import lru_cache
from typing import Any, TypeVar, cast

from codemem.errors import InvalidInput
from codemem.model.records import LAST_MILLISECOND, Record
from codemem.parsing.secrets import redact, redact_arguments, redact_lines, redact_named
from codemem.plumbing.text import encodable
from codemem.sources.echoes import without_cards

_MAX_DEPTH = 64
_WORD_CHARS = 12
_MAX_INTEGER = 2**63

Value = TypeVar("Value")
Kind = TypeVar("Kind", bound=Record)


def without_middle(text: str, limit: int) -> str:
    """For showing a text that is too long. A log has its point at the end."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n… {len(text) - 2 * half:,} characters left out …\n{text[-half:]}"


def storable(records: Iterable[Kind]) -> list[Kind]:
    """Cleaned, and without codemem's own cards."""
    return cleaned([_without_cards(_dated(record)) for record in records])


def _dated(record: Any) -> Any:
    """A time that no card could show counts as unknown."""
    is_shown = 0 <= (getattr(record, "time", 0) or 0) < LAST_MILLISECOND
    return record if is_shown else replace(record, time=None)


def _without_cards(record: Any) -> Any:
    # A subagent's briefing may be in the call that starts it.
    if isinstance(task := getattr(record, "arguments", {}).get("prompt"), str):
        return replace(record, arguments={**record.arguments, "prompt": without_cards(task)})
    text = getattr(record, "text", "")
    return record if (left := without_cards(text)) == text else replace(record, text=left)


def cleaned(value: Value) -> Value:
    """The same record, or part of one, with every string encodable and its secrets redacted."""
    return cast(Value, _cleaned(value, 0))


def _cleaned(value: Any, depth: int) -> Any:
    match value:
        case str():
            return _clean_word(value) if len(value) <= _WORD_CHARS else redact(encodable(value))
        case None | bool() | float():
            return value
        case int():
            return value if abs(value) < _MAX_INTEGER else None
        case _ if depth > _MAX_DEPTH:
            return None
        case list() | tuple() if len(value) > 1 and all(isinstance(item, str) for item in value):
            # A tuple is a hunk's lines. A list comes from a tool's arguments, and may be a command.
            together = redact_lines if isinstance(value, tuple) else redact_arguments
            return type(value)(together([encodable(item) for item in value]))
        case list() | tuple():
            return type(value)(_cleaned(item, depth + 1) for item in value)
        case dict():
            return {
                encodable(str(key)): redact_named(_name_of(str(key), value), encodable(item))
                if isinstance(item, str)
                else _cleaned(item, depth + 1)
                for key, item in value.items()
            }
        case _ if is_dataclass(value) and not isinstance(value, type):
            return type(value)(*(_cleaned_field(value, each, depth + 1) for each in fields(value)))
        case _:
            return _cleaned(str(value), depth)


def _cleaned_field(owner: object, field: Field[Any], depth: int) -> Any:
    """Stored without a number that it must have, a record could never be read again."""
    if (value := _cleaned(getattr(owner, field.name), depth)) is None and field.type is int:
        raise InvalidInput(f"a record is not valid: its {field.name} is too large")
    return value


def _name_of(key: str, mapping: dict[Any, Any]) -> str:
    """In `{"name": "DB_PASSWORD", "value": …}` the value goes by the name beside it."""
    if key not in ("value", "Value"):
        return key
    names = (mapping.get(field) for field in ("name", "Name", "key", "Key"))
    return next((name for name in names if isinstance(name, str)), key)


@lru_cache(maxsize=1024)
def _clean_word(text: str) -> str:
    """Roles, tool names and short lines come again and again."""
    return redact(encodable(text))
