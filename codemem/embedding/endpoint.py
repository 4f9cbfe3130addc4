"""Any endpoint that speaks OpenAI's `POST /embeddings`. One text that it refuses costs no other a vector.

A provider that changes its model but keeps the name and the dimension is not noticed.
"""

import logging
from collections.abc import Sequence

import numpy as np

from codemem.embedding.base import Vectors, prepare, unit_rows
from codemem.embedding.endpoint_requests import RefusedInput, Requests
from codemem.errors import EmbeddingError
from codemem.settings import Settings

MAX_CHARS = 4_000  # Inside the usual limit of 8,192 tokens, even at two tokens a character.
_SHORT_CHARS = 256  # No endpoint refuses this for its length.
_HARMLESS = "a test"

_Rows = list[list[float] | None]
log = logging.getLogger(__name__)


class EndpointEmbedder:
    def __init__(self, model: str, settings: Settings) -> None:
        dimensions = settings.embedding_dimensions
        self.name = f"openai:{model}@{dimensions}" if dimensions else f"openai:{model}"
        self._requests = Requests(self.name, model, settings)
        self._batch_size = settings.embedding_batch_size

    def embed(self, texts: Sequence[str]) -> Vectors:
        inputs = [prepare(text, MAX_CHARS) for text in texts]
        rows: _Rows = []
        usual: list[list[float]] = []  # It gives the width, even if every text is refused.
        while batch := inputs[len(rows) : len(rows) + self._batch_size]:
            if (accepted := self._accepted(batch)) is None:
                usual = usual or self._requests.embed([_HARMLESS])  # If that fails too, no text is to blame.
            rows += accepted or self._in_parts(batch)
        try:
            known = unit_rows([*(row for row in rows if row is not None), *usual])
        except ValueError as error:
            raise EmbeddingError(f"{self.name} sent a malformed reply: {error}") from error
        vectors = np.zeros((len(rows), known.shape[1]), np.float32)
        vectors[[row is not None for row in rows]] = known[: len(known) - len(usual)]
        return vectors

    def _accepted(self, batch: list[str]) -> _Rows | None:
        try:
            return [*self._requests.embed(batch)]
        except RefusedInput:
            return None

    def _in_parts(self, refused: list[str]) -> _Rows:
        if len(refused) == 1:
            return self._shortened(refused[0])
        size = (len(refused) + 1) // 2
        first, second = refused[:size], refused[size:]
        of_first, of_second = self._accepted(first), self._accepted(second)
        if of_first and of_second and size < self._batch_size:
            log.info("%s refuses %d texts at once, so it now gets %d", self.name, len(refused), size)
            self._batch_size = size
        return (of_first or self._in_parts(first)) + (of_second or self._in_parts(second))

    def _shortened(self, text: str) -> _Rows:
        while len(text) > _SHORT_CHARS:
            text = text[: len(text) // 2]
            if accepted := self._accepted([text]):
                return accepted
        log.warning("%s refuses one text, which is searched by its words alone", self.name)
        return [None]
