"""The default embedder: a mean-pooled sentence model on onnxruntime."""

import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from codemem.embedding.base import Vectors, prepare, unit_rows
from codemem.embedding.hub import DEFAULT_MODEL, canonical, find_file
from codemem.errors import EmbeddingError

# The int8 graph comes first: it is twice as fast.
GRAPHS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
MAX_TOKENS = 128
MAX_CHARS = MAX_TOKENS * 16  # The tokenizer reads all of a text before it truncates.


class OnnxEmbedder:
    def __init__(self, model: str = "") -> None:
        self._source = canonical(model or DEFAULT_MODEL)
        self.name = f"onnx:{self._source}"
        self._model: _Model | None = None
        self._loading = threading.Lock()

    def embed(self, texts: Sequence[str]) -> Vectors:
        try:
            model = self._load()
            # One at a time: int8 activations are scaled per batch, so neighbours would change a vector.
            return unit_rows([model.embed(prepare(text, MAX_CHARS)) for text in texts])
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
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        # Idle threads would otherwise spin on the cores that parsing and ranking need.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.add_session_config_entry("session.inter_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(str(graph), options, providers=["CPUExecutionProvider"])
        self._inputs = [node.name for node in self._session.get_inputs()]
        self._tokenizer = Tokenizer.from_file(str(vocabulary))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)

    def embed(self, text: str) -> Vectors:
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        tokens = self._session.run(None, {name: known[name] for name in self._inputs})[0][0]
        return np.asarray(tokens.mean(axis=0), dtype=np.float32)
