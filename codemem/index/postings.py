"""An inverted index as sorted arrays of 64-bit integers: term (32 bits), field (2), episode (22), weight (8).

Sorting makes all of a term's postings one slice, and merging two indexes a concatenation and a sort.
"""

import zlib
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Packed = NDArray[np.uint64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
Floats = NDArray[np.float64]

FIELDS = 4
MAX_EPISODES = 2**22
_TERM, _FIELD, _EPISODE = np.uint64(32), np.uint64(30), np.uint64(8)
_LEVELS = 255
_FULL_SEGMENT = 4_000_000  # Larger ones are not merged again, so that no merge takes long.


def term_hash(term: str) -> int:
    return zlib.crc32(term.encode("utf-8", "replace"))


def postings_of(
    hashes: NDArray[np.uint32], field: int, episode: int, weights: Floats | float = 1.0
) -> Packed:
    """Weights lie between 0 and 1. Their square roots are kept, for precision near 0."""
    levels = np.maximum(1, np.rint(np.sqrt(weights) * _LEVELS)).astype(np.uint64)
    place = np.uint64(field) << _FIELD | np.uint64(episode) << _EPISODE
    return np.asarray(hashes.astype(np.uint64) << _TERM | place | levels)


def distinct(numbers: Ints) -> Ints:
    """As `np.unique`, which imports `numpy.ma` and so delays a process's first search."""
    ordered = np.sort(numbers)
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])


def numbered(postings: Packed, episode: int | Ints) -> Packed:
    """The same postings, which were episode 0's."""
    return postings | np.asarray(episode, np.uint64) << _EPISODE


@dataclass(frozen=True, slots=True)
class Matches:
    """One row for each posting found; `term` is an index into the hashes that were asked for."""

    term: Ints
    field: Ints
    episode: Ints
    weight: Floats
    skipped: NDArray[np.bool_]
    """For each term asked for, whether it was too common to read."""


class Postings:
    def __init__(self) -> None:
        self._segments: list[tuple[Packed, set[int]]] = []

    @property
    def nbytes(self) -> int:
        return sum(segment.nbytes for segment, _ in self._segments)

    def add(self, postings: Packed, episodes: set[int]) -> None:
        """Merges the newest segments while they are of like size, so that there are always few."""
        parts, size = [postings], len(postings)
        while self._segments and len(self._segments[-1][0]) <= min(2 * size, _FULL_SEGMENT):
            older, its_episodes = self._segments.pop()
            parts.append(older)
            size += len(older)
            episodes = episodes | its_episodes
        merged = np.concatenate(parts)
        merged.sort()
        self._segments.append((merged, episodes))

    def remove(self, episodes: Collection[int]) -> None:
        for index, (segment, held) in enumerate(self._segments):
            if gone := held.intersection(episodes):
                self._segments[index] = (segment[~np.isin(_episode(segment), list(gone))], held - gone)

    def count(self, hashes: Packed) -> Ints:
        """How many postings each term has."""
        return _lengths(self._spans(hashes), len(hashes))

    def find(self, hashes: Packed, budget: int) -> Matches:
        """The postings of the rarest terms, up to about `budget` postings in all."""
        spans = self._spans(hashes)
        counts = _lengths(spans, len(hashes))
        rarest = np.argsort(counts, kind="stable")
        skipped = np.zeros(len(hashes), np.bool_)
        skipped[rarest[1:]] = np.cumsum(counts[rarest])[1:] > budget
        found, terms = [np.empty(0, np.uint64)], [np.empty(0, np.int64)]
        for segment, start, end in spans:
            lengths = np.where(skipped, 0, end - start)
            ends = np.cumsum(lengths)
            found.append(segment[np.repeat(start - ends + lengths, lengths) + np.arange(lengths.sum())])
            terms.append(np.repeat(np.arange(len(hashes)), lengths))
        packed = np.concatenate(found)
        field = (packed >> _FIELD).view(np.int64) & (FIELDS - 1)
        weight = np.square((packed.view(np.int64) & _LEVELS) / _LEVELS)
        return Matches(np.concatenate(terms), field, _episode(packed), weight, skipped)

    def _spans(self, hashes: Packed) -> list[tuple[Packed, Ints, Ints]]:
        first, last = hashes << _TERM, hashes << _TERM | np.uint64(2**32 - 1)
        return [
            (segment, segment.searchsorted(first), segment.searchsorted(last, "right"))
            for segment, _ in self._segments
        ]


def _lengths(spans: list[tuple[Packed, Ints, Ints]], terms: int) -> Ints:
    return sum((end - start for _, start, end in spans), np.zeros(terms, np.int64))


def _episode(packed: Packed) -> Ints:
    return (packed >> _EPISODE).view(np.int64) & (MAX_EPISODES - 1)
