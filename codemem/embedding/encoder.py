"""An embedder that may fail without failing its caller."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

from codemem.embedding.base import Embedder, Vectors
from codemem.embedding.calibration import (
    Calibration,
    Scale,
    cache_path,
    calibrate,
    read_calibration,
    write_calibration,
)
from codemem.embedding.onnx import OnnxEmbedder
from codemem.errors import EmbeddingError

COOL_DOWN_SECONDS = 15.0

Result = TypeVar("Result")
log = logging.getLogger(__name__)


class Encoder:
    """Answers None while the model is down, and for good if there is no embedder."""

    def __init__(
        self, embedder: Embedder | None, cache_dir: Path, cool_down: float = COOL_DOWN_SECONDS
    ) -> None:
        self.name = embedder.name if embedder else "none"
        self.problem = ""  # Why the last call to the model failed; empty once one succeeds.
        self.dimensions = 0  # Of the latest vectors. An endpoint can put another model behind one name.
        self._embedder = embedder
        self._cool_down = cool_down
        self._retry_at = 0.0
        self._state = threading.Lock()
        self._cache_path = cache_path(cache_dir, self.name)
        self._calibration: Calibration | None = None
        self._calibrating = threading.Lock()

    def load_ahead(self) -> None:
        """Begin to load a local model, while the caller goes on."""
        if isinstance(self._embedder, OnnxEmbedder):
            self._embedder.load_ahead()

    def encode(self, texts: Sequence[str]) -> Vectors | None:
        """A unit row for each text, or zeros for one that the model refuses."""
        if not texts:
            return np.empty((0, 0), dtype=np.float32)
        if (vectors := self._attempt(lambda embedder: embedder.embed(texts))) is not None:
            self.dimensions = vectors.shape[1]
        return vectors

    def scale(self, text: str) -> Scale | None:
        """How to read cosines with `text`; None if they mean nothing or the scale is unknown."""
        calibration = self._current(self._calibration) or self._calibrate()
        return calibration.scale(text) if calibration else None

    def _current(self, calibration: Calibration | None) -> Calibration | None:
        return calibration if calibration and self.dimensions in (0, calibration.dimensions) else None

    def _calibrate(self) -> Calibration | None:
        # Callers wait for a working model's measurement, but not for a retry of a dead one.
        if not self._calibrating.acquire(blocking=not self.problem):
            return None
        try:
            known = self._current(self._calibration)
            self._calibration = known or self._current(read_calibration(self._cache_path))
            if self._calibration is None and (measured := self._attempt(calibrate)):
                write_calibration(self._cache_path, measured)
                self._calibration, self.dimensions = measured, measured.dimensions
            return self._calibration
        finally:
            self._calibrating.release()

    def _attempt(self, work: Callable[[Embedder], Result]) -> Result | None:
        if self._embedder is None or not self._take_turn():
            return None
        try:
            result = work(self._embedder)
        except EmbeddingError as error:
            self._report(str(error))
            return None
        self._report("")
        return result

    def _take_turn(self) -> bool:
        """While the model is down, one caller tries it after each cool-down and the others pass."""
        with self._state:
            if not self.problem:
                return True
            if time.monotonic() < self._retry_at:
                return False
            self._retry_at = time.monotonic() + self._cool_down
            return True

    def _report(self, problem: str) -> None:
        with self._state:
            if problem and not self.problem:
                log.warning("Going on without embeddings until the model works again: %s", problem)
            elif self.problem and not problem:
                log.info("%s works again", self.name)
            self.problem = problem
            self._retry_at = time.monotonic() + self._cool_down
