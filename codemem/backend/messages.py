"""Backend calls as JSON, for `POST /v1/{operation}`: the arguments by name, and the result.

The types come from the `Backend` protocol. Older clients send and read these, so as with stored
classes, a new field needs a default and none may be renamed.
"""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple, get_type_hints

import msgspec

from codemem.backend.protocol import Backend
from codemem.errors import InvalidInput
from codemem.model.chunks import HistoryChunk
from codemem.model.record_codec import tagged, untagged


class Operation(NamedTuple):
    method: Callable[..., object]
    writes: bool = False
    is_maintenance: bool = False  # It takes as long as the store is large.


# The names on the left never change, whatever the methods are called.
OPERATIONS = {
    "add": Operation(Backend.add, writes=True),
    "write": Operation(Backend.write, writes=True),
    "vote": Operation(Backend.vote, writes=True),
    "forget": Operation(Backend.forget, writes=True),
    "reindex": Operation(Backend.reindex, writes=True, is_maintenance=True),
    "purge": Operation(Backend.purge, writes=True, is_maintenance=True),
    "repair": Operation(Backend.repair, writes=True, is_maintenance=True),
    "publish": Operation(Backend.publish, writes=True, is_maintenance=True),
    "restore": Operation(Backend.restore, writes=True),
    "known": Operation(Backend.known),
    "seal": Operation(Backend.seal),
    "commits": Operation(Backend.known_commits),
    "hits": Operation(Backend.matches),
    "lookup": Operation(Backend.lookup),
    "session": Operation(Backend.session),
    "past": Operation(Backend.past),
    "status": Operation(Backend.status),
    "verify": Operation(Backend.verify, is_maintenance=True),
    "contents": Operation(Backend.contents),
    "save": Operation(Backend.save),
    "users": Operation(Backend.users),
    "latest": Operation(Backend.latest),
    "said": Operation(Backend.messages),
    "atlas": Operation(Backend.code_map),
    "lessons": Operation(Backend.lessons),
    "advice": Operation(Backend.advice),
    "briefing": Operation(Backend.briefing),
    "cautions": Operation(Backend.cautions),
    "pitfalls": Operation(Backend.pitfalls),
    "writing": Operation(Backend.writing),
    "timeline": Operation(Backend.timeline),
    "release_time": Operation(Backend.release_time),
    "listing": Operation(Backend.listing),
    "evidence": Operation(Backend.evidence),
    # Under their older names, an older server would drop the metadata and the filters without a word.
    "add_with_metadata": Operation(Backend.add, writes=True),
    "filtered_hits": Operation(Backend.matches),
}


def perform(backend: Backend, operation: str, arguments: Mapping[str, Any]) -> Any:
    return to_json(getattr(backend, OPERATIONS[operation].method.__name__)(**arguments))


def to_json(value: object) -> Any:
    if isinstance(value, HistoryChunk):
        return [value.id, value.unique, value.offset, tagged(value.records)]
    return [to_json(item) for item in value] if isinstance(value, list) else msgspec.to_builtins(value)


def read_arguments(operation: str, fields: Mapping[str, Any]) -> dict[str, Any]:
    if operation == "forget":
        # Clients of format 1 ask for everything by sending both targets as null. Leaving them out does not.
        fields = {"everything": fields.get("prefix", "") is fields.get("session_id", "") is None, **fields}
    arguments = {}
    for name, kind in _types(operation).items():
        try:
            if name == "pieces":
                arguments[name] = _chunks(
                    fields.get(name), msgspec.convert(fields.get("unfinished", []), set[str])
                )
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


def _chunks(value: object, unfinished: set[str]) -> list[HistoryChunk]:
    return [
        HistoryChunk(name, unique, offset, untagged(records), name in unfinished)
        for name, unique, offset, records in msgspec.convert(
            value, list[tuple[str, bool, int, list[tuple[str, Any]]]]
        )
    ]


@cache
def _types(operation: str) -> dict[str, Any]:
    return get_type_hints(OPERATIONS[operation].method)
