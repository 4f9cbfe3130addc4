import sys

import pytest

from codemem.embedding import load_embedder
from codemem.errors import EmbeddingError
from codemem.settings import Settings

SETTINGS = Settings(embedder="sentence-transformers:sentence-transformers/all-MiniLM-L6-v2")


def test_the_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(EmbeddingError, match=r"install .*\[sentence-transformers\]"):
        load_embedder(SETTINGS).embed(["a"])


def test_vectors_agree_with_those_of_the_same_model_on_onnx():
    pytest.importorskip("sentence_transformers")
    texts = ["The cache is never invalidated", "a\ud800\0b"]
    cosines = (load_embedder(SETTINGS).embed(texts) * load_embedder(Settings()).embed(texts)).sum(axis=1)
    assert cosines.min() > 0.95
