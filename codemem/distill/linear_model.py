"""A logistic regression over named features. `tools/train.py` writes its weights."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

WEIGHTS = Path(__file__).parent / "weights"
SCALE = 1024
"""Weights are stored as whole multiples of its inverse, so that every machine gives the same episodes."""

Features = Mapping[str, float]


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
        logit = (float(values @ self.weights[rows]) + self.bias) / SCALE
        return round(0.5 + 0.5 * float(np.tanh(logit / 2)), 6)

    def __contains__(self, name: str) -> bool:
        return feature_hash(name) in self._known

    @cached_property
    def _known(self) -> frozenset[int]:
        return frozenset(self.hashes.tolist())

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
    names = dict.fromkeys(_grams(prefix, tokens))
    return dict.fromkeys(names, length / len(names) ** 0.5) if names else {}


def _grams(prefix: str, tokens: Sequence[str]) -> Iterator[str]:
    yield from (f"{prefix}:{token}" for token in tokens)
    yield from (f"{prefix}:{one} {other}" for one, other in pairwise(tokens))
