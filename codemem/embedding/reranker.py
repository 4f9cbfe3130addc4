"""A cross-encoder, which reads a query and a text together. An extra, because it needs torch."""

import logging
import threading
from collections.abc import Sequence
from typing import Any

from codemem.embedding.base import prepare
from codemem.embedding.hub import canonical, located
from codemem.embedding.sentence_transformer import library

_MAX_TOKENS, _QUERY_CHARS, _TEXT_CHARS = 256, 400, 1_000
_log = logging.getLogger(__name__)


class Reranker:
    def __init__(self, model: str) -> None:
        self._source = canonical(model)
        self._model: Any = None
        self._is_broken = False
        self._lock = threading.Lock()

    def logits(self, query: str, texts: Sequence[str]) -> list[float] | None:
        """Higher is more related. None from the first failure on, which is logged: a search must go on."""
        pairs = [(prepare(query, _QUERY_CHARS), prepare(text, _TEXT_CHARS)) for text in texts]
        with self._lock:
            if self._is_broken:
                return None
            try:
                if self._model is None:
                    place, commit = located(self._source)
                    self._model = library().CrossEncoder(place, revision=commit, max_length=_MAX_TOKENS)
                found = self._model.predict(pairs, activation_fn=lambda raw: raw, show_progress_bar=False)
                return [float(each) for each in found]
            except Exception as error:  # torch, transformers and the hub have no narrower common class.
                _log.warning("Going on without CODEMEM_RERANKER, %s: %s", self._source, error)
                self._is_broken = True
                return None
