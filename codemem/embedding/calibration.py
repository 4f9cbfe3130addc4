"""Puts every model's cosines on one scale, so that one set of weights and one threshold serve all.

Chinese probes stand in for all non-Latin scripts. A model that cannot tell them apart, such as the default
one, is not used for such a query.
"""

import contextlib
import hashlib
import os
import threading
import unicodedata
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from codemem.embedding import probes
from codemem.embedding.base import Embedder, Vectors
from codemem.errors import EmbeddingError

MIN_SPREAD = 0.01  # Below this gap between the two cosines, scaling would only magnify noise.
# A model that cannot read a script sees unknown tokens, so all texts in it look alike.
MAX_UNRELATED_LIKENESS = 0.5
DEVIATIONS = 5.1  # Where the default model puts two wordings of one issue.
NOISE_SHARE = 0.6  # By pairs alone a noisy model is never silent; by noise alone it is too shy.
SCRIPT_SAMPLE_CHARS = 600
WIDE_LETTER_WEIGHT = 3  # A Chinese character says about as much as three Latin letters.


@dataclass(frozen=True)
class Scale:
    """A model's typical cosines of unrelated issues, their deviation, and two wordings of the same one."""

    unrelated: float
    deviation: float
    same: float

    def apply(self, cosines: Vectors) -> Vectors:
        """Map `unrelated` to 0, and to 1 a cosine between `same` and the farthest that chance reaches."""
        unit = NOISE_SHARE * DEVIATIONS * self.deviation + (1 - NOISE_SHARE) * (self.same - self.unrelated)
        return (cosines - self.unrelated) / unit


@dataclass(frozen=True)
class Calibration:
    latin: Scale
    non_latin: Scale | None  # None if the model cannot tell such texts apart.
    dimensions: int = 0

    def scale(self, text: str) -> Scale | None:
        return self.latin if _is_mostly_latin(text) else self.non_latin


def calibrate(embedder: Embedder) -> Calibration:
    vectors = _embedded(embedder, probes.LATIN)
    latin = _measure(vectors)
    spread = latin.same - latin.unrelated
    if spread < MIN_SPREAD:
        raise EmbeddingError(f"{embedder.name} does not tell related texts from unrelated ones")
    other = _measure(_embedded(embedder, probes.CHINESE))
    likeness = (other.unrelated - latin.unrelated) / spread
    readable = likeness < MAX_UNRELATED_LIKENESS and other.same - other.unrelated >= MIN_SPREAD
    return Calibration(latin, other if readable else None, vectors.shape[1])


def cache_path(cache_dir: Path, model: str) -> Path:
    """Where a model's calibration is kept. Other probes give another path."""
    key = repr((model, probes.LATIN, probes.CHINESE, MIN_SPREAD, MAX_UNRELATED_LIKENESS))
    return cache_dir / f"calibration-{hashlib.sha256(key.encode()).hexdigest()[:16]}.json"


def read_calibration(path: Path) -> Calibration | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Calibration)
    except (OSError, msgspec.DecodeError):
        return None


def write_calibration(path: Path, calibration: Calibration) -> None:
    """Replace the file atomically. A failure only costs the next process a measurement."""
    draft = path.with_suffix(f".{os.getpid()}-{threading.get_ident()}.tmp")
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(msgspec.json.encode(calibration))
        draft.replace(path)


def _embedded(embedder: Embedder, pairs: probes.Pairs) -> Vectors:
    return embedder.embed([text for pair in pairs for text in pair])


def _measure(vectors: Vectors) -> Scale:
    cosines = vectors[0::2] @ vectors[1::2].T
    paired = np.eye(len(cosines), dtype=bool)
    unrelated = cosines[~paired]
    return Scale(float(unrelated.mean()), float(unrelated.std()), float(cosines[paired].mean()))


def _is_mostly_latin(text: str) -> bool:
    balance = 0
    for letter in filter(str.isalpha, text.lstrip()[:SCRIPT_SAMPLE_CHARS]):
        if letter.isascii() or "LATIN" in unicodedata.name(letter, ""):
            balance += 1
        else:
            balance -= WIDE_LETTER_WEIGHT if unicodedata.east_asian_width(letter) == "W" else 1
    return balance >= 0
