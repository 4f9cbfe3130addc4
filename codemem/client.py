"""A memory that a server keeps."""

from codemem.backend.connection import Connection
from codemem.backend.remote import RemoteBackend
from codemem.memory import Memory
from codemem.settings import Settings


class Client(Memory):
    """The methods of `Memory`, served at `url`. Redaction, freshness and cards are done here."""

    def __init__(self, url: str, key: str | None = None, *, timeout: float = 60.0, retries: int = 3) -> None:
        self._max_chars = Settings.from_env().max_chars
        self._backend = RemoteBackend(Connection(url, key, timeout, retries))
