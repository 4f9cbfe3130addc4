"""What the last model sees of a passage: how it stands to the finished work, and to the other passages."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from codemem.distill.cause.passages import leans_back
from codemem.distill.linear_model import Features
from codemem.model.episodes import Episode, FileChange
from codemem.parsing.words import is_identifier, terms, terms_of, words

_SCANNED_FILES, _SCANNED_HUNKS, _SCANNED_LINES, _SCANNED_CHARS = 8, 6, 40, 3_000
_NEXT_TO = 3  # Records between a diagnosis and the edit that follows from it.
_TRIED_WITHIN = 12  # Records between a diagnosis and the setback that it led to.
_SENTENCE_CHARS = 150
_STATES_A_CAUSE, _SAID_AGAIN = 0.5, 0.45
_HEDGES = frozenset(("likely", "probably", "might", "maybe", "perhaps", "possibly", "suspect"))


@dataclass(frozen=True, slots=True)
class Diagnosis:
    quote: str
    origin: str
    at: int
    chance: float
    """That its best sentence states a cause, by the wording alone."""
    weight: float
    """The same chances, summed over its sentences."""
    terms: frozenset[str]
    code_share: float
    core: str = ""
    """Its best sentence, if that can be read by itself."""


def choice_features(kept: Sequence[Diagnosis], episode: Episode) -> Iterator[Features]:
    """`kept` has the likeliest first."""
    if not kept:
        return
    # Commits were labelled by their messages alone, and a body would be an echo of itself.
    names = set() if episode.is_commit else _names(episode.fix)
    asked = set(terms((episode.title if episode.is_commit else episode.task)[:_SCANNED_CHARS]))
    for each in kept:
        shared = len(each.terms & asked) * (each.origin not in ("plan", "report"))
        yield {
            each.origin: 1.0,
            "chance": _logit(each.chance) / 2,
            "behind the best": (_logit(kept[0].chance) - _logit(each.chance)) / 2,
            "weight": math.log1p(each.weight),
            "density": each.weight / max(1, len(each.quote) / _SENTENCE_CHARS),
            "length": math.log(len(each.quote.encode()) / _SENTENCE_CHARS),
            "code": 4 * each.code_share,
            "list": each.quote[0] in "-*•123456789",
            "leans back": leans_back(each.quote),
            "about the request": min(shared, 4) / 4,
            "echoes the request": (shared / max(1, len(each.terms))) ** 2,
            "names the change": min(len(each.terms & names), 3) / 3,
            **_among(each, kept),
            **dict.fromkeys(_timing(each.at, episode) if each.origin == "prose" else (), 1.0),
        }


def is_refuted(diagnosis: Diagnosis, kept: Sequence[Diagnosis], episode: Episode) -> bool:
    """Whether a failed attempt or an objection followed it, and then another explanation took its place.

    A failed attempt alone refutes only a guess, since a right diagnosis may be followed by a wrong edit.
    """
    setbacks = [each.failure.at for each in episode.attempts]
    setbacks += [each.at for each in episode.decisions if each.objects]
    first = min((at for at in setbacks if at and 0 < at - diagnosis.at <= _TRIED_WITHIN), default=None)
    if first is None:
        return False
    later = [other for other in kept if other.at >= first and other.chance >= _STATES_A_CAUSE]
    if any(likeness(diagnosis, other) >= _SAID_AGAIN for other in later):
        return False
    return bool(later) or _is_guess(diagnosis)


def _is_guess(diagnosis: Diagnosis) -> bool:
    return not _HEDGES.isdisjoint(diagnosis.quote.lower().split())


def _among(diagnosis: Diagnosis, kept: Sequence[Diagnosis]) -> Features:
    """A true cause is said again in other words; a guess gives way to a later one."""
    others = [other for other in kept if other.at != diagnosis.at]
    rivals = sum(other.chance for other in others)
    agreement = [likeness(diagnosis, other) * other.chance for other in others]
    later = max((other.chance for other in others if other.at > diagnosis.at), default=0.0)
    return {
        "rivals": math.log1p(rivals),
        "later rival": later,
        "a guess that gave way": 2 * later * _is_guess(diagnosis),
        "said again": 2 * max(agreement, default=0.0),
        "agreed on": 4 * sum(agreement) / (0.5 + rivals),
    }


def _timing(at: int, episode: Episode) -> Iterator[str]:
    edits = episode.edits_at
    if not edits:
        yield "nothing was edited"
        return
    yield "before the edits" if at <= edits[0] else "after the edits" if at > edits[-1] else "between edits"
    if any(0 <= edit - at <= _NEXT_TO for edit in edits):
        yield "acted on"
    if at <= edits[-1] and any(0 < at - (each.failure.at or at) <= _NEXT_TO for each in episode.attempts):
        yield "answers a failed attempt"
    if at >= episode.end - _NEXT_TO:
        yield "closing"


def likeness(one: Diagnosis, other: Diagnosis) -> float:
    return len(one.terms & other.terms) / math.sqrt(max(1, len(one.terms) * len(other.terms)))


def _logit(chance: float) -> float:
    return math.log((chance + 0.01) / (1.01 - chance))


def _names(fix: Sequence[FileChange]) -> set[str]:
    names: set[str] = set()
    for change in fix[:_SCANNED_FILES]:
        names.update(words(change.path.rpartition("/")[2].partition(".")[0]))
        for hunk in change.hunks[:_SCANNED_HUNKS]:
            code = " ".join(hunk.lines[:_SCANNED_LINES])[:_SCANNED_CHARS]
            names.update(words(" ".join(hunk.symbols)), filter(is_identifier, set(words(code))))
    return {term for name in names for term in terms_of(name)[:1]}
