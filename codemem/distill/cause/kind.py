"""What the model that tells a fix from a change sees of an episode."""

import math
from collections import Counter

from codemem.distill.cause.wording import tokens_of
from codemem.distill.linear_model import Features, bag_of
from codemem.model.episodes import Episode
from codemem.parsing.paths import role
from codemem.parsing.words import terms, words

_SCANNED_FILES, _TITLE_WORDS, _OPENING_CHARS, _REQUEST_CHARS = 40, 25, 400, 3_000
_TERSE_CHARS = 200
_FAMILIES = {
    "fix": "fix fixes fixed fixing",
    "bug": "bug bugs cause",
    "fault": "error errors fail fails failed failing failure crash crashes broke broken wrong"
    " incorrect incorrectly",
    "new": "add adds added adding implement implemented new support refactor refactoring rename",
}
"""Words that are counted together, since a few hundred labels cannot weigh each by itself."""


def kind_features(episode: Episode, subject: str, explained: float, explained_first: float) -> Features:
    """`subject` is the last commit's. Then come the best chances of a cause: ever, and before any edit."""
    request = episode.task[:_REQUEST_CHARS]
    first_line = request.partition("\n")[0]
    title = tokens_of(first_line)[:_TITLE_WORDS]
    texts = {"title": first_line, "request": request, "prose": episode.prose, "answer": episode.answer}
    counts = {place: Counter(words(text.lower())) for place, text in texts.items()}
    origin = "commit" if episode.is_commit else "session"
    return {
        origin: 1.0,
        f"explained in a {origin}": 1.5 * explained,
        f"explained first in a {origin}": 1.5 * explained_first,
        "symptom": 0.4 * bool(episode.symptom),
        **_shape(episode),
        **(_request_alone(title) if len(episode.prose) < _TERSE_CHARS and not episode.is_commit else {}),
        **bag_of("title", title, 1.0),
        **bag_of("opens", ["^", *title[:2]], 0.8),
        **bag_of("commit", (title if episode.is_commit else tokens_of(subject))[:1], 0.8),
        **{f"asks:{term}": 0.3 for term in terms(f"{request[:_OPENING_CHARS]} {subject}")},
        **_frequencies(counts["prose"] + counts["request"]),
        **{
            f"{family} in {place}": 0.7 * math.log1p(sum(count.get(word, 0) for word in members.split()))
            for family, members in _FAMILIES.items()
            for place, count in counts.items()
        },
    }


def _request_alone(title: list[str]) -> Features:
    """An agent that says next to nothing explains no fix either, so the request's wording has to tell."""
    endings = [word[-2:] if word.isascii() else word[-1:] for word in title]
    return {
        "terse": 1.0,
        **bag_of("terse title", title, 2.5),
        **bag_of("terse opens", ["^", *title[:1]], 1.5),
        **bag_of("terse endings", ["^", *endings], 1.5),
    }


def _frequencies(counts: Counter[str]) -> Features:
    damped = {word: math.log1p(count) for word, count in counts.items() if word.isalpha()}
    length = math.hypot(*damped.values())
    return {f"says:{word}": 3 * value / length for word, value in damped.items()}


def _shape(episode: Episode) -> Features:
    """A commit is judged by its message alone."""
    if episode.is_commit or not episode.fix:
        return {}
    source = [change for change in episode.fix[:_SCANNED_FILES] if role(change.path) == "source"]
    return {
        "has a diff": 0.5,
        "lines added": math.log1p(sum(len(hunk.added) for change in source for hunk in change.hunks)) / 3,
        "adds a file": 0.5 * any(change.status == "added" for change in source),
        "changes no source": 0.5 * (not source),
    }
