"""A draft's records to the entry that stores them, with the episodes that they now give."""

from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from codemem.distill import DERIVATION
from codemem.embedding import Encoder
from codemem.index.clues import clues_of_source
from codemem.index.fields import Terms, terms_for
from codemem.model.entries import Addition, Derived, EpisodeRow, Primary
from codemem.model.episodes import Episode
from codemem.model.records import Erased, Record, WorkContext
from codemem.store.change import Change
from codemem.store.writing.checkpoints import Checkpoint, restored
from codemem.store.writing.copies import link_copies, origins_first, without_repeats
from codemem.store.writing.draft import Draft
from codemem.store.writing.forgotten_lines import blanked_in_files, without_lines
from codemem.store.writing.sources import SourceDraft
from codemem.store.writing.succession import Succession
from codemem.store.writing.vectors import with_all_vectors, with_known_vectors

Unread = Mapping[str, tuple[Sequence[Record], int]]
"""By source, the records whose words are not indexed yet, and the position of the first."""


@dataclass(frozen=True, slots=True)
class Derivation:
    change: Change
    rows: dict[str, list[EpisodeRow]]
    """All the episodes that each source now has."""
    checkpoints: dict[str, Checkpoint]
    """Of the sources that were distilled."""


def derive(draft: Draft, encoder: Encoder, afresh: Collection[str] = ()) -> Derivation:
    """The sources `afresh` are written and embedded anew, whether or not they have changed."""
    sources = _in_order(draft)
    lines = {source.key: _forgotten_lines(draft, source) for source in sources}
    for source in sources:
        if (gap := _first_gap(source)) < len(source.records):
            source.records[gap:] = blanked_in_files(source.records[gap:], lines[source.key])
    link_copies(sources)
    stored = {source.key: source.to_store() for source in sources}
    rewritten = {
        each.key for each in sources if each.key in afresh or not _only_grows(each, stored[each.key])
    }
    # What a source shows depends on those that it shares records with.
    whole = {each.key for each in sources if each.source.derivation < DERIVATION or each.key in rewritten}
    whole |= {each.key for each in sources if each.kin and rewritten}
    checkpoints = {key: Checkpoint() for key in whole} | {
        each.key: restored(draft.catalog, each.key, len(each.stored), each.rows)
        for each in sources
        if each.key not in whole and len(each.records) > len(each.stored)
    }
    episodes = {each.key: _episodes(each, checkpoints.get(each.key), lines[each.key]) for each in sources}
    succession = Succession(sources, without_repeats(sources, episodes))
    additions: list[Addition] = []
    derived, unread, rows = [], {}, {}
    for each in sources:
        known = [row for key in (each.key, *each.kin) for row in draft.sources[key].rows]
        known = [] if each.key in afresh and encoder.name != "none" else known
        own = with_known_vectors(
            succession.rows(each, draft.user_id, draft.catalog.is_taken), known, encoder.name
        )
        rows[each.key], length = own, len(each.stored)
        if each.key in rewritten or len(each.records) > length:
            additions += each.additions(stored[each.key], 0 if each.key in rewritten else length)
        if part := _derived(each, own, stored[each.key], is_whole=each.key in whole):
            derived.append(part)
            unread[each.key] = (each.records, 0) if part.complete else (each.records[length:], length)
    primary = Primary(
        additions=tuple(additions),
        tombstones=tuple(tombstone for each in sources for tombstone in each.tombstones),
        erased=tuple(each.key for each in sources if each.has_lost_text),
        retired=tuple(succession.retired),
    )
    change = Change(primary, tuple(derived), [each.source for each in sources], draft.erased)
    checkpoints = {key: each.without(rows[key]) for key, each in checkpoints.items()}
    return Derivation(completed(change, unread, encoder), rows, checkpoints)


def completed(change: Change, unread: Unread, encoder: Encoder) -> Change:
    """With its vectors and its terms."""

    def terms() -> dict[str, Terms]:
        parts = change.derived
        return {row.id: terms_for(row.episode, *unread[part.source]) for part in parts for row in part.memos}

    with ThreadPoolExecutor(1) as beside:  # The model lets go of the GIL, and indexing needs it.
        ready = beside.submit(terms)
        derived = with_all_vectors(change.derived, encoder)
    return replace(change, derived=derived, terms=ready.result())


def _in_order(draft: Draft) -> list[SourceDraft]:
    """A parent holds the records that its forks share. Where none is named, who had them first does."""
    oldest = sorted(draft.sources.values(), key=lambda each: (not each.stored, each.received[:1]))
    keys = origins_first({each.key: {key for key, _ in each.copies.values()} for each in oldest})
    parents = {each.session_id: _parent(each) for each in oldest}

    def generation(source: SourceDraft) -> int:
        line = [_parent(source)]
        while line[-1] and line[-1] not in line[:-1]:
            line.append(parents.get(line[-1], ""))
        return len(line)

    return sorted((draft.sources[key] for key in keys), key=generation)


def _parent(source: SourceDraft) -> str:
    return next((each.parent for each in source.records[:1] if isinstance(each, WorkContext)), "")


def _only_grows(source: SourceDraft, records: list[Record]) -> bool:
    is_renamed = source.session_id != source.source.session_id and len(records) == len(source.stored)
    return records[: len(source.stored)] == source.stored and not (is_renamed or source.has_lost_text)


def _first_gap(source: SourceDraft) -> int:
    return next(
        (at for at, each in enumerate(source.records) if isinstance(each, Erased)), len(source.records)
    )


def _forgotten_lines(draft: Draft, source: SourceDraft) -> set[int]:
    return {line for tombstone in draft.tombstones_of(source) for line in tombstone.lines}


def _episodes(source: SourceDraft, checkpoint: Checkpoint | None, lines: set[int]) -> list[Episode]:
    if checkpoint is None:
        return [row.episode for row in source.rows]
    gap, episodes = _first_gap(source), checkpoint.episodes(source.records)
    return [without_lines(each, lines) if each.start > gap else each for each in episodes]


def _derived(
    source: SourceDraft, rows: list[EpisodeRow], stored: list[Record], is_whole: bool
) -> Derived | None:
    """Only the changed episodes, if the source has merely grown and they are its last ones."""
    old, length = {row.id: row for row in source.rows}, len(source.stored)
    changed = [row for row in rows if row != old.get(row.id)]
    is_intact = old.keys() <= {row.id for row in rows}
    if not (is_whole or changed or len(stored) > length) and is_intact:
        return None
    is_partial = (
        not is_whole
        and is_intact
        and len(stored) > length
        and all(_is_at_the_end(row, old.get(row.id), length) for row in changed)
    )
    offset = max(0, length - 1) if is_partial else 0
    return Derived(
        source.key,
        tuple(changed if is_partial else rows),
        not is_partial,
        DERIVATION,
        clues_of_source(stored[offset:], {row.episode.start - offset for row in rows}),
        tuple(sorted({key for key, _ in source.copies.values()})),
    )


def _is_at_the_end(row: EpisodeRow, old: EpisodeRow | None, length: int) -> bool:
    if old is None:
        return row.episode.start >= length
    return row.episode.start == old.episode.start and row.episode.end >= old.episode.end == length
