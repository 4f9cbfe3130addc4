import threading

import numpy as np

from codemem.embedding import hub
from codemem.embedding.onnx import OnnxEmbedder


def test_a_model_that_is_loading_ahead_gives_the_same_vectors():
    expected = OnnxEmbedder().embed(["a test"])
    embedder = OnnxEmbedder()
    embedder.load_ahead()
    assert np.array_equal(embedder.embed(["a test"]), expected)


def test_loading_ahead_downloads_nothing(monkeypatch, tmp_path):
    asked = []
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(hub, "_download", lambda *file: asked.append(file))
    before = set(threading.enumerate())
    OnnxEmbedder().load_ahead()
    for thread in set(threading.enumerate()) - before:
        thread.join(30)
    assert asked == []
