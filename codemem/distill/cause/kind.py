"""What the model that tells a fix from a change sees of an episode."""

from codemem.distill.cause.wording import tokens_of
from codemem.distill.linear_model import Features, bag_of
from codemem.model.episodes import Episode
from codemem.parsing.paths import role

_SCANNED_FILES = 40


def kind_features(episode: Episode, subject: str, explained: float) -> Features:
    """`subject` is of the last commit made, and `explained` the best chance that any sentence states a cause."""
    title, request = tokens_of(episode.title), tokens_of(episode.task.partition("\n")[2])
    commit = title if episode.is_commit else tokens_of(subject)
    answer = tokens_of(episode.answer)
    facts = [f"explained {int(explained * 5)}", f"symptom {bool(episode.symptom)}"]
    if episode.fix and not episode.is_commit:
        changes = episode.fix[:_SCANNED_FILES]
        source = [change for change in changes if role(change.path) == "source"]
        lines = sum(len(hunk.lines) for change in source for hunk in change.hunks)
        facts += [f"lines {lines.bit_length() // 2}", f"adds {any(c.status == 'added' for c in source)}"]
    return {
        **dict.fromkeys(facts, 0.4),
        "explained": 1.5 * explained,
        **bag_of("title", title, 1.0),
        **bag_of("opens", ["^", *title[:2]], 0.8),
        **bag_of("commit", commit[:1], 0.8),
        **bag_of("answer", answer[:40], 0.8),
        **bag_of("says", [*title, *request, *commit, *answer], 1.5),
    }
