"""Which new episode holds an old one's work, and so takes its id, and with the id its votes."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from codemem.model.entries import Alias, EpisodeRow, episode_id
from codemem.model.episodes import Episode
from codemem.model.fingerprints import fingerprint_of, is_said
from codemem.model.records import Record, ToolResult, text_of, time_of
from codemem.store.writing.sources import SourceDraft


class _Heir(NamedTuple):
    """The episode of `source` that starts at `start`, and a position in it."""

    source: str
    start: int
    at: int


class _Claim(NamedTuple):
    """They sort so that the first is the id to go by."""

    was_alias: bool
    is_from_elsewhere: bool
    at: int
    id: str
    received: int


class Succession:
    def __init__(self, drafts: Sequence[SourceDraft], episodes: Mapping[str, list[Episode]]) -> None:
        self._drafts, self._episodes = {draft.key: draft for draft in drafts}, episodes
        self._claims: dict[tuple[str, int], list[_Claim]] = defaultdict(list)
        self._weights: dict[tuple[str, int], dict[object, int]] = {}
        self._ids: set[str] = set()
        self.retired: list[str] = []
        for draft in drafts:
            for row in draft.rows:
                self._pass_on(draft, row)

    def rows(self, draft: SourceDraft, user_id: str, is_taken: Callable[[str], bool]) -> Iterator[EpisodeRow]:
        """Without vectors."""
        for episode in self._episodes[draft.key]:
            claims = sorted(self._claims[draft.key, episode.start])
            salts = (() if number == 0 else (str(number),) for number in count())
            fresh = (episode_id(user_id, draft.key, episode.start, *salt) for salt in salts)
            name = (
                claims[0].id if claims else next(x for x in fresh if x not in self._ids and not is_taken(x))
            )
            aliases = sorted((Alias(claim.id, claim.at) for claim in claims[1:]), key=lambda alias: alias.id)
            received = min([draft.received[episode.start], *(claim.received for claim in claims)])
            yield EpisodeRow(name, episode, received=received, aliases=tuple(aliases))

    def _pass_on(self, draft: SourceDraft, row: EpisodeRow) -> None:
        old = row.episode
        span = range(old.start, min(old.end, len(draft.before if draft.has_moved else draft.records)))
        if draft.has_moved:
            heir = self._most_alike(draft, [draft.before[at] for at in span])
        else:  # The work is where its edits are.
            places = (at for at in (*old.edits_at, *span) if at in span and is_said(draft.records[at]))
            heir = next(filter(None, (self._holder(draft, at) for at in places)), None)
        for name, at in ((row.id, None), *((alias.id, alias.at) for alias in row.aliases)):
            own = (at in span and not draft.has_moved and self._holder(draft, at or 0)) or heir
            if own is None:
                self.retired.append(name)
            elif name not in self._ids:
                claim = _Claim(at is not None, own.source != draft.key, own.at, name, row.received)
                self._claims[own.source, own.start].append(claim)
            self._ids.add(name)

    def _holder(self, draft: SourceDraft, at: int) -> _Heir | None:
        """The episode with that record: in this source, or else in one that shares the record."""
        for key, position in self._places_like(draft, at):
            for episode in self._episodes[key]:
                if episode.start <= position < episode.end:
                    return _Heir(key, episode.start, position)
        return None

    def _places_like(self, draft: SourceDraft, at: int) -> Iterator[tuple[str, int]]:
        yield draft.key, at
        yield (place := draft.place_of(at))
        for other in self._drafts.values():
            yield from ((other.key, own) for own, origin in other.copies.items() if origin == place)

    def _most_alike(self, draft: SourceDraft, records: Sequence[Record]) -> _Heir | None:
        """After a rewrite: the episode that has the same opening, or else most of the same text."""
        weights = _weights(records)
        best, heir = sum(weight for name, weight in weights.items() if isinstance(name, int)) / 2, None
        for key in (draft.key, *sorted(draft.kin & self._drafts.keys())):
            other = self._drafts[key]
            for episode in self._episodes[key]:
                if (key, episode.start) not in self._weights:
                    self._weights[key, episode.start] = _weights(other.records[episode.start : episode.end])
                held = self._weights[key, episode.start]
                if (shared := sum(weight for name, weight in weights.items() if name in held)) > best:
                    edits = (at for at in episode.edits_at if at < episode.end)
                    best, heir = shared, _Heir(key, episode.start, next(edits, episode.start))
        return heir


def _weights(records: Sequence[Record]) -> dict[object, int]:
    """Each record weighs its length. An opening with a time weighs as much as all. Results are too alike."""
    said = [record for record in records if is_said(record) and not isinstance(record, ToolResult)]
    weights: dict[object, int] = {fingerprint_of(record): len(text_of(record)) + 1 for record in said}
    if said and time_of(said[0]):
        weights[fingerprint_of(said[0]), time_of(said[0])] = sum(weights.values())
    return weights
