"""The messages of an Add, read leniently: the leaderboard never retries a request that was refused."""

import json
import math
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from codemem.errors import InvalidInput
from codemem.model.episodes import Version
from codemem.model.records import LAST_MILLISECOND, Message
from codemem.parsing.versions import repo_name

_MAX_NAME_CHARS = 300
_SECONDS_BELOW = 1e11  # As milliseconds, a smaller number would be before 1974.


def read_messages(messages: object) -> list[Message]:
    if not isinstance(messages, Sequence) or isinstance(messages, str | bytes):
        raise InvalidInput("messages must be a list")
    for index, message in enumerate(messages):
        if not isinstance(message, Mapping):
            raise InvalidInput(f"messages[{index}] must be an object with a role and content")
    return [
        Message(
            str(message.get("role") or ""),
            text_in(message.get("content")),
            read_time(message.get("timestamp")),
        )
        for message in messages
    ]


def read_version(repo: object) -> Version:
    """From an object with any of `name`, `commit`, `branch` and `release`, or from a name alone."""
    fields = {"name": repo} if repo is None or isinstance(repo, str) else repo
    if not isinstance(fields, Mapping):
        raise InvalidInput("repo must be an object with any of name, commit, branch and release")
    values = []
    for name in ("name", "commit", "branch", "release"):
        if not isinstance(value := fields.get(name), str | int | float | None):
            raise InvalidInput(f"repo.{name} must be a string")
        values.append("" if value is None else str(value).strip()[:_MAX_NAME_CHARS])
    return Version(repo_name(values[0]), values[1].lower(), *values[2:])


def read_metadata(metadata: object) -> dict[str, str] | None:
    """A value that is no string is kept as its JSON, and a null as nothing."""
    if metadata is not None and not isinstance(metadata, Mapping):
        raise InvalidInput("metadata must be an object whose values are strings")
    pairs = (metadata or {}).items()
    return {
        str(key): value if isinstance(value, str) else _json(value)
        for key, value in pairs
        if value is not None
    } or None


def text_in(content: object) -> str:
    """The text of a string or of a list of parts. Images are left out; what is unknown is kept as JSON."""
    match content:
        case None | {"type": "image" | "image_url" | "input_image"}:
            return ""
        case str(text) | {"text": str(text)}:
            return text
        case {"type": "thinking", "thinking": str(text)}:
            return f"[thinking] {text}"
        case {"type": "tool_use", "name": str(name), "input": arguments}:
            return f"[tool_use {name}] {_json(arguments)}"
        case {"type": "tool_result", "content": output}:
            return f"[tool_result] {text_in(output)}"
        case [*parts]:
            return "\n".join(filter(None, map(text_in, parts)))
        case _:
            return _json(content)


def read_time(stamp: object) -> int | None:
    """Unix milliseconds from those, from seconds or from ISO 8601; None from anything else."""
    if isinstance(stamp, bool) or not isinstance(stamp, int | float | str):
        return None
    try:
        number = float(stamp)
    except (ValueError, OverflowError):
        try:
            moment = datetime.fromisoformat(str(stamp))
            number = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        except (ValueError, OverflowError):
            return None
    milliseconds = number * 1000 if number < _SECONDS_BELOW else number
    return (
        round(milliseconds) if math.isfinite(milliseconds) and 0 < milliseconds < LAST_MILLISECOND else None
    )


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)
