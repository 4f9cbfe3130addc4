"""A logistic regression over named features. `tools/train.py` writes its weights."""

import math
import zlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain, pairwise, repeat
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

WEIGHTS = Path(__file__).parent / "weights"
SCALE = 1024
"""Weights are stored as whole multiples of its inverse, so that every machine gives the same episodes."""

Features = Mapping[str, float]
Bag = tuple[bytes, Collection[bytes], float]
"""Features whose names have one prefix, and which have one value: the prefix, the rest of each, the value."""


@dataclass(frozen=True)
class LinearModel:
    """Features are known by their hashes, so a model holds none of the text that it was trained on."""

    hashes: NDArray[np.uint32]
    weights: NDArray[np.int16]
    bias: int

    def probability(self, features: Features) -> float:
        wanted = np.fromiter(map(feature_hash, features), np.uint32, len(features))
        rows = np.minimum(np.searchsorted(self.hashes, wanted), len(self.hashes) - 1)
        values = np.fromiter(features.values(), np.float64, len(features)) * (self.hashes[rows] == wanted)
        return self._chance(float(values @ self.weights[rows]))

    def probability_of_bags(self, bags: Iterable[Bag]) -> float:
        """That of `features_in(bags)`, several times as fast: a checksum can go on from its prefix's."""
        total, weight_of = 0.0, self._weight_by_hash.get
        for prefix, names, value in bags:
            hashes = map(zlib.crc32, names, repeat(zlib.crc32(prefix)))
            total += value * sum(filter(None, map(weight_of, hashes)))
        return self._chance(total)

    def _chance(self, total: float) -> float:
        return round(0.5 + 0.5 * math.tanh((total + self.bias) / SCALE / 2), 6)

    def __contains__(self, name: str) -> bool:
        return feature_hash(name) in self._weight_by_hash

    @cached_property
    def _weight_by_hash(self) -> dict[int, int]:
        return dict(zip(self.hashes.tolist(), self.weights.tolist(), strict=True))

    def save(self, name: str) -> None:
        np.savez_compressed(WEIGHTS / name, hashes=self.hashes, weights=self.weights, bias=self.bias)
        model.cache_clear()


@cache
def model(name: str) -> LinearModel:
    with np.load(WEIGHTS / f"{name}.npz") as saved:
        return LinearModel(saved["hashes"], saved["weights"], int(saved["bias"]))


def feature_hash(name: str) -> int:
    return zlib.crc32(name.encode(errors="replace"))


def bag_of(prefix: str, tokens: Sequence[str], length: float = 1.0) -> dict[str, float]:
    """The tokens and their pairs as features, together a vector of that `length`."""
    grams = grams_of([token.encode("utf-8", "replace") for token in tokens])
    return features_in([bag(f"{prefix}:".encode(), grams, length)])


def grams_of(tokens: Sequence[bytes]) -> Collection[bytes]:
    return dict.fromkeys(chain(tokens, map(b" ".join, pairwise(tokens))))


def bag(prefix: bytes, grams: Collection[bytes], length: float) -> Bag:
    return prefix, grams, length / (len(grams) or 1) ** 0.5


def features_in(bags: Iterable[Bag]) -> dict[str, float]:
    return {(prefix + name).decode(): value for prefix, names, value in bags for name in names}
