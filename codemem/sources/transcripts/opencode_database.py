"""OpenCode's SQLite database, opened read-only, since OpenCode may be running."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from codemem.errors import InvalidInput
from codemem.sources.transcripts.fields import Fields, object_at


def listed(database: Path) -> list[tuple[str, str]]:
    """Each session's id and folder, oldest first."""
    with _reading(database) as connection:
        rows = connection.execute("SELECT id, directory FROM session ORDER BY time_created, id")
        return [(str(name), str(folder)) for name, folder in rows]


def exported(database: Path, name: str) -> bytes:
    """The session in the form of `opencode export`, with the fields that are read."""
    with _reading(database) as connection:
        query = "SELECT directory, parent_id, revert FROM session WHERE id = ?"
        if (session := connection.execute(query, [name]).fetchone()) is None:
            raise InvalidInput("no such session in OpenCode's database")
        parts: dict[str, list[Fields]] = defaultdict(list)
        query = "SELECT id, message_id, data FROM part WHERE session_id = ? ORDER BY id"
        for part, message, data in connection.execute(query, [name]):
            parts[message].append({**object_at(data), "id": part})
        query = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id"
        messages = [
            {"info": {**object_at(data), "id": message}, "parts": parts[message]}
            for message, data in connection.execute(query, [name])
        ]
    info = {"id": name, "directory": session[0], "parentID": session[1], "revert": object_at(session[2])}
    return json.dumps({"info": info, "messages": messages}, default=str).encode()


@contextmanager
def _reading(database: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(f"{database.absolute().as_uri()}?mode=ro", uri=True)) as connection:
            connection.execute("BEGIN")  # All queries see the same moment.
            yield connection
    # SQLite's message may quote damaged bytes, and a damaged length asks for more memory than there is.
    except (sqlite3.Error, UnicodeDecodeError, MemoryError) as error:
        cause = str(error) or "a value is too large"
        raise InvalidInput(f"OpenCode's database cannot be read: {cause}") from error
