"""The index in memory: a catalog's postings and vectors, brought up to date by reading only what changed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from codemem.index.catalog import Catalog
from codemem.index.fields import VECTORS
from codemem.index.postings import Ints, Mask, Postings, numbered, postings_of
from codemem.model.episodes import StoredEpisode

_DECODED_EPISODES = 400
_BYTES_DECODED = 30_000  # A generous guess for one episode.
_PASSAGE_CHARS, _SPEECH_CHARS = 6_000_000, 6_000_000
_CHARS_AN_OBJECT = 50
_PAGE = 2_000


class Corpus:
    """Arrays are indexed by episode number. Use it only while `reading`."""

    def __init__(self, catalog: Catalog, model: str) -> None:
        self.fields, self.mentions = Postings(), Postings()
        self.size = 0
        self.present = np.zeros(0, np.bool_)
        self.embedded = np.zeros(0, np.bool_)
        self._committed = np.zeros(0, np.int64)
        self._of_other_dimensions: set[int] = set()
        self._vectors = np.zeros((0, VECTORS, 0), np.int8)
        self._signs = np.zeros((0, 0), np.uint64)
        self.catalog, self._model, self._seq = catalog, model, 0
        self._decoded: LRUCache[int, StoredEpisode] = LRUCache(_DECODED_EPISODES)
        self.passages: LRUCache[int, str] = LRUCache(_PASSAGE_CHARS, len)
        """Episodes' text as it is searched, by number, for as long as they do not change."""
        self.speech: LRUCache[int, Sequence[Any]] = LRUCache(_SPEECH_CHARS, _chars_said)
        """Likewise the passages that may be quoted from their sources."""

    @property
    def nbytes(self) -> int:
        arrays = self.fields.nbytes + self.mentions.nbytes + self._vectors.nbytes + self._signs.nbytes
        chars = int(self.passages.currsize + self.speech.currsize)
        return arrays + len(self._decoded) * _BYTES_DECODED + 2 * chars

    @property
    def dimensions(self) -> int:
        return int(self._vectors.shape[2])

    @property
    def has_other_dimensions(self) -> bool:
        return bool(self._of_other_dimensions)

    @contextmanager
    def reading(self, dimensions: int = 0) -> Iterator[None]:
        """Brings it up to date, and keeps it so that all reads inside see the same entries.

        Given `dimensions`, it holds the vectors of that size.
        """
        with self.catalog.transaction():
            self._refresh()
            if dimensions not in (0, self.dimensions):
                self._hold_vectors_of(dimensions)
                query = "select number, vectors from episodes where model = ?"
                for number, vectors in self.catalog.rows(query, self._model):
                    self.embedded[number] = self._set_vectors(number, vectors)
            yield

    def episodes(self, numbers: Sequence[int]) -> list[StoredEpisode]:
        found = {number: self._decoded[number] for number in numbers if number in self._decoded}
        if missing := [number for number in numbers if number not in found]:
            loaded = {kept.number: kept for kept in self.catalog.numbered(missing)}
            self._decoded.update(loaded)
            found |= loaded
        return [found[number] for number in numbers]

    def oldest_first(self, numbers: Ints) -> Ints:
        """The order that breaks ties. Commits go by their time, since the newest are stored first."""
        return numbers[np.argsort(self._committed[numbers], kind="stable")]

    def nearest(self, vector: NDArray[np.float32], count: int, among: Mask) -> Ints:
        """Roughly the nearest tasks, by how many dimensions agree in sign: 48 bytes an episode, not 384."""
        numbers = self.oldest_first(np.flatnonzero(self.embedded & among))
        if len(numbers) <= count:
            return numbers
        distances = np.zeros(len(self.embedded), np.uint16)
        for signs, own in zip(self._signs.T, _signs(vector), strict=True):
            distances += np.bitwise_count(signs ^ own)
        return numbers[np.argsort(distances[numbers], kind="stable")[:count]]

    def cosines(self, numbers: Ints, vector: NDArray[np.float32]) -> NDArray[np.float32]:
        """By episode, and by each of its vectors."""
        own = self._vectors[numbers].astype(np.float32)
        lengths = np.sqrt(np.einsum("nvd,nvd->nv", own, own))
        return np.asarray(np.einsum("nvd,d->nv", own, vector) / np.maximum(lengths, 1))

    def _refresh(self) -> None:
        seq = self.catalog.mark().seq
        if seq == self._seq:
            return
        changed = sorted(
            row[0] for row in self.catalog.rows("select number from episodes where revision > ?", self._seq)
        )
        self.fields.remove(changed)
        for first in range(0, len(changed), _PAGE):
            self._load_episodes(changed[first : first + _PAGE])
        news = self.catalog.rows("select rowid, number, is_first from mentions where revision > ?", self._seq)
        gone = [number for number in changed if not self.present[number]]
        self.mentions.remove([*gone, *(number for _, number, is_first in news if is_first)])
        batches = [row[0] for row in news]
        for first in range(0, len(batches), _PAGE):
            self._load_mentions(batches[first : first + _PAGE])
        self.size, self._seq = int(self.present.sum()), seq

    def _load_episodes(self, numbers: list[int]) -> None:
        rows = self.catalog.rows(
            f"""select number, model, vectors, postings, coalesce(is_commit * time, 0)
                from episodes left join facets using (number) where number in {_listed(numbers)}"""
        )
        self._make_room(numbers[-1] + 1)
        for number, model, vectors, postings, committed in rows:
            self._committed[number] = committed
            self._decoded.pop(number, None)
            self.passages.pop(number, None)
            self.speech.pop(number, None)
            self._of_other_dimensions.discard(number)
            self.present[number] = postings is not None
            self.embedded[number] = model == self._model and self._set_vectors(number, vectors)
        postings = np.frombuffer(b"".join(row[3] or b"" for row in rows), np.uint64)
        self.fields.add(postings, {row[0] for row in rows if row[3]})

    def _load_mentions(self, batches: list[int]) -> None:
        rows = self.catalog.rows(f"select number, hashes from mentions where rowid in {_listed(batches)}")
        hashes = np.frombuffer(b"".join(row[1] for row in rows), np.uint32)
        numbers = np.repeat([row[0] for row in rows], [len(row[1]) // hashes.itemsize for row in rows])
        self.mentions.add(numbered(postings_of(hashes, 0, 0), numbers), {row[0] for row in rows})

    def _set_vectors(self, number: int, data: bytes) -> bool:
        vectors = np.frombuffer(data, np.int8).reshape(VECTORS, -1)
        if not self.dimensions:
            self._hold_vectors_of(vectors.shape[1])
        if vectors.shape[1] != self.dimensions:
            self._of_other_dimensions.add(number)
            return False
        self._vectors[number], self._signs[number] = vectors, _signs(vectors[0])
        return bool(data.strip(b"\0"))  # Zeros stand for texts that the model refused.

    def _hold_vectors_of(self, dimensions: int) -> None:
        self._vectors = np.zeros((len(self.present), VECTORS, dimensions), np.int8)
        self._signs = np.zeros((len(self.present), len(_signs(np.zeros(dimensions)))), np.uint64, order="F")
        self._of_other_dimensions.clear()

    def _make_room(self, rows: int) -> None:
        if rows > len(self.present):
            rows += rows // 4
            self.present, self.embedded = _grown(self.present, rows), _grown(self.embedded, rows)
            self._committed = _grown(self._committed, rows)
            self._vectors, self._signs = (
                _grown(self._vectors, rows),
                np.asfortranarray(_grown(self._signs, rows)),
            )


def _chars_said(speech: Sequence[Any]) -> int:
    return sum(len(each.text) + _CHARS_AN_OBJECT for each in speech)


def _grown(array: NDArray[Any], rows: int) -> NDArray[Any]:
    return np.concatenate([array, np.zeros((rows - len(array), *array.shape[1:]), array.dtype)])


def _signs(vector: NDArray[Any]) -> NDArray[np.uint64]:
    bits = np.packbits(vector > 0).tobytes()
    return np.frombuffer(bits + bytes(-len(bits) % 8), np.uint64)


def _listed(numbers: Sequence[int]) -> str:
    return f"({','.join(str(int(number)) for number in numbers)})"
