"""Any sentence-transformers model. An extra, because it needs torch."""

import threading
from collections.abc import Sequence
from typing import Any

from codemem.embedding.base import Vectors, prepare, unit_rows
from codemem.embedding.hub import canonical, located
from codemem.errors import EmbeddingError
from codemem.plumbing.extras import advice_on

MAX_CHARS = 4_000


class SentenceTransformerEmbedder:
    def __init__(self, model: str) -> None:
        self._source = canonical(model)
        self.name = f"sentence-transformers:{self._source}"
        self._model: Any = None
        self._lock = threading.Lock()  # Held while encoding too: each call reconfigures the tokenizer.

    def embed(self, texts: Sequence[str]) -> Vectors:
        inputs = [prepare(text, MAX_CHARS) for text in texts]
        try:
            with self._lock:
                if self._model is None:
                    place, commit = located(self._source)
                    self._model = library().SentenceTransformer(place, revision=commit)
                return unit_rows(self._model.encode(inputs, show_progress_bar=False))
        except Exception as error:  # torch, transformers and the hub have no narrower common class.
            raise EmbeddingError(f"{self.name} could not be run: {error}") from error


def library() -> Any:
    try:
        import sentence_transformers
    except ImportError as error:
        raise ImportError(f"{error}. {advice_on('sentence-transformers')}") from error
    return sentence_transformers
