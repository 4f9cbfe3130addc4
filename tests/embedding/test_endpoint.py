import json
import socket

import numpy as np
import pytest

from codemem.embedding.base import unit_rows
from codemem.embedding.endpoint import MAX_CHARS, EndpointEmbedder
from codemem.errors import EmbeddingError
from codemem.settings import Settings
from tests.embedding.endpoints import DRIP, HANG, word_counts


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr("time.sleep", taken.append)
    return taken


def embedder(url, **settings):
    return EndpointEmbedder("small", Settings(embedding_url=url, **settings))


def reply(*rows):
    return json.dumps({"data": [{"index": index, "embedding": vector} for index, vector in rows]})


def test_batches_keep_to_the_limit_and_rows_to_the_order_of_the_texts(endpoint):
    texts = [f"text number {n}" for n in range(23)]
    vectors = embedder(endpoint.url).embed(texts)
    assert [len(request["input"]) for request in endpoint.requests] == [10, 10, 3]
    assert np.array_equal(vectors, unit_rows([word_counts(text) for text in texts]))


@pytest.mark.parametrize("tail", ["", "/", "/embeddings"])
def test_the_request_carries_model_key_and_dimensions(endpoint, tail):
    model = embedder(endpoint.url + tail, embedding_api_key="k", embedding_dimensions=64)
    model.embed(["a"])
    expected = {"path": "/v1/embeddings", "key": "Bearer k", "model": "small", "dimensions": 64}
    assert expected.items() <= endpoint.requests[0].items()
    assert model.name == "openai:small@64"


def test_blank_broken_and_long_texts_are_made_acceptable(endpoint):
    embedder(endpoint.url).embed(["", " \0\n", "a\ud800", "x" * 100_000])
    assert endpoint.requests[0]["input"] == [".", ".", "a?", "x" * MAX_CHARS]


@pytest.mark.parametrize("failure", [(429, "", {}), (503, "", {"Retry-After": "soon"}), HANG])
def test_a_passing_failure_is_retried(endpoint, failure):
    endpoint.script = [failure]
    assert len(embedder(endpoint.url, embedding_timeout=0.5).embed(["a"])) == 1


def test_retry_after_sets_the_pause(endpoint, pauses):
    endpoint.script = [(429, "", {"Retry-After": "7"})]
    embedder(endpoint.url).embed(["a"])
    assert pauses == [7]


def test_pauses_double(endpoint, pauses):
    endpoint.script = [(500, "", {})] * 3
    embedder(endpoint.url).embed(["a"])
    assert pauses == [0.5, 1, 2]


@pytest.mark.parametrize(
    ("failure", "cause", "tries"),
    [
        ((500, "", {}), "HTTP 500", 4),
        ((401, "bad key for: private text", {}), "CODEMEM_EMBEDDING_API_KEY", 1),
        ((429, "", {"Retry-After": "3600"}), "rate limit", 1),
        ((429, "", {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}), "rate limit", 1),
    ],
)
def test_a_lasting_failure_names_its_cause_but_not_the_input(endpoint, failure, cause, tries):
    endpoint.script = [failure] * 5
    with pytest.raises(EmbeddingError, match=cause) as raised:
        embedder(endpoint.url).embed(["private text"])
    assert len(endpoint.requests) == tries
    assert "private" not in str(raised.value)


@pytest.mark.parametrize("reply", [HANG, DRIP])
def test_a_reply_that_does_not_end_times_out(endpoint, reply):
    endpoint.script = [reply] * 4
    with pytest.raises(EmbeddingError, match="did not answer"):
        embedder(endpoint.url, embedding_timeout=0.1).embed(["a"])


def test_no_retry_waits_past_the_time_of_the_whole_request(endpoint, pauses):
    endpoint.script = [(429, "", {"Retry-After": "19"})]
    with pytest.raises(EmbeddingError, match="429"):
        embedder(endpoint.url, embedding_timeout=5).embed(["a"])
    assert pauses == []


@pytest.mark.parametrize("refused", [{0}, {9, 10}, {3, 4, 22}, set(range(23))])
def test_a_refused_text_costs_no_other_its_vector(endpoint, refused):
    texts = [f"{'forbidden' if n in refused else 'text'} number {n}" for n in range(23)]
    endpoint.refuses = lambda batch: any("forbidden" in text for text in batch)
    expected = unit_rows(list(map(word_counts, texts)))
    expected[list(refused)] = 0
    model = embedder(endpoint.url)
    assert np.array_equal(model.embed(texts), expected)
    model.embed(["text"] * 10)
    assert len(endpoint.requests[-1]["input"]) == 10


def test_a_batch_that_is_too_large_is_split_and_later_ones_are_smaller(endpoint):
    texts, model = [f"text number {n}" for n in range(23)], embedder(endpoint.url)
    endpoint.refuses = lambda batch: len(batch) > 3
    assert np.array_equal(model.embed(texts), unit_rows(list(map(word_counts, texts))))
    endpoint.requests.clear()
    model.embed(texts)
    assert max(len(request["input"]) for request in endpoint.requests) <= 3


def test_a_text_that_is_too_long_for_the_provider_is_shortened(endpoint):
    endpoint.refuses = lambda batch: max(map(len, batch)) > 600
    vectors = embedder(endpoint.url).embed(["word " * 700, "short"])
    assert np.array_equal(vectors[1:], unit_rows([word_counts("short")]))
    assert vectors[0] @ unit_rows([word_counts("word")])[0] > 0.99


def test_an_endpoint_that_refuses_every_text_is_failing_and_no_text_is_blamed(endpoint):
    endpoint.refuses = lambda batch: True
    with pytest.raises(EmbeddingError, match="the model's name"):
        embedder(endpoint.url).embed(["a"] * 10)
    assert len(endpoint.requests) == 2


def test_a_closed_port_is_reported():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(EmbeddingError, match="CODEMEM_EMBEDDING_URL"):
            embedder(f"http://127.0.0.1:{reserved.getsockname()[1]}").embed(["a"])


@pytest.mark.parametrize(
    "body",
    [
        "<html>",
        "{}",
        reply((0, [1])),
        reply((0, [1]), (0, [1])),
        reply((0, [1]), (1, [1, 2])),
        reply((0, [1]), (1, [0])),
        reply((0, []), (1, [])),
        reply((0, [1]), (1, "AAAA")),
        reply((0, [1]), (1, [float("nan")])),
    ],
)
def test_a_malformed_reply_is_an_embedding_error(endpoint, body):
    endpoint.script = [(200, body, {})]
    with pytest.raises(EmbeddingError, match="malformed"):
        embedder(endpoint.url).embed(["a", "b"])
