"""An episode's own records as text, without the lines of forgotten work that it may have read."""

import re
from collections.abc import Callable, Iterator

from codemem.index.catalog import Catalog
from codemem.model.episodes import Episode, StoredEpisode
from codemem.model.fingerprints import hashed_line
from codemem.model.records import Message, Prompt, Prose, Record, ToolCall, text_of
from codemem.search.hits import Passage
from codemem.sources.blocks import agent_blocks

_MARGIN = re.compile(r"^(?:\s{0,9}\d{1,9}[→\t:|]|[-+])")  # A line's number, or its sign in a diff.
_OPENING_CHARS = 200
_FENCED = re.compile(r"^```.*?(?:^```|\Z)", re.DOTALL | re.MULTILINE)


def texts_of(kept: StoredEpisode, catalog: Catalog) -> list[str]:
    records = catalog.records(kept.source, kept.episode.start, kept.episode.end)
    return list(map(_remembered(kept, catalog), map(text_of, records)))


def speech_of(kept: StoredEpisode, catalog: Catalog) -> list[Passage]:
    """The request, what the person and the agent said, and the commands. No tool's output."""
    episode, remembered = kept.episode, _remembered(kept, catalog)
    speech = [Passage("commit" if episode.is_commit else "request", episode.task)]
    if not episode.is_commit:
        records = catalog.records(kept.source, episode.start, episode.end)
        speech += [passage for record in records for passage in _spoken(record, episode)]
    return speech if remembered is str else [Passage(each.by, remembered(each.text)) for each in speech]


def _spoken(record: Record, episode: Episode) -> Iterator[Passage]:
    match record:
        case Message(role="assistant"):
            for block in agent_blocks(record.text):
                yield from _spoken(block, episode)
        case Prose():
            yield Passage("agent", _FENCED.sub("", record.text))
        case ToolCall(arguments={"command": str(command)} | {"cmd": str(command)}):
            yield Passage("command", command)
        # A harness and its tools speak as the user too. The episode has only what a person typed.
        case Message() | Prompt() if (opening := record.text.strip()[:_OPENING_CHARS]) in episode.prose:
            yield Passage("person", record.text if opening else "")


def _remembered(kept: StoredEpisode, catalog: Catalog) -> Callable[[str], str]:
    if not (gone := {line for tombstone in catalog.tombstones(kept.source) for line in tombstone.lines}):
        return str
    episode = kept.episode
    paths = {anchor.path for anchor in (*episode.locations, *(link.anchor for link in episode.related))}

    def stays(line: str) -> bool:
        return gone.isdisjoint(hashed_line(path, _MARGIN.sub("", line)) for path in paths)

    return lambda text: "\n".join(filter(stays, text.split("\n")))
