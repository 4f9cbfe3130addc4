"""Taking out of the log's rows what later entries have replaced: forgotten text, and outdated episodes.

Other writers go on meanwhile. The outcome of the log stays the same, so it may stop anywhere.
"""

from dataclasses import dataclass, field, replace

from codemem.model.entries import Entry
from codemem.store.journal import Journal

_ROWS_AN_UPDATE = 64


@dataclass(slots=True)
class _Survey:
    """By source, the last entry that rewrote its records, and the last that holds all its episodes."""

    records: dict[str, int] = field(default_factory=dict)
    episodes: dict[str, int] = field(default_factory=dict)
    stale: set[int] = field(default_factory=set)
    last: int = 0


def squash(journal: Journal) -> int:
    """Call it while `tidying`. Returns the last entry that it saw. Old versions keep the old rows."""
    while True:
        survey = _surveyed(journal)
        stale = sorted(survey.stale)
        for first in range(0, len(stale), _ROWS_AN_UPDATE):
            entries = [
                _squashed(entry, survey) for entry in journal.log.at(stale[first : first + _ROWS_AN_UPDATE])
            ]
            with journal.advancing.held():  # LanceDB gives up on it when appends keep coming between.
                journal.log.replace(entries, survey.last)
                journal.advance()
        # On shared storage a stalled commit can vanish, so look again.
        if not (stale and journal.layout.is_shared and survey.stale & _surveyed(journal).stale):
            break
    journal.log.merge_fragments()
    return survey.last


def _surveyed(journal: Journal) -> _Survey:
    survey = _Survey()
    with_records: dict[str, set[int]] = {}
    with_episodes: dict[str, set[int]] = {}
    for entry in journal.log.entries(1):
        parts = [
            (each.source, not each.offset, with_records, survey.records) for each in entry.primary.additions
        ]
        parts += [(each.source, each.complete, with_episodes, survey.episodes) for each in entry.derived]
        for source, is_whole, holders, latest in parts:
            if is_whole:
                survey.stale |= holders.pop(source, set()) - {entry.seq}
                latest[source] = entry.seq
            holders.setdefault(source, set()).add(entry.seq)
        survey.last = entry.seq
    return survey


def _squashed(entry: Entry, survey: _Survey) -> Entry:
    additions = (each for each in entry.primary.additions if survey.records.get(each.source, 0) <= entry.seq)
    derived = (each for each in entry.derived if survey.episodes.get(each.source, 0) <= entry.seq)
    return replace(entry, primary=replace(entry.primary, additions=tuple(additions)), derived=tuple(derived))
