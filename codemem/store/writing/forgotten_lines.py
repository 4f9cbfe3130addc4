"""Lines that forgotten work wrote are still in the file when the next task edits it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from codemem.model.episodes import Episode, FileChange, Hunk
from codemem.model.fingerprints import hashed_line
from codemem.model.records import Record, ToolCall, ToolResult, text_of

_BLANKED = "[FORGOTTEN]"


def blanked_in_files(records: Sequence[Record], lines: Collection[int]) -> list[Record]:
    """Some formats attach the whole file to each edit. A line that the edit itself names stays."""
    calls = {record.id: record for record in records if isinstance(record, ToolCall)}

    def blanked(record: Record) -> Record:
        if not (isinstance(record, ToolResult) and record.original and record.id in calls):
            return record
        named = text_of(calls[record.id])
        paths = [
            value
            for value in calls[record.id].arguments.values()
            if isinstance(value, str) and "\n" not in value
        ]
        file = "\n".join(
            _BLANKED
            if any(hashed_line(path, line) in lines for path in paths) and line.strip() not in named
            else line
            for line in record.original.split("\n")
        )
        return record if file == record.original else replace(record, original=file)

    return list(map(blanked, records))


def without_lines(episode: Episode, lines: Collection[int]) -> Episode:
    """Its diffs, with none of the lines as context."""
    attempts = (replace(each, changes=_trimmed(each.changes, lines)) for each in episode.attempts)
    return replace(episode, fix=_trimmed(episode.fix, lines), attempts=tuple(attempts))


def _is_forgotten(path: str, text: str, lines: Collection[int]) -> bool:
    return text == _BLANKED or hashed_line(path, text) in lines


def _trimmed(changes: Sequence[FileChange], lines: Collection[int]) -> tuple[FileChange, ...]:
    trimmed = []
    for change in changes:
        hunks = tuple(piece for hunk in change.hunks for piece in _pieces(change.path, hunk, lines))
        trimmed.append(change if hunks == change.hunks else replace(change, hunks=hunks, exact=False))
    return tuple(trimmed)


def _pieces(path: str, hunk: Hunk, lines: Collection[int]) -> Iterator[Hunk]:
    """The hunk, cut wherever one of the lines is its context."""
    heading = "" if _is_forgotten(path, hunk.heading, lines) else hunk.heading
    old, new = hunk.old_start, hunk.new_start
    for is_cut, run in groupby(
        hunk.lines, lambda line: line[:1] == " " and _is_forgotten(path, line[1:], lines)
    ):
        piece = tuple(run)
        if piece == hunk.lines or (not is_cut and any(line[:1] in "+-" for line in piece)):
            yield replace(hunk, old_start=old, new_start=new, lines=piece, heading=heading)
        old += sum(line[:1] in " -" for line in piece)
        new += sum(line[:1] in " +" for line in piece)
