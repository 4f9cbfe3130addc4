"""What every embedder promises, and the steps that they share."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

Vectors = NDArray[np.float32]

BLANK = "."  # Endpoints refuse an empty input.


class Embedder(Protocol):
    @property
    def name(self) -> str:
        """The identity of the vectors: those of one name can be compared. Loads nothing."""

    def embed(self, texts: Sequence[str]) -> Vectors:
        """A unit row for each text, or zeros for one that is refused.

        Raises `EmbeddingError`. Safe to call from many threads.
        """


def prepare(text: str, max_chars: int) -> str:
    """The start of `text`, never blank, without the NULs and lone surrogates that tokenizers refuse."""
    start = text.lstrip()[:max_chars].replace("\0", " ")
    return start.encode(errors="replace").decode().strip() or BLANK


def unit_rows(rows: ArrayLike) -> Vectors:
    """Scale each row to length 1. Raises `ValueError` unless the rows are vectors of one size."""
    matrix = np.asarray(rows, dtype=np.float64)
    if matrix.shape == (0,):
        return np.empty((0, 0), dtype=np.float32)
    if matrix.ndim != 2:
        raise ValueError("the embeddings are not vectors")
    lengths = np.linalg.norm(matrix, axis=1, keepdims=True)
    if not (np.isfinite(lengths).all() and lengths.all()):
        raise ValueError("an embedding is zero or not finite")
    return np.asarray(matrix / lengths, dtype=np.float32)
