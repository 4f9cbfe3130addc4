"""The default embedder: a mean-pooled sentence model on onnxruntime."""

import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from codemem.embedding.base import Vectors, prepare, unit_rows
from codemem.embedding.hub import DEFAULT_MODEL, canonical, find_file
from codemem.errors import EmbeddingError
from codemem.plumbing.lazy import Lazy

# The int8 graph comes first: it is twice as fast.
GRAPHS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
MAX_TOKENS = 128
MAX_CHARS = MAX_TOKENS * 16  # The tokenizer reads all of a text before it truncates.
_MANY_TEXTS, _MOST_THREADS = 48, 4


class OnnxEmbedder:
    def __init__(self, model: str = "") -> None:
        self._source = canonical(model or DEFAULT_MODEL)
        self.name = f"onnx:{self._source}"
        self._model: _Model | None = None
        self._loading = threading.Lock()

    def embed(self, texts: Sequence[str]) -> Vectors:
        try:
            return unit_rows(self._load().embed([prepare(text, MAX_CHARS) for text in texts]))
        except Exception as error:  # onnxruntime and tokenizers have no narrower common class.
            raise EmbeddingError(f"{self.name} could not be run: {error}") from error

    def load_ahead(self) -> None:
        """In a thread. It downloads nothing, since a process that is to end waits for it."""

        def load() -> None:
            with suppress(Exception):  # `embed` tries again, and says why it cannot.
                self._load(may_download=False)

        threading.Thread(target=load, name="codemem-model").start()

    def _load(self, may_download: bool = True) -> "_Model":
        with self._loading:
            if self._model is None:
                graph = find_file(self._source, GRAPHS, may_download)
                self._model = _Model(graph, find_file(self._source, ["tokenizer.json"], may_download))
            return self._model


class _Model:
    def __init__(self, graph: Path, vocabulary: Path) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        from tokenizers import Tokenizer

        self._session = _session_of(graph)
        self._narrow_session = Lazy(partial(_session_of, graph, threads=1))
        self._inputs = [node.name for node in self._session.get_inputs()]
        self._tokenizer = Tokenizer.from_file(str(vocabulary))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)

    def embed(self, texts: Sequence[str]) -> list[Vectors]:
        """One at a time: int8 activations are scaled per batch, so neighbours would change a vector."""
        if len(texts) < _MANY_TEXTS:
            return [self._vector(self._session, text) for text in texts]
        # A text for each core takes a third less CPU than all cores for each text.
        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS), "codemem-embed") as threads:
            return list(threads.map(partial(self._vector, self._narrow_session()), texts))

    def _vector(self, session: Any, text: str) -> Vectors:
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        tokens = session.run(None, {name: known[name] for name in self._inputs})[0][0]
        return np.asarray(tokens.mean(axis=0), dtype=np.float32)


def _session_of(graph: Path, threads: int = 0) -> Any:
    """With 0, one text has all cores."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Idle threads would otherwise spin on the cores that parsing and ranking need.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("session.inter_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(str(graph), options, providers=["CPUExecutionProvider"])
