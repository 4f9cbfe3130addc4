"""The few cards that are worth an agent's attention though it did not ask."""

from collections.abc import Sequence
from dataclasses import replace

from codemem.agents.framing import framed
from codemem.agents.hook.sessions import Session, Sessions
from codemem.checkout import Checkout
from codemem.local.project import Project, open_memory
from codemem.search.reply import Item
from codemem.search.weights import WORTH_INTERRUPTING
from codemem.settings import Settings

MAX_CARDS = 3
_SERVER_SECONDS = 3.0
_FRAME_BYTES = 500
_LOOKED_AT = 15
_SEARCHES = 4
_REASONS_FOR_SILENCE = ("misleading", "gone", "chore")


def recall(query: str, checkout: Checkout, session: Session, sessions: Sessions, max_bytes: int) -> str:
    with Project(open_memory(timeout=_SERVER_SECONDS, retries=0), checkout.user_id, checkout) as project:
        if not (cards := cards_for(query, project, session, max_bytes)):
            return ""
    ids = [card["id"] for card in cards]
    before = sessions.update(session, lambda now: replace(now, shown=tuple({*now.shown, *ids})))
    # A parallel hook of this session may have shown some of them meanwhile.
    return framed(card for card in cards if card["id"] not in before.shown)


def cards_for(query: str, project: Project, session: Session, max_bytes: int) -> list[Item]:
    """Nothing that the session has been shown or has done itself, and no more than fits once framed."""
    settings = Settings.from_env()
    without, max_chars = set(session.shown), min(settings.max_chars, max_bytes - _FRAME_BYTES)
    for _ in range(_SEARCHES):
        items: list[Item] = project.memory.search(
            query=query,
            user_id=project.user_id,
            checkout=project.checkout,
            top_k=_LOOKED_AT,
            max_chars=max_chars,
            explain=True,
            without=without,
        )["data"]
        cards = items[:MAX_CARDS]
        # The session's own work would take the place, and the confidence, of what it does not know.
        if own := [item["id"] for item in items if session.owns(item["session_id"])]:
            without.update(own)
        elif not (cards and _is_worth_saying(cards[0])):
            return []
        elif (size := _bytes(cards)) > max_bytes:
            max_chars = sum(len(card["content"]) for card in cards) * (max_bytes - _FRAME_BYTES) // size
        else:
            return cards
    return []


def _is_worth_saying(card: Item) -> bool:
    return card["confidence"] >= WORTH_INTERRUPTING and card["signals"].keys().isdisjoint(
        _REASONS_FOR_SILENCE
    )


def _bytes(cards: Sequence[Item]) -> int:
    return len(framed(cards).encode(errors="replace"))
