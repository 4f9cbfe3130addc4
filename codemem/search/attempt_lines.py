"""A failed attempt as one line of a card: what was tried, how it failed, and the agent's reason."""

import re

from codemem.model.episodes import Attempt, Episode
from codemem.search.card_text import clip, failure_text, places_text

_MAX_ATTEMPTS, _MAX_PLACES, _MAX_LINES = 3, 2, 3
_CODE_CHARS, _PLACE_CHARS, _REASON_CHARS = 200, 160, 320
_ONLY_A_COUNT = re.compile(r"\d+ failed|exit code \d+|\W{0,4}FAIL\w{0,3}\W{0,4}|")


def attempt_lines(episode: Episode) -> list[str]:
    lines = (_line(attempt, episode) for attempt in episode.attempts[-_MAX_ATTEMPTS:])
    return list(dict.fromkeys(filter(None, lines)))


def _line(attempt: Attempt, episode: Episode) -> str:
    """Empty if a reader could tell neither what the idea was nor what was wrong with it."""
    added, removed = ([line[1:] for line in attempt.tried if line[0] == sign] for sign in "+-")
    code = added or removed
    is_mute = _ONLY_A_COUNT.fullmatch(attempt.failure.error) and not attempt.failure.test
    if not code or (episode.fix and not attempt.reason and (is_mute or len(code) > _MAX_LINES)):
        return ""
    shown = clip(" ⏎ ".join([*code[:_MAX_LINES], *["…"][: len(code) > _MAX_LINES]]), _CODE_CHARS)
    anchors = [anchor for change in attempt.changes for anchor in change.anchors]
    line = (
        f"{'' if added else 'removing '}`{shown}` in {clip(places_text(anchors[:_MAX_PLACES]), _PLACE_CHARS)}"
    )
    line += f"; then {_consequence(attempt)}"
    if attempt.reason and attempt.reason not in episode.cause:
        line = f'{line.rstrip(".")}. Why: "{clip(attempt.reason, _REASON_CHARS)}"'
    return line


def _consequence(attempt: Attempt) -> str:
    failure = attempt.failure
    if _ONLY_A_COUNT.fullmatch(failure.error):
        return f"{clip(failure.test, _PLACE_CHARS) or 'the check'} failed"
    return failure_text(failure)
