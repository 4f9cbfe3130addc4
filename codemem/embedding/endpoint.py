"""Any endpoint that speaks OpenAI's `POST /embeddings`."""

import threading
from collections.abc import Sequence
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx
import msgspec

from codemem.embedding.base import Vectors, prepare, unit_rows
from codemem.errors import EmbeddingError
from codemem.plumbing.retries import Transient, retried
from codemem.settings import Settings

MAX_CHARS = 4_000  # Inside the usual limit of 8,192 tokens, even at two tokens a character.
RETRIES = 3
FIRST_PAUSE_SECONDS = 0.5
MAX_WAIT_SECONDS = 20.0  # A caller is waiting, and can do without vectors.
TRANSIENT_STATUSES = (408, 409, 425, 429)  # And every 5xx.
HINTS = {
    400: "check the model's name, CODEMEM_EMBEDDING_BATCH_SIZE and CODEMEM_EMBEDDING_DIMENSIONS",
    401: "check CODEMEM_EMBEDDING_API_KEY",
    403: "check CODEMEM_EMBEDDING_API_KEY",
    404: "check CODEMEM_EMBEDDING_URL and the model's name",
    413: "lower CODEMEM_EMBEDDING_BATCH_SIZE",
    429: "the rate limit or quota is used up",
}


class _Row(msgspec.Struct):
    embedding: list[float]
    index: int | None = None


class _Reply(msgspec.Struct):
    data: list[_Row]


class EndpointEmbedder:
    def __init__(self, model: str, settings: Settings) -> None:
        dimensions = settings.embedding_dimensions
        self.name = f"openai:{model}@{dimensions}" if dimensions else f"openai:{model}"
        self._settings = settings
        self._options: dict[str, object] = {"model": model, "encoding_format": "float"}
        if dimensions:
            self._options["dimensions"] = dimensions
        self._client: httpx.Client | None = None
        self._connecting = threading.Lock()

    def embed(self, texts: Sequence[str]) -> Vectors:
        inputs = [prepare(text, MAX_CHARS) for text in texts]
        size = self._settings.embedding_batch_size
        batches = [inputs[start : start + size] for start in range(0, len(inputs), size)]
        try:
            return unit_rows([row for batch in batches for row in _rows(self._request(batch), len(batch))])
        except (ValueError, msgspec.DecodeError) as error:
            raise EmbeddingError(f"{self.name} sent a malformed reply: {error}") from error
        except Transient as error:
            raise EmbeddingError(f"{self.name} {error}") from error

    def _request(self, batch: list[str]) -> bytes:
        return retried(
            lambda: self._post(batch),
            retries=RETRIES,
            first_pause=FIRST_PAUSE_SECONDS,
            longest_pause=MAX_WAIT_SECONDS,
        )

    def _post(self, batch: list[str]) -> bytes:
        client = self._connect()
        try:
            response = client.post(self._url(), json={**self._options, "input": batch})
        except httpx.TimeoutException as error:
            raise Transient(f"did not answer in {self._settings.embedding_timeout:g} s") from error
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise Transient(f"could not be reached at CODEMEM_EMBEDDING_URL: {error}") from error
        if response.is_success:
            return response.content
        # The body stays out of the message: endpoints quote the input and the key in theirs.
        status = response.status_code
        cause = f"answered HTTP {status}" + (f" ({HINTS[status]})" if status in HINTS else "")
        asked = _seconds(response.headers.get("Retry-After", "0"))
        if (response.is_server_error or status in TRANSIENT_STATUSES) and asked <= MAX_WAIT_SECONDS:
            raise Transient(cause, asked if asked > FIRST_PAUSE_SECONDS else None)
        raise EmbeddingError(f"{self.name} {cause}")

    def _url(self) -> httpx.URL:
        base = httpx.URL(self._settings.embedding_url or "")
        return base.copy_with(path=base.path.rstrip("/").removesuffix("/embeddings") + "/embeddings")

    def _connect(self) -> httpx.Client:
        with self._connecting:
            if self._client is None:
                key = self._settings.embedding_api_key
                headers = {"Authorization": f"Bearer {key}"} if key else {}
                try:
                    self._client = httpx.Client(headers=headers, timeout=self._settings.embedding_timeout)
                except (OSError, ValueError, ImportError) as error:  # Bad proxy or certificate settings.
                    raise EmbeddingError(f"{self.name} has no HTTP client: {error}") from error
            return self._client


def _rows(body: bytes, count: int) -> list[list[float]]:
    """The vectors in the order of the inputs, which need not be that of the reply."""
    rows = msgspec.json.decode(body, type=_Reply).data
    by_index = {place if row.index is None else row.index: row.embedding for place, row in enumerate(rows)}
    if len(rows) != count or sorted(by_index) != list(range(count)):
        raise ValueError(f"its {len(rows)} embeddings do not match the {count} inputs")
    return [by_index[index] for index in range(count)]


def _seconds(retry_after: str) -> float:
    """`Retry-After` is either seconds or a date."""
    try:
        return float(retry_after)
    except ValueError:
        try:
            return (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds()
        except (ValueError, TypeError):
            return 0.0
