from pathlib import Path

import pytest

from codemem.errors import InvalidInput
from codemem.settings import Settings


def test_blank_variables_leave_the_defaults(monkeypatch):
    monkeypatch.setenv("CODEMEM_HOME", "")
    monkeypatch.setenv("CODEMEM_API_KEY", " ")
    settings = Settings.from_env()
    assert (settings.home, settings.api_key, settings.max_chars) == (Path.home() / ".codemem", None, 12_000)


def test_variables_are_parsed(monkeypatch):
    monkeypatch.setenv("CODEMEM_HOME", "~/state")
    monkeypatch.setenv("CODEMEM_MIN_SCORE", "0")
    monkeypatch.setenv("CODEMEM_EMBEDDING_DIMENSIONS", "256")
    assert Settings.from_env() == Settings(home=Path.home() / "state", min_score=0, embedding_dimensions=256)


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("CODEMEM_API_KEY", "clé"),
        ("CODEMEM_MAX_CHARS", "0"),
        ("CODEMEM_WORKERS", "0"),
        ("CODEMEM_MAX_BODY_BYTES", "64M"),
        ("CODEMEM_MAX_CHARS", "many"),
        ("CODEMEM_MIN_SCORE", "nan"),
        ("CODEMEM_EMBEDDER", "word2vec"),
        ("CODEMEM_EMBEDDER", "openai:"),
        ("CODEMEM_EMBEDDING_URL", "localhost:8080"),
        ("CODEMEM_EMBEDDING_URL", "http://localhost:port"),
        ("CODEMEM_EMBEDDING_TIMEOUT", "-1"),
    ],
)
def test_a_bad_value_names_its_variable(monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    with pytest.raises(InvalidInput, match=variable):
        Settings.from_env()


def test_an_endpoint_needs_its_url():
    with pytest.raises(InvalidInput, match="CODEMEM_EMBEDDING_URL"):
        Settings(embedder="openai:small")


def test_keys_stay_out_of_the_repr():
    settings = Settings(
        api_key="hidden", embedding_api_key="hidden", embedding_url="http://u:hidden@localhost"
    )
    assert "hidden" not in repr(settings)
