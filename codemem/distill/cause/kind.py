"""What the model that tells a fix from a change sees of an episode."""

import math

from codemem.distill.cause.statements import PLAN_OPENING
from codemem.distill.cause.wording import tokens_of
from codemem.distill.linear_model import Features, bag_of
from codemem.model.episodes import Episode
from codemem.parsing.paths import role

_SCANNED_FILES, _TITLE_WORDS, _ANSWER_WORDS = 40, 25, 40


def kind_features(episode: Episode, subject: str, explained: float, explained_first: float) -> Features:
    """`subject` is that of the last commit made. The others are the best chance that a sentence states a cause,
    and that one does before the first edit.
    """
    first_line, _, rest = episode.task.removeprefix(PLAN_OPENING).lstrip().partition("\n")
    title = tokens_of(first_line.lstrip("# ").removeprefix("Plan:"))[:_TITLE_WORDS]
    commit = title if episode.is_commit else tokens_of(subject)
    answer = tokens_of(episode.answer)
    said = [*title, *tokens_of(rest), *commit, *answer, *tokens_of(episode.prose)]
    return {
        "explained": 1.5 * explained,
        "explained first": 1.5 * explained_first,
        "symptom": 0.4 * bool(episode.symptom),
        **_shape(episode),
        **bag_of("title", title, 1.0),
        **bag_of("opens", ["^", *title[:2]], 0.8),
        **bag_of("commit", commit[:1], 0.8),
        **bag_of("answer", answer[:_ANSWER_WORDS], 0.8),
        **{f"says:{token}": 0.12 for token in said},
    }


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
