"""A later session that changes what an earlier one decided.

The same point is told by shared words, so a decision that only adds to an earlier one may be shown as
amending it. Nothing is stored, so forgetting one removes its quote from the other's card.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from codemem.distill.tasks.wording import subjects_of
from codemem.model.episodes import Decision, Episode, Hunk
from codemem.parsing.words import is_identifier, words
from codemem.search.hits import Amendment, Hit

_COMPARED = 12
_SHARED_SUBJECTS, _SHARE = 3, 0.25


def amend(hits: Sequence[Hit]) -> list[Hit]:
    """`hits` come best first. The amending one goes before the other, and each names the other's words."""
    deciding = [hit for hit in hits if any(each.is_firm for each in hit.kept.episode.decisions)][:_COMPARED]
    others = {hit.kept.id for hit in deciding}
    result = sorted(deciding, key=lambda hit: (hit.kept.time, hit.kept.number))
    for later in range(len(result)):
        for earlier in range(later):
            old, new = result[earlier], result[later]
            if new.kept.votes < min(0, old.kept.votes) or not (pair := _on_one_point(old, new)):
                continue
            if new.score <= old.score:
                new = new.ahead_of(old, "amends")
            result[later] = replace(new, amends=Amendment(old.kept, pair[0].words))
            result[earlier] = replace(old, amended_by=Amendment(new.kept, pair[1].words))
    return [*result, *(hit for hit in hits if hit.kept.id not in others)]


def _on_one_point(old: Hit, new: Hit) -> tuple[Decision, Decision] | None:
    """Two decisions about the same thing, of which the later says something else."""
    before, after = old.kept.episode, new.kept.episode
    repositories = {before.version.repo, after.version.repo} - {""}
    if len(repositories) > 1 or before.is_commit or after.is_commit or not _same_code(before, after):
        return None
    topic = _subjects(before.title) & _subjects(after.title)  # Any two decisions on this code share it.
    best, most = None, _SHARED_SUBJECTS - 1
    for first in (each for each in before.decisions if each.is_firm):
        for second in (each for each in after.decisions if each.is_firm):
            one, other = _subjects(f"{first.words} {first.rule}"), _subjects(f"{second.words} {second.rule}")
            shared = len(one & other)
            is_repeat = _spelled(second.words) <= _spelled(first.words)
            is_same_point = shared >= _SHARE * min(len(one), len(other)) and len((one & other) - topic) > 1
            if shared > most and is_same_point and not is_repeat:
                best, most = (first, second), shared
    return best


def _same_code(one: Episode, other: Episode) -> bool:
    """Whether the later rewrote the earlier's lines; with no diff, by a name or a subject that both use."""
    if one.fix and other.fix:
        written = {(path, line) for path, hunk in _hunks(one) for line in _code(hunk.added)}
        return any((path, line) in written for path, hunk in _hunks(other) for line in _code(hunk.removed))
    return bool(_names(one) & _names(other)) or len(_subjects(one.task) & _subjects(other.task)) > 1


def _hunks(episode: Episode) -> Iterator[tuple[str, Hunk]]:
    return ((change.path, hunk) for change in episode.fix for hunk in change.hunks)


def _code(lines: Iterable[str]) -> Iterator[str]:
    return (line.strip() for line in lines if any(map(str.isalnum, line)))


def _names(episode: Episode) -> set[str]:
    said = " ".join([episode.task, episode.answer, *(each.words for each in episode.decisions)])
    return set(filter(is_identifier, words(said))) | {at.symbol for at in episode.locations if at.symbol}


def _spelled(text: str) -> set[str]:
    return set(words(text.lower()))


@lru_cache(maxsize=512)
def _subjects(text: str) -> frozenset[str]:
    return frozenset(subjects_of(text))
