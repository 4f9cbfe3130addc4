"""Hits to the items of a reply, inside a hard budget."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NotRequired, TypedDict

from codemem.model.episodes import Freshness, Outcome
from codemem.search.cards import full_card, short_card, size_needed, size_of_words
from codemem.search.hits import Hit

_FULL_CARDS = 3
_SMALL_FULL_CARDS = 6  # If all are small enough.
_FULL_SHARE = 2 / 3  # Of the budget, when other results follow.
_MIN_FULL_CHARS = 700
_CLEAR_LEAD = 1.25


class Location(TypedDict):
    path: str
    symbol: str


class Item(TypedDict):
    id: str
    content: str
    score: float
    created_at: str
    session_id: str
    outcome: Outcome
    locations: list[Location]
    freshness: Freshness
    signals: NotRequired[dict[str, float]]


def items_for(hits: Sequence[Hit], max_chars: int, explain: bool = False) -> list[Item]:
    """`hits` come best first."""
    full = hits[: max(1, min(_FULL_CARDS, max_chars // _MIN_FULL_CHARS))]
    cards = [full_card(hit, room) for hit, room in zip(full, _rooms(full, max_chars), strict=True)]
    left = max_chars - sum(map(len, cards))
    for hit in hits[len(full) :]:
        # A fix that the asker's code lacks is worth its diff wherever it ranks.
        spare = left if hit.standing.is_missing else left - int(max_chars * (1 - _FULL_SHARE))
        is_full = (len(cards) < _SMALL_FULL_CARDS or hit.standing.is_missing) and (
            size := size_needed(hit)
        ) <= spare
        card = full_card(hit, size) if is_full else short_card(hit)
        if (left := left - len(card)) < 0:
            break
        cards.append(card)
    return [item_for(hit, card, explain) for hit, card in zip(hits, cards, strict=False)]


def item_for(hit: Hit, card: str, explain: bool = False) -> Item:
    kept = hit.kept
    item = Item(
        id=kept.id,
        content=card,
        score=round(hit.score, 4),
        created_at=datetime.fromtimestamp(kept.time // 1000, UTC).isoformat().replace("+00:00", "Z"),
        session_id=kept.session_id,
        outcome=kept.episode.verdict.outcome,
        locations=[Location(path=anchor.path, symbol=anchor.symbol) for anchor in kept.episode.locations],
        freshness=hit.standing.freshness,
    )
    if explain:
        item["signals"] = {
            name: round(share, 4) for name, share in sorted(hit.shares.items(), key=lambda pair: -pair[1])
        }
    return item


def _rooms(hits: Sequence[Hit], max_chars: int) -> list[int]:
    """Equal parts, with what a small card leaves going to the larger. A clear winner is served first."""
    needs = [size_needed(hit) for hit in hits]
    if not needs:
        return []
    pool = int(max_chars * _FULL_SHARE) if len(hits) == _FULL_CARDS else max_chars
    if sum(needs) <= pool:
        return [needs[0] + pool - sum(needs), *needs[1:]]  # The best one may show its tests.
    floor = _MIN_FULL_CHARS * (len(hits) - 1)
    if len(hits) > 1 and hits[0].score >= _CLEAR_LEAD * hits[1].score and needs[0] <= max_chars - floor:
        return [needs[0], *_shared(needs[1:], max(floor, pool - needs[0]))]
    rooms = _shared(needs, max(pool, min(max_chars, _MIN_FULL_CHARS * len(hits))))
    if len(hits) > 1 and hits[0].kept.episode.decisions:  # Cut short, it would end on an overruled one.
        first = min(needs[0], size_of_words(hits[0]) + _MIN_FULL_CHARS, max_chars - floor)
        if first > rooms[0]:
            return [first, *_shared(needs[1:], max(floor, pool - first))]
    return rooms


def _shared(needs: Sequence[int], pool: int) -> list[int]:
    rooms = [0] * len(needs)
    for served, index in enumerate(sorted(range(len(needs)), key=needs.__getitem__)):
        rooms[index] = min(needs[index], pool // (len(needs) - served))
        pool -= rooms[index]
    return rooms
