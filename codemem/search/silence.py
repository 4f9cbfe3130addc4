"""Which matches are worth a reply. None may be."""

from collections.abc import Sequence
from dataclasses import replace
from math import log

from codemem.model.episodes import Episode
from codemem.search.hits import Hit
from codemem.search.query import Query
from codemem.search.signals import other_repository
from codemem.search.weights import FULL_STORE, LONE_EPISODE, MIN_SCORE, MISSING_FIX, OWN_REPOSITORY, RUNNER_UP


def default_threshold(episodes: int) -> float:
    """Among few episodes, a high match by chance is rarer."""
    growth = min(1.0, log(max(episodes, 1)) / log(FULL_STORE))
    return MIN_SCORE * (LONE_EPISODE + (1 - LONE_EPISODE) * growth)


def allowance(query: Query, episode: Episode) -> float:
    """The threshold is set to turn away other repositories' issues, which this one is known not to be.

    Not for a few words, or among thousands of commits: either finds a weak match for anything.
    """
    is_own = (
        query.version.repo and episode.version.repo and not other_repository(query.version, episode.version)
    )
    return OWN_REPOSITORY if is_own and not (query.is_short or episode.is_commit) else 0.0


def fitting(hits: Sequence[Hit], min_score: float) -> list[Hit]:
    """Nothing, unless the best match reaches `min_score`; then also the runners-up that come near it.

    Verified fixes that fall a little short come too, marked, in case the asker's code turns out to lack them.
    """
    best = max((hit.match for hit in hits), default=0.0)
    bar = min(min_score, max(RUNNER_UP * min_score, best / 2)) if best >= min_score else min_score
    return [
        replace(hit, only_if_missing=hit.match < bar)
        for hit in hits
        if hit.match + MISSING_FIX * (hit.kept.episode.verdict.outcome == "passed") >= bar
    ]
