"""The small parts of an episode that filters and `knowledge` read, each in a table of its own."""

import re
from dataclasses import replace

import msgspec

from codemem.index.database import Database
from codemem.model.digests import digest
from codemem.model.episodes import Episode
from codemem.model.lessons import NoteTerms
from codemem.parsing.paths import role
from codemem.parsing.words import folded

FACET_TABLES = ("places", "facets", "metadata", "hashes", "advice", "commands", "pitfalls")
# Format 1 marked neither notes nor the orders to Claude Code's subagents, but their sessions' names tell.
_NOTE = re.compile(r"note-[0-9a-f]{16}")
_SUBAGENT = re.compile(r"[0-9a-f-]{36}-agent-")


def put_facets(database: Database, number: int, episode: Episode, time: int, session_id: str) -> None:
    if episode.note is None and _NOTE.fullmatch(session_id):
        episode = replace(episode, note=NoteTerms())
    if _SUBAGENT.match(session_id):
        episode = replace(episode, instructions=())
    repo = episode.version.repo.lower().strip(".")  # A remote may be a local path.
    tables: dict[str, list[tuple[object, ...]]] = {
        "places": [(time, *place) for place in _places(episode)],
        "facets": [_facets(episode, time)],
        "metadata": list(episode.metadata),
        "hashes": [(name,) for name in {*episode.commits, episode.reverted_by} if name],
        "advice": _advice(episode, time),
        "commands": [
            (c.time or time, repo, c.purpose, c.text, c.form, c.folder, c.is_gone) for c in episode.commands
        ],
        "pitfalls": [(each.time or time, repo, msgspec.json.encode(each)) for each in episode.pitfalls],
    }
    for table, rows in tables.items():
        database.rows(f"delete from {table} where number = ?", number)
        if rows:
            marks = ", ?" * len(rows[0])
            database.run_each(f"insert into {table} values (?{marks})", [(number, *row) for row in rows])


def kind_of(episode: Episode, session_id: str = "") -> str:
    is_note = episode.note is not None or _NOTE.fullmatch(session_id)
    return "commit" if episode.is_commit else "note" if is_note else "session"


def _facets(episode: Episode, time: int) -> tuple[object, ...]:
    return (
        *(
            time,
            bool(episode.time),
            kind_of(episode),
            episode.kind if episode.fix else "",
            episode.verdict.outcome,
        ),
        *(folded(episode.agent), folded(episode.author)),
        episode.version.release if episode.is_commit else "",
        episode.symptom.test if episode.symptom and episode.kind == "fix" else "",
    )


def _advice(episode: Episode, time: int) -> list[tuple[object, ...]]:
    who = episode.author, episode.agent
    if episode.note is not None:
        return [
            (0, episode.task, time, *who, episode.note.is_rule, True, "", msgspec.json.encode(episode.note))
        ]
    if not episode.instructions:
        return []
    told, task = episode.task if episode.is_advice else "", digest(episode.task)
    return [
        (each.at, each.words, each.time or time, *who, each.is_standing, each.words == told, task, None)
        for each in episode.instructions
        if each.is_standing or each.is_reply or each.words == told  # A task that is set twice is no rule.
    ]


def _places(episode: Episode) -> list[tuple[str, str, str, bool, bool]]:
    """Path, symbol, former path, whether it failed and whether it went, for all that was changed or tried."""
    failed = episode.verdict.outcome == "failed"
    changes = [(change, failed) for change in episode.fix]
    changes += [(change, True) for attempt in episode.attempts for change in attempt.changes]
    places = (
        (
            *(anchor.path, anchor.symbol),
            change.old_path if change.status == "renamed" else "",
            *(wrong, change.status == "deleted"),
        )
        for change, wrong in changes
        if role(change.path) != "generated"
        for anchor in change.anchors
    )
    return list(dict.fromkeys(places))
