"""Resumed and forked sessions open with another's records. Those are stored once, and make one episode."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from graphlib import TopologicalSorter

from codemem.model.episodes import Episode
from codemem.model.fingerprints import at_time, fingerprint_of, is_same
from codemem.model.records import Prompt, time_of
from codemem.store.writing.sources import Place, SourceDraft
from codemem.store.writing.tombstones import is_distinct

_Opening = tuple[SourceDraft, list[int], int]


def origins_first(origins: Mapping[str, Iterable[str]]) -> list[str]:
    """The keys in their order, except that none comes before one of its origins."""
    graph: TopologicalSorter[str] = TopologicalSorter()
    for key, own in origins.items():
        graph.add(key, *own)
    return [key for key in graph.static_order() if key in origins]


def link_copies(drafts: Sequence[SourceDraft]) -> None:
    """Work out each draft's `copies` anew. It copies only from those before it, so no chain is a circle."""
    if len(drafts) == 1:
        drafts[0].copies = {}
        return
    openings: dict[tuple[int, ...], list[_Opening]] = defaultdict(list)
    by_key = {draft.key: draft for draft in drafts}
    for draft in drafts:
        said, draft.copies, copied = draft.said(), {}, 0
        for index, at in enumerate(said):
            if index < copied or not isinstance(prompt := draft.records[at], Prompt):
                continue
            # Sessions of one family may still say "ok" and "Done." each by itself, further down.
            kin = draft.kin if index == copied else set()
            candidates = openings[_opening(draft, said, index)] or openings[fingerprint_of(prompt),]
            runs = (_shared(draft, said[index:], other, theirs[at:], kin) for other, theirs, at in candidates)
            if run := max(runs, key=len, default=[]):
                draft.copies.update(zip(said[index:], run, strict=False))
                copied = index + len(run)
        for key in {key for key, _ in draft.copies.values()}:
            draft.kin.add(key)
            by_key[key].kin.add(draft.key)
        for index, at in enumerate(said):
            if isinstance(draft.records[at], Prompt):
                for opening in {_opening(draft, said, index), (fingerprint_of(draft.records[at]),)}:
                    openings[opening].append((draft, said, index))


def without_repeats(
    drafts: Sequence[SourceDraft], episodes: Mapping[str, list[Episode]]
) -> dict[str, list[Episode]]:
    """Less those that are only copies, and those that another session has taken up and carried further."""
    shown = dict(episodes)
    origins = {key for draft in drafts for key, _ in draft.copies.values()}
    related = [draft for draft in drafts if draft.copies or draft.key in origins]
    placed = [
        (each.key, episode, _places(each, episode)) for each in related for episode in episodes[each.key]
    ]
    own = [(key, episode, places) for key, episode, places in placed if key in dict(places)]
    resumed = [places for key, _, places in own if any(origin != key for origin, _ in places)]
    for draft in related:
        shown[draft.key] = [
            episode
            for key, episode, places in own
            if key == draft.key and not any(places < other for other in resumed)
        ]
    return shown


def _opening(draft: SourceDraft, said: list[int], index: int) -> tuple[int, ...]:
    return tuple(fingerprint_of(draft.records[at]) for at in said[index : index + 2])


def _places(draft: SourceDraft, episode: Episode) -> set[Place]:
    return set(map(draft.place_of, draft.said(episode.start, episode.end)))


def _shared(
    draft: SourceDraft, said: list[int], other: SourceDraft, theirs: list[int], kin: set[str]
) -> list[Place]:
    """Where `other` has the records at `said`: whole turns as far as they agree, unless that is chance."""
    ours, others = [draft.records[at] for at in said], [other.records[at] for at in theirs]
    whole = 0
    for count, (record, counterpart) in enumerate(zip(ours, others, strict=False), 1):
        if not is_same(at_time(counterpart, time_of(record)), record):
            break
        following = [*ours[count : count + 1], *others[count : count + 1]]
        if len(following) < 2 or any(isinstance(each, Prompt) for each in following):
            whole = count
    is_timed = time_of(ours[0]) is not None and time_of(ours[0]) == time_of(others[0])
    is_proven = other.key in kin or is_timed or any(map(is_distinct, ours[:whole]))
    return [other.place_of(at) for at in theirs[:whole]] if is_proven else []
