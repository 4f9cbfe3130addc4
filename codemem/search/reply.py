"""Hits to the items of a reply. Each gets as much room as its confidence earns, inside a hard budget."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NotRequired, TypedDict

from codemem.model.episodes import Freshness, Outcome
from codemem.search.card_text import iso_time
from codemem.search.cards import full_card, short_card, size_of_diff, size_of_words
from codemem.search.hits import Hit
from codemem.search.weights import WORTH_A_CARD

_FULL_CARDS, _LISTED = 3, 5
_MIN_FULL_CHARS = 700
# These suit the default budget, and grow with a larger one.
_BUDGET = 12_000
_CHARS_IF_CERTAIN = 50_000  # A card is worth its confidence times this.
_WHOLE_CHARS, _CUT_CHARS = 8_000, 3_000  # A diff that must be cut does not apply, so it may as well be short.
_DOUBTFUL_CARD_CHARS = 3_250
_DOUBTFUL_CHARS = 5_100  # No doubtful card takes a reply past this.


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
    # What a card gains from knowledge must not cost it its diff.
    rooms = _rooms([hit if hit.is_answer else replace(hit, lessons=()) for hit in hits], max_chars)
    for at in (at for at in rooms if not hits[at].is_answer):
        gained = sum(len(f"{label}: {text}\n") for label, text in hits[at].lessons)
        rooms[at] += min(gained, max_chars - sum(rooms.values()))
    left = max_chars
    items: list[Item] = []
    for at, hit in enumerate(hits):
        if at not in rooms and not hit.reaches_min_score and at >= _LISTED:
            continue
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
        created_at=iso_time(kept.time),
        session_id=kept.session_id,
        outcome="unverified" if hit.is_answer else kept.episode.verdict.outcome,
        locations=[
            Location(path=at.path, symbol=at.symbol) for at in kept.episode.locations if not hit.is_answer
        ],
        freshness=hit.standing.freshness,
    )
    if explain:
        item["signals"] = {
            name: round(share, 4) for name, share in sorted(hit.shares.items(), key=lambda pair: -pair[1])
        }
    return item


def _rooms(hits: Sequence[Hit], max_chars: int) -> dict[int, int]:
    """By position, for those that get a full card. The first is served first, and leaves some over."""
    earned = _earned(hits, max(1.0, max_chars / _BUDGET), max_chars // _MIN_FULL_CHARS)
    left = max_chars if 0 in earned else max_chars - min(_MIN_FULL_CHARS, max_chars // 2)
    rooms = {}
    for served, (at, room) in enumerate(earned.items(), 1):
        rooms[at] = min(room, left - min(_MIN_FULL_CHARS, left // len(earned)) * (len(earned) - served))
        left -= rooms[at]
    return {at: room for at, room in rooms.items() if room}


def _earned(hits: Sequence[Hit], scale: float, most: int) -> dict[int, int]:
    earned: dict[int, int] = {}
    for at, hit in enumerate(hits):
        # A fix that the asker's code lacks is worth its diff wherever it ranks.
        if (at >= _FULL_CARDS and not hit.standing.is_missing) or len(earned) >= max(1, most):
            continue
        room = _room_worth(hit, scale, is_first=not at)
        is_too_long = room + sum(earned.values()) > scale * _DOUBTFUL_CHARS
        if room and not (earned and hit.is_doubtful and is_too_long):
            earned[at] = room
    return earned


def _room_worth(hit: Hit, scale: float, is_first: bool) -> int:
    """The room that its card is worth; or 0, if a line will do."""
    if hit.is_doubtful and hit.worth < WORTH_A_CARD and not hit.standing.is_missing:
        return 0
    earned = min(max(hit.worth, WORTH_A_CARD) * _CHARS_IF_CERTAIN, _DOUBTFUL_CARD_CHARS)
    whole = earned if hit.is_doubtful else _WHOLE_CHARS
    cut, words = int(scale * min(whole, _CUT_CHARS)), size_of_words(hit)
    if is_first and not hit.is_doubtful and (size := words + size_of_diff(hit, with_tests=True)) <= cut:
        return size
    if (size := words + size_of_diff(hit)) <= scale * whole:
        return size
    # Its words are not cut, or they could end on a decision that was overruled.
    return max(cut, words + _MIN_FULL_CHARS) if is_first or not hit.is_doubtful else 0
