"""What the query matched in an episode, where its card would otherwise leave that out."""

from collections.abc import Iterator

from codemem.search.card_text import clip
from codemem.search.hits import Hit
from codemem.search.passages import held_by, share_in

_LABELS = {
    "request": "Also asked",
    "commit": "Message",
    "person": "Person said earlier",
    "agent": "Agent said earlier",
    "command": "Ran",
}
_MIN_SHARE, _MIN_NEW_SHARE = 0.25, 0.15  # Of the query.
_PASSAGE_CHARS = 420


def passage_lines(hit: Hit, shown: str) -> Iterator[tuple[str, str]]:
    """One line at most. `shown` is what the card says without it."""
    if hit.quote and " ".join(hit.quote.needle.lower().split()) not in shown.lower():
        yield "Seen", clip(hit.quote.excerpt, _PASSAGE_CHARS)
        return
    said = held_by(shown, hit.terms)
    lacking = {term: share for term, share in hit.terms.items() if term not in said}
    telling = (each for each in hit.passages if share_in(each.text, hit.terms) >= _MIN_SHARE)
    best = max(telling, key=lambda each: share_in(each.text, lacking), default=None)
    if best and share_in(best.text, lacking) >= _MIN_NEW_SHARE:
        text = clip(best.text, _PASSAGE_CHARS)
        yield _LABELS[best.by], f"`{text}`" if best.by == "command" else f'"{text}"'
