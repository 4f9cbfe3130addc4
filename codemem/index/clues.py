"""Hashes by which records find the tombstones and the sources that may hold the same ones.

A clue only narrows the search. The records themselves are then compared.
"""

from collections.abc import Collection, Iterator, Sequence

from codemem.model.entries import Tombstone, Turn
from codemem.model.fingerprints import fingerprint_of, hash_of, is_said
from codemem.model.records import Prompt, Record, time_of

CHECKS_A_CLUE = 3


def clues_of_tombstone(tombstone: Tombstone) -> set[int]:
    openings = (each for turn in tombstone.turns for each in turn.fingerprints[:2])
    return {*openings, *tombstone.edits, *clues_of_checks(tombstone.checks)}


def clues_of_checks(checks: Sequence[int]) -> Iterator[int]:
    """One check has too few bits to mean anything."""
    for at in range(len(checks) - CHECKS_A_CLUE + 1):
        yield hash_of(*checks[at : at + CHECKS_A_CLUE])


def clues_of_source(records: Sequence[Record], starts: Collection[int]) -> tuple[int, ...]:
    """For each prompt, and for the first record of each episode. `starts` are positions in `records`."""
    said = [at for at, record in enumerate(records) if is_said(record)]
    clues = set()
    for index, at in enumerate(said):
        if isinstance(records[at], Prompt):
            clues.update(clues_of_prompt([records[each] for each in said[index : index + 2]]))
        elif at in starts:
            clues.update(clues_of_prompt([records[at]]))
    return tuple(sorted(clues))


def clues_of_prompt(opening: Sequence[Record]) -> list[int]:
    """The prompt with its time; and, for a fork that stamps its rows anew, with the record after it."""
    fingerprints, time = [fingerprint_of(record) for record in opening[:2]], time_of(opening[0])
    return [hash_of(*parts) for parts in ((fingerprints[0], time), fingerprints) if parts[1:] and parts[1]]


def clue_of_turn(turn: Turn) -> int:
    return hash_of(turn.fingerprints[0], turn.time)
