"""Changes to sources' records, on their way to one commit. Whatever comes in, forgotten records stay out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from codemem.distill.tasks.continuation import continuation_in
from codemem.index.catalog import Catalog
from codemem.index.clues import clue_of_turn, clues_of_prompt
from codemem.model.entries import Tombstone
from codemem.model.episodes import Episode
from codemem.model.fingerprints import LOST, check_of, fingerprint_of, is_said
from codemem.model.records import Erased, Prompt, Record, WorkContext, time_of
from codemem.store.journal import now
from codemem.store.upgrade import hidden_in
from codemem.store.writing.screening import Screen
from codemem.store.writing.sources import SourceDraft
from codemem.store.writing.tombstones import is_distinct, tombstone_for, turns_in

_MAX_CANDIDATES = 4
_ONE_SITTING_MILLISECONDS = 6 * 3_600_000


class Draft:
    def __init__(self, catalog: Catalog, user_id: str) -> None:
        self.catalog, self.user_id = catalog, user_id
        self.erased = catalog.fact("erased")
        self.sources: dict[str, SourceDraft] = {}
        self._has_tombstones = catalog.has_tombstones()

    def open(self, key: str) -> SourceDraft:
        """With it come the sources that it shares records with, since they change together."""
        waiting = [key]
        while waiting:
            if (each := waiting.pop()) not in self.sources:
                self.sources[each] = source = SourceDraft.load(self.catalog, each)
                waiting += source.kin
                for positions, tombstone in hidden_in(source, self.catalog.hidden(each), self.user_id):
                    self.erase(source, positions, [tombstone])
        return self.sources[key]

    def extend(
        self, key: str, session_id: str, records: Sequence[Record], namesakes: Sequence[str] = ()
    ) -> SourceDraft:
        """`namesakes` are other sources of the same name, which may be earlier versions of this one."""
        source = self.open(key)
        for namesake in () if source.records else namesakes:
            source.tombstones += (replace(each, source=key) for each in self.catalog.tombstones(namesake))
        first = len(source.records)
        source.session_id = session_id
        source.records += records
        source.received += [now()] * len(records)
        self.settle(source, first)
        return source

    def rewrite(self, key: str, session_id: str, records: Sequence[Record]) -> SourceDraft:
        source = self.open(key)
        source.session_id, source.records, source.has_moved = session_id, list(records), True
        source.received, source.copies = [now()] * len(records), {}
        for other in self.sources.values():
            other.copies = {at: place for at, place in other.copies.items() if place[0] != key}
        self.settle(source, 0)
        return source

    def forget(
        self, source: SourceDraft, positions: Sequence[int], episode: Episode | None, is_for_good: bool
    ) -> None:
        """Erase the records here, and from every source that has them too."""
        tombstone = tombstone_for(source.key, [source.records[at] for at in positions], episode, is_for_good)
        self.erase(source, positions, [tombstone])
        source.has_lost_text = True  # Even if a repair had lost the records, and only the episode was left.
        for key in self.catalog.sources_with([clue_of_turn(turn) for turn in tombstone.turns if turn.time]):
            if key != source.key:
                self._erase_copies(other := self.open(key), Screen(other.records), [tombstone])

    def catch_up(self, source: SourceDraft) -> None:
        """A source of format 1 has no clues, so a forget since the upgrade could not find its copies."""
        if self._has_tombstones and not source.source.derivation:
            found = self.catalog.tombstones(
                source.key, (screen := Screen(source.records, len(source.records))).clues()
            )
            self._erase_copies(source, screen, [each for each in found if not each.is_from_format_1])
        self.settle(source, len(source.records))

    def erase(self, source: SourceDraft, positions: Iterable[int], tombstones: Sequence[Tombstone]) -> None:
        places = {source.place_of(at) for at in positions}
        self._has_tombstones = True
        for each in self.sources.values() if source.kin else [source]:
            found = [at for at in each.said() if each.place_of(at) in places]
            if found or each is source:
                self._erase_at(each, found, tombstones)

    def settle(self, source: SourceDraft, first_new: int, is_import: bool = False) -> None:
        """Take what was forgotten out of the new records, and fetch what they may be copied from."""
        if self._has_tombstones and first_new < len(source.records):
            self._screen(source, first_new, is_import)
        said = [source.records[at] for at in source.said()]
        turns = [
            said[turn.start : turn.stop][:2]
            for turn in turns_in(said)
            if isinstance(said[turn.start], Prompt)
        ]
        # Many sessions have the same short exchange, so further down it counts only with its time.
        openings = turns[:1] + [turn if is_distinct(turn[-1]) else turn[:1] for turn in turns[1:]]
        for clue in (clue for opening in openings for clue in clues_of_prompt(opening)):
            for key in self.catalog.sources_with([clue], _MAX_CANDIDATES):
                self.open(key)

    def tombstones_of(self, source: SourceDraft) -> list[Tombstone]:
        return [*self.catalog.tombstones(source.key), *source.tombstones]

    def _erase_copies(self, source: SourceDraft, screen: Screen, tombstones: Sequence[Tombstone]) -> None:
        for tombstone in tombstones:
            if found := [screen.positions[index] for run in screen.copies_of(tombstone) for index in run]:
                self.erase(source, found, [tombstone])

    def _erase_at(
        self, source: SourceDraft, positions: Sequence[int], tombstones: Sequence[Tombstone]
    ) -> None:
        known = self.tombstones_of(source)
        own = (replace(tombstone, source=source.key) for tombstone in tombstones)
        source.tombstones += [each for each in own if each not in known and (each.turns or each.checks)]
        for at in positions:
            source.has_lost_text |= at < len(source.before) and source.before[at] is source.records[at]
            source.records[at] = Erased(check_of(source.records[at]))
        if not source.said():  # Its name and its folders may say something too.
            source.session_id, source.records = "", [Erased(check_of(each)) for each in source.records]

    def _screen(self, source: SourceDraft, first_new: int, is_import: bool) -> None:
        """New records that go on with forgotten work are forgotten with it."""
        screen, starts = Screen(source.records, first_new), {first_new}
        for runs, tombstones in self._matches(source, screen, is_import):
            if runs:
                self.erase(source, [screen.positions[index] for run in runs for index in run], tombstones)
                starts.update(screen.positions[run[-1]] + 1 for run in runs)
        for start in sorted(starts):
            earlier = (each for each in reversed(source.records[:start]) if not isinstance(each, WorkContext))
            is_after_gap = isinstance(last := next(earlier, None), Erased) and last != LOST
            if is_after_gap and (
                rest := source.said(start, start + self._continuation(source, start, first_new))
            ):
                self.erase(source, rest, [tombstone_for(source.key, [source.records[at] for at in rest])])

    def _matches(
        self, source: SourceDraft, screen: Screen, is_import: bool
    ) -> list[tuple[list[range], list[Tombstone]]]:
        def ends_work(index: int) -> bool:
            """A longer task that opens as the forgotten one did is another."""
            at = screen.positions[index] if index < len(screen.positions) else len(source.records)
            return source.has_moved or not self._continuation(source, at, 0)

        pending = [each for draft in self.sources.values() for each in draft.tombstones]
        found = [*self.catalog.tombstones(source.key, screen.clues()), *pending]
        own = [each for each in found if each.source == source.key]
        matches = [(list(screen.repeats_of(each, ends_work)), [each]) for each in own]
        # Format 1 forgot in one session only. What it still showed of the same work elsewhere stays.
        kept = set(_identities(source.before))
        for other in found:
            if replace(other, source=source.key) not in own and not (is_import and other.is_from_format_1):
                runs = (
                    run
                    for run in screen.copies_of(other)
                    if not kept >= set(_identities(screen.said[run.start : run.stop]))
                )
                matches.append((list(runs), [other]))
        if source.has_moved and own:
            for turn in screen.versions_of(own, kept):
                matches.append(([turn], [tombstone_for(source.key, screen.said[turn.start : turn.stop])]))
        return matches

    def _continuation(self, source: SourceDraft, start: int, first_new: int) -> int:
        """A prompt that comes much later, or was stored as other work, is no follow-up however it sounds."""
        kept = set(_identities(source.before)) if source.has_moved or start < first_new else set()

        times = [turn.time for each in self.tombstones_of(source) for turn in each.turns if turn.time]

        def is_own_work(record: Record) -> bool:
            is_late = bool(times) and (time_of(record) or 0) > max(times) + _ONE_SITTING_MILLISECONDS
            is_kept = (fingerprint_of(record), time_of(record)) in kept
            return is_late or is_kept or bool(self.catalog.sources_with(clues_of_prompt([record]), 1))

        return continuation_in(source.records[start:], is_own_work)


def _identities(records: Iterable[Record]) -> Iterator[tuple[int, int | None]]:
    return ((fingerprint_of(record), time_of(record)) for record in records if is_said(record))
