"""Transcripts of each format, other files and repositories, all the way to their episodes."""

import gzip
import hashlib
import json
import random
import shutil
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import zstandard
from parser_inputs import texts_in

from codemem.checkout import Checkout
from codemem.distill.citations import citations
from codemem.distill.distiller import distill
from codemem.errors import InvalidInput
from codemem.model.fingerprints import LOST
from codemem.model.records import History, Record
from codemem.sources.cleaning import storable
from codemem.sources.files import Evidence, history_of, read_file
from codemem.sources.git import read_repository
from codemem.sources.transcripts import FORMATS, Format, format_of
from codemem.sources.transcripts.document import Document
from codemem.sources.transcripts.trail import Route, Trail
from fuzzing import SEPARATOR, Target
from tests import sessions
from tests.sources.transcripts import test_aider as aider
from tests.sources.transcripts import test_benchmark_agents as benchmark_agents
from tests.sources.transcripts import test_trail, wrong_then_right

_SESSION = Path("session")
_PERSON = b"Ada <ada@example.com> 1772445600 +0100"


def _distill(histories: Iterable[object]) -> None:
    for history in histories:
        if isinstance(history, History):
            for episode in distill(records := storable(history.records)):
                citations(episode, records[episode.start : episode.end])


def _read(path: Path) -> None:
    with suppress(InvalidInput):
        found = read_file(path)
        _distill([history_of([found], "")] if isinstance(found, Evidence) else found)


def any_file(data: bytes) -> None:
    _SESSION.write_bytes(data)
    _read(_SESSION)


def _transcripts() -> Iterator[str]:
    for write in (*sessions.WRITERS, *wrong_then_right.WRITERS):
        rows = write()
        yield from (json.dumps(rows), sessions.jsonl(rows))
    yield from map(json.dumps, benchmark_agents.RUNS.values())
    yield aider.OPENING + aider.reply(aider.block()) + aider.APPLIED + aider.quoted(aider.FAILED) + aider.UNDO
    yield from (
        aider.OPENING + text + aider.APPLIED for text in texts_in("sources/transcripts/test_aider.py")
    )


def _transcripts_in(wanted: Format) -> list[str]:
    return [text for text in _transcripts() if format_of(Document(_SESSION, text.encode())) is wanted]


def _files() -> Iterator[str | bytes]:
    yield from texts_in("sources/test_files.py", "sources/transcripts/test_unread.py", "parsing/logs/junit*")
    for text in (sessions.DIFF, sessions.FAILED, sessions.jsonl(sessions.openai())):
        yield from (text.encode("utf-16"), text.encode("utf-32"), f"é{text}".encode("cp1252"))
        yield from (gzip.compress(text.encode()), zstandard.compress(text.encode()))


def grown_file(data: bytes) -> None:
    """Reading on from an earlier end must give what a whole reading does."""
    _, route = _read_along(data[: len(data) * 2 // 3], None)
    (whole, _), (later, _) = _read_along(data, None), _read_along(data, route)
    given = [theirs if ours is LOST else ours for ours, theirs in zip(later, whole, strict=True)]
    assert repr(given) == repr(whole), "a reading that follows a route gives other records"


def _read_along(data: bytes, route: Route | None) -> tuple[list[Record], Route | None]:
    _SESSION.write_bytes(data)
    with suppress(InvalidInput):
        found = read_file(_SESSION)
        for history in () if isinstance(found, Evidence) else found:
            if isinstance(history.trail, Trail):
                if route:
                    history.trail.follow(route)
                return list(history.records), history.trail.route()
    return [], None


def _long_sessions() -> list[str]:
    writers = (test_trail.claude_rows, test_trail.codex_rows)
    return [sessions.jsonl(write(random.Random(seed))[:30]) for write in writers for seed in range(8)]


def opencode_database(data: bytes) -> None:
    database = Path("opencode.db")
    database.write_bytes(data)
    _read(database / "ses_1")


def _databases() -> Iterator[bytes]:
    (session,) = wrong_then_right.opencode()
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as database:
        database.executescript(
            "PRAGMA page_size = 512; CREATE TABLE session (id, directory, parent_id, revert, time_created);"
            "CREATE TABLE message (id, session_id, time_created, data);"
            "CREATE TABLE part (id, message_id, session_id, data);"
            "INSERT INTO session VALUES ('ses_1', '/shop', NULL, NULL, 1)"
        )
        for message in session["messages"]:
            name, info = message["info"]["id"], json.dumps(message["info"])
            database.execute("INSERT INTO message VALUES (?, 'ses_1', 1, ?)", [name, info])
            parts = [(part["id"], name, json.dumps(part)) for part in message["parts"]]
            database.executemany("INSERT INTO part VALUES (?, ?, 'ses_1', ?)", parts)
        yield database.serialize()


def repository(data: bytes) -> None:
    """Real git reads a commit and its revert. The objects are written here, as git would refuse odd ones."""
    name, before, after, commit, revert, tag = [*data.split(SEPARATOR.encode()), *[b""] * 5][:6]
    folder = Path("repository/.git")
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "refs").mkdir(parents=True)

    def stored(kind: bytes, body: bytes) -> bytes:
        whole = b"%s %d\0%s" % (kind, len(body), body)
        sha = hashlib.sha1(whole).hexdigest()
        path = folder / "objects" / sha[:2] / sha[2:]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(zlib.compress(whole))
        return sha.encode()

    shas: list[bytes] = []
    for content, rest in ((before, _commit(b"Begin")), (after, commit), (before, revert)):
        blob = bytes.fromhex(stored(b"blob", content).decode())
        tree = stored(b"tree", b"100644 %s\0%s" % (name, blob))
        parent = b"parent %s\n" % shas[-1] if shas else b""
        shas.append(stored(b"commit", b"tree %s\n%s%s" % (tree, parent, rest.replace(b"SHA", parent[7:-1]))))
    (folder / "HEAD").write_text("ref: refs/heads/main\n")
    (folder / "packed-refs").write_bytes(b"%s refs/heads/main\n%s refs/tags/%s\n" % (shas[-1], shas[0], tag))
    with suppress(InvalidInput):
        commits = read_repository(folder.parent, "shop")
        _distill(commits.newest_first(commits.newest()))
    with suppress(InvalidInput):
        _ = (checkout := Checkout.open(folder.parent)) and checkout.version


def _commit(message: bytes, more: bytes = b"") -> bytes:
    return b"author %s\ncommitter %s\n%s\n%s\n" % (_PERSON, _PERSON, more, message)


def _repositories() -> Iterator[bytes]:
    source = sessions.SOURCE.encode()
    for name, more in ((b"pricing.py", b""), ('caf\u00e9 "a".py'.encode(), b"encoding latin-1\n")):
        for undoing in (b'Revert "Fix totals"\n\nThis reverts commit SHA.', b"Add the cent again"):
            commits = _commit(b"Fix totals\n\nA cent was added.\n\nFixes #1", more), _commit(undoing)
            yield SEPARATOR.encode().join([name, source, source.replace(b" + 1", b""), *commits, b"v1.2.0"])


_NAMES = {each.__name__.rpartition(".")[2]: each for each in FORMATS}  # type: ignore[attr-defined]
TARGETS = {
    **{
        name: Target(any_file, partial(_transcripts_in, each), name != "aider")
        for name, each in _NAMES.items()
    },
    "opencode_database": Target(opencode_database, _databases),
    "grown_files": Target(grown_file, _long_sessions, is_json=True),
    "files": Target(any_file, _files),
    "git": Target(repository, _repositories),
}
