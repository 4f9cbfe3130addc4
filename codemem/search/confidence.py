"""The chance that a match is about the query's problem or code: a logistic regression on a few features."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import exp, log, tanh

from codemem.search.hits import Hit
from codemem.search.noise import is_beside_the_code
from codemem.search.weights import CONFIDENCE, MISSING_FIX_ODDS

_SHARPNESS, _RIVALS = 15.0, 12
_LEAST_MATCH, _LEAST_SHARE = 0.05, exp(-8)
_MANY_EPISODES, _LARGE_STORE, _MANY_TERMS = 30, 100, 60


def with_confidence(hits: Sequence[Hit]) -> list[Hit]:
    """`hits` are a query's whole shortlist, since each is judged beside the others."""
    return [
        replace(hit, confidence=chance(own, CONFIDENCE[hit.kind]))
        for hit, own in zip(hits, features_of(hits), strict=True)
    ]


def if_missing(hit: Hit) -> Hit:
    """With its confidence, were the asker's code as it was before this fix. Only a verified one gains."""
    if hit.kept.episode.verdict.outcome != "passed":
        return hit
    odds = MISSING_FIX_ODDS * hit.confidence
    return replace(hit, confidence=odds / (odds + 1 - hit.confidence))


def chance(features: Mapping[str, float], weights: Mapping[str, float]) -> float:
    return 0.5 + 0.5 * tanh(sum(weight * features[name] for name, weight in weights.items()) / 2)


def features_of(hits: Sequence[Hit]) -> list[dict[str, float]]:
    leads = _leads(hits)
    if len(working := [at for at, hit in enumerate(hits) if not _only_asked(hit)]) < len(hits):
        for at, lead in zip(working, _leads([hits[at] for at in working]), strict=True):
            leads[at] = lead
    return [_features(hit, lead) for hit, lead in zip(hits, leads, strict=True)]


def _only_asked(hit: Hit) -> bool:
    """A session that had the very same request and came to nothing is no rival of one that did the work."""
    episode = hit.kept.episode
    has_learned = episode.fix or episode.attempts or episode.cause or episode.decisions or episode.note
    return (
        bool(hit.signals.get("verbatim") and hit.quote and hit.quote.needle in episode.task)
        and not has_learned
    )


def _features(hit: Hit, lead: float) -> dict[str, float]:
    signals = hit.signals
    brevity = min(1.0, max(0.0, log(_MANY_TERMS / (1 + signals["terms"])) / 2))
    evidence, words_only = log(max(0.0, hit.match) + _LEAST_MATCH), float(signals["words_for_meaning"] > 0)
    return {
        "bias": 1.0,
        "evidence": evidence,
        "lead": log(max(lead, _LEAST_SHARE)),
        "meaning": max(signals["meaning"], signals["place_meaning"]),
        "usual_mentions": signals["usual_mentions"],
        "few_episodes": max(0.0, log(_MANY_EPISODES / signals["episodes"])),
        # A word of a short query that a large store has never seen is what the query is about.
        "novelty": brevity * signals["unknown"] * min(1.0, log(signals["episodes"], _LARGE_STORE)) ** 2,
        "length": log(1 + hit.kept.episode.end - hit.kept.episode.start),
        "brevity": brevity,
        "breadth": log(1 + len(hit.kept.episode.locations)),
        "looked_up": brevity * max(signals["path"], signals["symbol"]),
        "quoted": brevity * signals["exact_string"] * (1 - signals["failure"]),
        "failure_at_it": signals["failure"] * max(signals["frame"], signals["under_test"]),
        "failure": signals["failure"],
        "beside_the_code": float(is_beside_the_code(hit)),
        "words_only": words_only,
        "evidence_of_words": words_only * evidence,
    }


def _leads(hits: Sequence[Hit]) -> list[float]:
    """Each match's part of a softmax over all, with that of its rivals as far as they changed its files."""
    best = max((hit.match for hit in hits), default=0.0)
    parts = [exp(_SHARPNESS * (hit.match - best)) for hit in hits]
    files = [set(hit.kept.episode.paths) for hit in hits]
    rivals = sorted(range(len(hits)), key=parts.__getitem__)[-_RIVALS:]
    total = sum(parts)
    lent = (
        sum(parts[r] * _overlap(own, files[r]) for r in rivals if r != at) for at, own in enumerate(files)
    )
    return [(part + more) / total for part, more in zip(parts, lent, strict=True)]


def _overlap(one: set[str], other: set[str]) -> float:
    return len(one & other) / (len(one | other) or 1)
