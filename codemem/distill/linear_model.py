"""A logistic regression over named features. `tools/train.py` writes its weights."""

import math
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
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
Bag = tuple[str, Sequence[str], float]
"""The arguments of `bag_of`."""


@dataclass(frozen=True)
class LinearModel:
    """Features are known by their hashes, so a model holds none of the text that it was trained on."""

    hashes: NDArray[np.uint32]
    weights: NDArray[np.int16]
    bias: int

    def probability(self, features: Features) -> float:
        wanted = np.fromiter(map(feature_hash, features), np.uint32, len(features))
        values = np.fromiter(features.values(), np.float64, len(features))
        return self._chance(float(values @ self._weights_of(wanted)))

    def probabilities(self, examples: Sequence[Sequence[Bag]]) -> list[float]:
        """The `probability` of the `features_in` each example. For many, it is several times as fast."""
        if not (bags := list(chain.from_iterable(examples))):
            return [self._chance(0)] * len(examples)
        prefixes, tokens, lengths = zip(*bags, strict=True)
        hashes, bag = _distinct_hashes(prefixes, tokens)
        sizes = np.maximum(np.bincount(bag, minlength=len(bags)), 1)
        sums = np.bincount(bag, self._weights_of(hashes), len(bags)) * lengths / np.sqrt(sizes)
        example = np.repeat(np.arange(len(examples)), list(map(len, examples)))
        return list(map(self._chance, np.bincount(example, sums, len(examples)).tolist()))

    def _weights_of(self, hashes: NDArray[np.uint32]) -> NDArray[np.int16]:
        rows = np.minimum(self.hashes.searchsorted(hashes), len(self.hashes) - 1)
        return np.asarray(self.weights[rows] * (self.hashes[rows] == hashes))

    def _chance(self, total: float) -> float:
        return round(0.5 + 0.5 * math.tanh((total + self.bias) / SCALE / 2), 6)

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
    """The tokens and their pairs as features, together a vector of that `length`. `prefix` may be empty."""
    names = dict.fromkeys(_grams(_start(prefix), tokens))
    return dict.fromkeys(names, length / len(names) ** 0.5) if names else {}


def features_in(bags: Iterable[Bag]) -> dict[str, float]:
    return {name: value for bag in bags for name, value in bag_of(*bag).items()}


def _start(prefix: str) -> str:
    return prefix and f"{prefix}:"


def _grams(start: str, tokens: Sequence[str]) -> Iterator[str]:
    yield from (f"{start}{token}" for token in tokens)
    yield from (f"{start}{one} {other}" for one, other in pairwise(tokens))


def _distinct_hashes(
    prefixes: Sequence[str], bags: Sequence[Sequence[str]]
) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """The hashes of all the bags' `_grams` in order, and the bag that each is from. A test compares them.

    A checksum can go on from another: a token's from its prefix's, and a pair's from its first token's.
    """
    bag = np.repeat(np.arange(len(bags), dtype=np.uint64), list(map(len, bags)))
    tokens = list(map(str.encode, chain.from_iterable(bags)))
    starts = {prefix: feature_hash(_start(prefix)) for prefix in set(prefixes)}
    singles = list(map(zlib.crc32, tokens, np.array(list(map(starts.get, prefixes)))[bag].tolist()))
    pairs = np.fromiter(map(zlib.crc32, tokens[1:], map(zlib.crc32, repeat(b" "), singles)), np.uint64)
    is_inside = bag[1:] == bag[:-1]
    keys = np.concatenate([np.array(singles, np.uint64) << 32 | bag, (pairs << 32 | bag[1:])[is_inside]])
    keys.sort()
    keys = np.concatenate([keys[:1], keys[1:][keys[1:] != keys[:-1]]])
    return (keys >> 32).astype(np.uint32), (keys & 0xFFFFFFFF).astype(np.int64)
