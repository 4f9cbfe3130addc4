"""Backend calls as JSON, for `POST /v1/{operation}`: the arguments by name, and the result.

The types come from the `Backend` protocol. Older clients send and read these, so as with stored
classes, a new field needs a default and none may be renamed.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any, get_type_hints

import msgspec

from codemem.backend.protocol import Backend
from codemem.errors import InvalidInput
from codemem.model.codec import tagged, untagged
from codemem.store.chunks import HistoryChunk

WRITES = frozenset({"add", "write", "vote", "forget", "reindex", "purge", "restore"})
_BROWSING = {"users", "latest", "said", "atlas"}
OPERATIONS = WRITES | _BROWSING | {"known", "hits", "lookup", "session", "past", "status", "contents", "save"}


def to_json(value: object) -> Any:
    if isinstance(value, HistoryChunk):
        return [value.id, value.unique, value.offset, tagged(value.records)]
    return [to_json(item) for item in value] if isinstance(value, list) else msgspec.to_builtins(value)


def read_arguments(operation: str, fields: Mapping[str, Any]) -> dict[str, Any]:
    arguments = {}
    for name, kind in _types(operation).items():
        try:
            if name == "pieces":
                arguments[name] = _pieces(fields.get(name))
            elif name != "return":
                arguments[name] = _converted(fields.get(name), kind)
        except (msgspec.ValidationError, UnicodeError, KeyError) as error:
            raise InvalidInput(
                f"{name}: {error if isinstance(error, msgspec.ValidationError) else 'Not valid'}"
            ) from None
    return arguments


def read_result(operation: str, value: object) -> Any:
    return _converted(value, _types(operation)["return"])


def _converted(value: object, kind: Any) -> Any:
    """A plain string passes as it is, since an id may hold lone surrogates."""
    return value if isinstance(value, str) and kind in (str, str | None) else msgspec.convert(value, kind)


def _pieces(value: object) -> list[HistoryChunk]:
    return [
        HistoryChunk(name, unique, offset, untagged(records))
        for name, unique, offset, records in msgspec.convert(
            value, list[tuple[str, bool, int, list[tuple[str, Any]]]]
        )
    ]


@cache
def _types(operation: str) -> dict[str, Any]:
    return get_type_hints(getattr(Backend, operation))
