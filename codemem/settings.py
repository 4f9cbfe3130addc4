"""Every setting, and how it is read from the environment."""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

from codemem.errors import InvalidInput

CARDS_FOR_AN_AGENT = 5
"""What a search over MCP returns at most, unless the agent asks for more."""


def parse_embedder(spec: str) -> tuple[str, str]:
    """Split `KIND[:MODEL]` into its two parts."""
    kind, _, model = spec.partition(":")
    if spec == "none" or kind == "onnx" or (model and kind in ("sentence-transformers", "openai")):
        return kind, model
    raise InvalidInput(
        f"CODEMEM_EMBEDDER must be onnx[:MODEL], sentence-transformers:MODEL, openai:MODEL or none: {spec!r}"
    )


@dataclass(frozen=True)
class Settings:
    """Each field has the variable `CODEMEM_` plus its name in capitals."""

    home: Path = field(default_factory=lambda: Path.home() / ".codemem")
    """The folder for all state, by default `~/.codemem`."""
    api_key: str | None = field(default=None, repr=False)
    """The key that the service requires, and that is sent to `CODEMEM_URL`."""
    url: str | None = field(default=None, repr=False)
    """A team's server, used in place of the local store."""
    store: str | None = None
    """`s3://BUCKET/PREFIX` keeps the tables there."""
    retention_days: float | None = None
    """How long data is kept."""
    max_chars: int = 12_000
    """The budget for a reply's cards."""
    min_score: float | None = None
    """Return every match with this score, whatever its confidence."""
    embedder: str = "onnx"
    """The embedding model."""
    embedding_url: str | None = field(default=None, repr=False)  # A URL can hold a password.
    """The endpoint's base URL."""
    embedding_api_key: str | None = field(default=None, repr=False)
    """The endpoint's key."""
    embedding_batch_size: int = 10  # The limit of text-embedding-v4.
    """The most texts in one request to it."""
    embedding_timeout: float = 30.0
    """Seconds for one try at it."""
    embedding_dimensions: int | None = None
    """Sent to it as `dimensions`."""
    keys_file: Path | None = None
    """A file of limited keys."""
    workers: int | None = None
    """The service's worker processes, by default one for each core, up to four."""
    max_body_bytes: int = 64 << 20
    """The largest body that the service accepts."""
    reranker: str | None = None
    """A cross-encoder that reorders the first six results."""
    session_chars: int = 16_000
    """The budget for all that the hooks put into one session."""
    worker_timeout: float = 15.0
    """Silent seconds after which a worker is replaced."""

    def __post_init__(self) -> None:
        kind, _ = parse_embedder(self.embedder)
        if kind == "openai" and not self.embedding_url:
            raise InvalidInput(f"CODEMEM_EMBEDDING_URL must be set to use {self.embedder}")

    @classmethod
    def from_env(cls) -> Self:
        """Read the environment. A blank variable counts as unset."""
        values = {}
        for name, (parse, expected) in _READERS.items():
            variable = f"CODEMEM_{name.upper()}"
            if text := os.environ.get(variable, "").strip():
                try:
                    values[name] = parse(text)
                except (ValueError, RuntimeError):
                    raise InvalidInput(f"{variable} must be {expected}") from None
        return cls(**values)


def _path(text: str) -> Path:
    return Path(text).expanduser().absolute()


def _key(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        raise ValueError
    return text


def _count(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def _number(text: str) -> float:
    if not math.isfinite(float(text)):
        raise ValueError
    return float(text)


def _positive(text: str) -> float:
    if _number(text) <= 0:
        raise ValueError
    return float(text)


def _url(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError
    return text


def _bucket(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme != "s3" or not parts.hostname or "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError
    return text.rstrip("/")


_READERS: dict[str, tuple[Callable[[str], Any], str]] = {
    "home": (_path, "the path of a folder"),
    "api_key": (_key, "printable ASCII"),
    "url": (_url, "an http:// or https:// URL"),
    "store": (_bucket, "an s3://BUCKET/PREFIX URL"),
    "retention_days": (_positive, "a number of days above 0"),
    "max_chars": (_count, "a whole number above 0"),
    "session_chars": (_count, "a whole number above 0"),
    "min_score": (_number, "a finite number"),
    "embedder": (str, "text"),
    "reranker": (str, "text"),
    "embedding_url": (_url, "an http:// or https:// URL"),
    "embedding_api_key": (_key, "printable ASCII"),
    "embedding_batch_size": (_count, "a whole number above 0"),
    "embedding_timeout": (_positive, "a number of seconds above 0"),
    "embedding_dimensions": (_count, "a whole number above 0"),
    "keys_file": (_path, "the path of a file"),
    "worker_timeout": (_positive, "a number of seconds above 0"),
    "workers": (_count, "a whole number above 0"),
    "max_body_bytes": (_count, "a whole number above 0"),
}
