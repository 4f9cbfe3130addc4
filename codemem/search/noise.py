"""What makes a good match less useful: failed, empty, bulky or repeated work."""

from collections.abc import Iterator, Sequence

from codemem.model import Episode
from codemem.parsing.paths import role
from codemem.search.query import squeezed
from codemem.search.ranking import Hit, in_order

_BULK_FILES, _BULK_LINES = 20, 1_500


def weigh_noise(hits: Sequence[Hit]) -> list[Hit]:
    """The hits in their final order."""
    weighed, seen = [], set()
    for hit in in_order([hit.scaled(*_kinds(hit.kept.episode)) for hit in hits]):
        key = _essence(hit.kept.episode)
        weighed.append(hit.scaled("duplicate") if key in seen else hit)
        seen.add(key)
    return in_order(weighed)


def _kinds(episode: Episode) -> Iterator[str]:
    if episode.verdict.outcome != "passed":
        yield episode.verdict.outcome
    if not episode.fix and episode.symptom and episode.verdict.outcome != "passed":
        yield "no_change"
    lines = sum(
        len(hunk.lines) for change in episode.fix if role(change.path) != "test" for hunk in change.hunks
    )
    if len(episode.fix) > _BULK_FILES or lines > _BULK_LINES:
        yield "bulk"


def _essence(episode: Episode) -> tuple[object, ...]:
    """Equal for the same edit with the same outcome, and for the same advice."""
    places = {anchor.path for anchor in episode.locations}
    edits = frozenset(
        (change.path, line[0], squeezed(line))
        for change in episode.fix
        if change.path in places
        for hunk in change.hunks
        for line in hunk.lines
        if line[:1] in "+-"
    )
    return (edits or (episode.task, episode.answer), episode.verdict.outcome == "failed")
