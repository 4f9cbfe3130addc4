"""Hits to the items of a reply. Each gets as much room as its confidence earns, inside a hard budget."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NotRequired, TypedDict

from codemem.model.episodes import Freshness, Outcome
from codemem.search.cards import full_card, short_card, size_needed, size_of_words
from codemem.search.hits import Hit
from codemem.search.weights import CONFIDENT, WORTH_A_CARD

_FULL_CARDS = 3
_MIN_FULL_CHARS = 700
# Of the budget: the most for a card that is then whole, and for one whose diff must be cut anyway.
_CONFIDENT_SHARES, _LIKELY_SHARES = (2 / 3, 0.3), (0.22, 0.17)
_SMALL_BUDGET = 12_000  # Below this, a card's limit falls no further. The budget itself still holds.


class Location(TypedDict):
    path: str
    symbol: str


class Item(TypedDict):
    id: str
    content: str
    score: float
    confidence: NotRequired[float]
    created_at: str
    session_id: str
    outcome: Outcome
    locations: list[Location]
    freshness: Freshness
    signals: NotRequired[dict[str, float]]


def items_for(hits: Sequence[Hit], max_chars: int, explain: bool = False) -> list[Item]:
    """`hits` come best first."""
    rooms, left = _rooms(hits, max_chars), max_chars
    items: list[Item] = []
    for at, hit in enumerate(hits):
        card = full_card(hit, rooms.pop(at)) if at in rooms else short_card(hit)
        if len(card) > left - sum(rooms.values()):
            if items:
                continue
            card = card[: max(1, left - sum(rooms.values())) - 1] + "…"
        left -= len(card)
        items.append(item_for(hit, card, explain))
        items[-1]["confidence"] = round(hit.confidence, 3)
    return items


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


def _rooms(hits: Sequence[Hit], max_chars: int) -> dict[int, int]:
    """By position, for those that get a full card. The first is served first, and leaves some over."""
    earning = [at for at, hit in enumerate(hits) if hit.confidence >= WORTH_A_CARD or hit.reaches_min_score]
    chosen = earning[: max(1, min(_FULL_CARDS, max_chars // _MIN_FULL_CHARS))]
    left = max_chars if chosen[:1] == [0] else max_chars - min(_MIN_FULL_CHARS, max_chars // 2)
    rooms = {}
    for served, at in enumerate(chosen, 1):
        spare = left - min(_MIN_FULL_CHARS, left // len(chosen)) * (len(chosen) - served)
        rooms[at] = _room(hits[at], max(max_chars, _SMALL_BUDGET), spare, is_first=served == 1)
        left -= rooms[at]
    return {at: room for at, room in rooms.items() if room}


def _room(hit: Hit, budget: int, spare: int, is_first: bool) -> int:
    is_sure = hit.confidence >= CONFIDENT or hit.reaches_min_score
    whole, cut = (int(share * budget) for share in (_CONFIDENT_SHARES if is_sure else _LIKELY_SHARES))
    if is_first and is_sure and (size := size_needed(hit, with_tests=True)) <= min(cut, spare):
        return size
    if (size := size_needed(hit)) <= min(whole, spare):
        return size
    # Cut short, its words could end on a decision that was overruled.
    return min(spare, max(cut, size_of_words(hit) + _MIN_FULL_CHARS))
