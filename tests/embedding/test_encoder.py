import numpy as np
import pytest

from codemem.embedding import Encoder, Scale, load_embedder
from codemem.settings import Settings

REFUSAL = (401, "", {})


def remote(endpoint, folder, model="small", **options):
    settings = Settings(embedder=f"openai:{model}", embedding_url=endpoint.url)
    return Encoder(load_embedder(settings), folder, **options)


@pytest.fixture(scope="module")
def minilm(tmp_path_factory):
    return Encoder(load_embedder(Settings()), tmp_path_factory.mktemp("cache"))


def test_a_scale_is_linear_and_not_clipped():
    cosines = np.array([0.6, 0.7, 0.9, 1.0])
    assert np.allclose(Scale(0.7, 0.2 / 5.1, 0.9).apply(cosines), [-0.5, 0, 1, 1.5])
    assert Scale(0.7, 0.1, 0.9).apply(cosines)[2] < 0.6


def test_a_rewording_lands_near_one_and_an_unrelated_issue_near_zero(minilm):
    query = "Uploading a large file fails with a timeout"
    vectors = minilm.encode([query, "Big attachments time out while being sent", "Wrong colour in dark mode"])
    same, unrelated = minilm.scale(query).apply(vectors[1:] @ vectors[0])
    assert same > 0.7
    assert abs(unrelated) < 0.35


@pytest.mark.parametrize("text", ["上传大文件时 upload_file 超时", "Загрузка файла не работает"])
def test_an_english_model_has_no_scale_for_other_scripts(minilm, text):
    assert minilm.scale(text) is None


@pytest.mark.parametrize("text", ["", "Échec du téléversement", "The label 名前 is cut off in the header"])
def test_mostly_latin_text_has_a_scale(minilm, text):
    assert minilm.scale(text) == minilm.scale("plain")


def test_a_failure_is_logged_once_and_the_model_left_alone(endpoint, tmp_path, caplog):
    endpoint.script = [REFUSAL]
    encoder = remote(endpoint, tmp_path)
    assert [encoder.encode(["a"]), encoder.encode(["b"]), encoder.scale("c")] == [None] * 3
    assert len(endpoint.requests) == 1
    assert "HTTP 401" in encoder.problem
    assert caplog.text.count("HTTP 401") == 1


def test_the_encoder_recovers_after_the_cool_down(endpoint, tmp_path):
    endpoint.script = [REFUSAL]
    encoder = remote(endpoint, tmp_path, cool_down=0)
    assert encoder.scale("a") is None
    assert encoder.scale("a") is not None
    assert encoder.problem == ""


def test_a_cached_calibration_serves_its_own_model_while_that_is_down(endpoint, tmp_path):
    scale = remote(endpoint, tmp_path).scale("a")
    endpoint.script = [REFUSAL] * 2
    assert remote(endpoint, tmp_path).scale("a") == scale is not None
    assert remote(endpoint, tmp_path, model="large").scale("a") is None


def test_a_damaged_or_unwritable_cache_is_measured_anew(endpoint, tmp_path):
    scale = remote(endpoint, tmp_path).scale("a")
    (cached,) = tmp_path.iterdir()
    cached.write_text('{"latin":')
    assert remote(endpoint, tmp_path).scale("a") == scale
    assert remote(endpoint, cached / "not a folder").scale("a") == scale


def test_no_embedder_is_no_problem(tmp_path):
    encoder = Encoder(load_embedder(Settings(embedder="none")), tmp_path)
    assert (encoder.encode(["a"]), encoder.scale("a"), encoder.problem) == (None, None, "")
