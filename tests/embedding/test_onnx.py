import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from codemem.embedding import load_embedder
from codemem.embedding.hub import DEFAULT_MODEL, find_file
from codemem.embedding.onnx import OnnxEmbedder
from codemem.errors import EmbeddingError
from codemem.settings import Settings

TEXTS = ["The cache is never invalidated", "", "a\ud800\0b", "word " * 200_000]


@pytest.fixture(scope="module")
def vectors():
    return OnnxEmbedder().embed(TEXTS)


def test_any_text_gives_a_unit_row(vectors):
    assert (vectors.shape, vectors.dtype) == ((4, 384), np.float32)
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1)


def test_a_vector_depends_on_neither_its_batch_nor_other_threads(vectors):
    embedder = OnnxEmbedder()
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(np.vstack(list(pool.map(lambda text: embedder.embed([text]), TEXTS))), vectors)


def test_many_texts_get_the_vectors_that_each_gets_alone():
    embedder, texts = OnnxEmbedder(), [f"Fix crash {number}. " * (1 + number % 30) for number in range(60)]
    assert np.array_equal(embedder.embed(texts), np.vstack([embedder.embed([text]) for text in texts]))


def test_a_folder_serves_as_a_model(vectors):
    folder = find_file(DEFAULT_MODEL, ["tokenizer.json"]).parent
    assert np.array_equal(load_embedder(Settings(embedder=f"onnx:{folder}")).embed(TEXTS), vectors)


def test_a_missing_model_fails_on_use_and_says_what_is_missing(tmp_path):
    embedder = OnnxEmbedder(str(tmp_path))
    with pytest.raises(EmbeddingError, match=r"has no .*model\.onnx"):
        embedder.embed(["a"])


@pytest.mark.usefixtures("vectors")
def test_imports_wait_for_the_first_text_and_a_cached_model_needs_no_hub():
    script = """
import sys
from codemem.embedding import load_embedder
from codemem.settings import Settings
heavy = lambda: print(sorted({"onnxruntime", "huggingface_hub", "httpx", "pydantic"} & set(sys.modules)))
embedder = load_embedder(Settings())
heavy()
embedder.embed(["a"])
heavy()
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n['onnxruntime']\n"
