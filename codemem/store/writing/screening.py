"""Which of a source's records are ones that were forgotten, here or in another source.

The same words prove nothing: people say "Fix the failing tests" again and again. A turn is the forgotten one
if all its records are the same, and its time or a tool call's id vouches for it. In the source that it was
forgotten from, the whole work sent again counts too, and so does a rewritten transcript's version of it.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import takewhile

from codemem.distill.commits import commit_episode
from codemem.index.clues import CHECKS_A_CLUE, clues_of_checks
from codemem.index.twins import are_alike
from codemem.model.entries import Tombstone, Turn
from codemem.model.fingerprints import check_of, fingerprint_of, is_said
from codemem.model.records import Commit, Prompt, Record, text_of, time_of
from codemem.parsing.secrets import MARKER
from codemem.store.writing.tombstones import hashed_edits, is_distinct, turns_in

_SHORT_EXCHANGE = 2  # So few records may well be said twice.


class Screen:
    """Its ranges are indexes into `said`, and `positions` has each one's place in the source."""

    def __init__(self, records: Sequence[Record], first_new: int = 0) -> None:
        self.positions = [at for at, record in enumerate(records) if is_said(record)]
        self.said = [records[at] for at in self.positions]
        self._old = sum(at < first_new for at in self.positions)
        self._fingerprints = list(map(fingerprint_of, self.said))
        self._checks = list(map(check_of, self.said))
        self._where: dict[int, list[int]] = defaultdict(list)
        for index, fingerprint in enumerate(self._fingerprints):
            self._where[fingerprint].append(index)
        commit = self.said[0] if self.said and not self._old else None
        self._edits = hashed_edits(commit_episode(commit, None, 1)) if isinstance(commit, Commit) else set()

    def clues(self) -> set[int]:
        return {*self._fingerprints, *self._edits, *clues_of_checks(self._checks)}

    def copies_of(self, tombstone: Tombstone) -> Iterator[range]:
        """What is certainly the forgotten work, whichever source it stands in."""
        for turn in tombstone.turns:
            yield from self._copies_of_turn(turn)
        yield from (run for run in self._runs_of_checks(tombstone) if time_of(self.said[run.start]))
        if are_alike(self._edits, tombstone.edits):
            yield range(len(self.said))

    def repeats_of(self, tombstone: Tombstone, ends_work: Callable[[int], bool]) -> Iterator[range]:
        """What has come again to the source that it was forgotten from. What was there stays."""
        runs = [*self.copies_of(tombstone), *self._runs_of_checks(tombstone)]
        whole = [fingerprint for turn in tombstone.turns for fingerprint in turn.fingerprints]
        for start in self._where[whole[0]] if whole and tombstone.is_for_good else ():
            run = range(start, start + len(whole))
            is_telling = len(run) > _SHORT_EXCHANGE or time_of(self.said[start]) == tombstone.turns[0].time
            if self._fingerprints[start : run.stop] == whole and is_telling and ends_work(run.stop):
                runs.append(run)
        return (run for run in runs if run.stop > self._old)

    def versions_of(self, tombstones: Sequence[Tombstone], kept: Collection[object]) -> Iterator[range]:
        """The turns of a rewritten transcript that are forgotten ones, though some of their records differ.

        `kept` has the fingerprint and the time of each record that was not forgotten.
        """
        openings = {
            (turn.fingerprints[0], turn.time) for each in tombstones for turn in each.turns if turn.time
        }
        fingerprints = {one for each in tombstones for turn in each.turns for one in turn.fingerprints}
        checks = {check for each in tombstones for check in each.checks}
        for turn in turns_in(self.said):
            first = self.said[turn.start]
            if (opening := (self._fingerprints[turn.start], time_of(first))) in kept:
                continue
            is_known = {i: self._fingerprints[i] in fingerprints or self._checks[i] in checks for i in turn}
            distinct = [is_known[i] for i in turn if is_distinct(self.said[i])]
            # Better redaction changes a record, and leaves its marker.
            plain = [is_known[i] for i in turn if is_known[i] or MARKER not in text_of(self.said[i])]
            if (
                opening in openings
                or (distinct and all(distinct) and bool(fingerprints))
                or (all(plain) and len(plain) > (isinstance(first, Prompt) and is_known[turn.start]))
                or (opening[1] and self._checks[turn.start] in checks and 2 * sum(plain) > len(plain))
            ):
                yield turn

    def _copies_of_turn(self, turn: Turn) -> Iterator[range]:
        for start in self._where[turn.fingerprints[0]]:
            run = range(start, start + _common(self._fingerprints, start, turn.fingerprints))
            is_timed = turn.time is not None and turn.time == time_of(self.said[start])
            is_whole = len(run) == len(turn.fingerprints)
            is_start = len(run) > 1 and self._ends_turn(run.stop)
            if (is_whole and turn.is_distinct) or (is_timed and (is_whole or is_start)):
                yield run

    def _runs_of_checks(self, tombstone: Tombstone) -> Iterator[range]:
        """Format 1 left 16 bits of each record, so only several in a row mean something."""
        checks, size = tombstone.checks, min(CHECKS_A_CLUE, len(tombstone.checks))
        starts = {checks[at : at + size]: at for at in reversed(range(len(checks) - size + 1))}
        index = 0
        while size and index < len(self._checks):
            at = starts.get(tuple(self._checks[index : index + size]))
            length = 0 if at is None else _common(self._checks, index, checks[at:])
            ends_turn = self._ends_turn(index + length)
            if size < CHECKS_A_CLUE:  # So few may be chance, unless they are a whole turn.
                is_match = at is not None and ends_turn and self._opens_turn(index)
            else:
                is_match = at is not None and (ends_turn or at + length == len(checks))
            if is_match:
                yield range(index, index + length)
            index += length or 1

    def _ends_turn(self, index: int) -> bool:
        return index == len(self.said) or self._opens_turn(index)

    def _opens_turn(self, index: int) -> bool:
        return index == 0 or isinstance(self.said[index], Prompt)


def _common(values: Sequence[int], start: int, others: Sequence[int]) -> int:
    pairs = zip(values[start : start + len(others)], others, strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
