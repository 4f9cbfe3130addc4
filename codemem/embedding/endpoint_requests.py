"""One batch to an embedding endpoint and its vectors back, with retries, in a bounded time."""

import asyncio
import threading
import time
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx
import msgspec

from codemem.errors import EmbeddingError
from codemem.plumbing.lazy import Lazy
from codemem.plumbing.retries import Transient, retried
from codemem.settings import Settings

RETRIES = 3
FIRST_PAUSE_SECONDS = 0.5
MAX_WAIT_SECONDS = 20.0  # A caller is waiting, and can do without vectors.
TRANSIENT_STATUSES = (408, 409, 425, 429)  # And every 5xx.
REFUSING_STATUSES = (400, 413, 422)
HINTS = {
    400: "check the model's name and CODEMEM_EMBEDDING_DIMENSIONS",
    401: "check CODEMEM_EMBEDDING_API_KEY",
    403: "check CODEMEM_EMBEDDING_API_KEY",
    404: "check CODEMEM_EMBEDDING_URL and the model's name",
    429: "the rate limit or quota is used up",
}
_USUAL_PAUSES_SECONDS = FIRST_PAUSE_SECONDS * (2**RETRIES - 1)


class RefusedInput(EmbeddingError):
    """Fewer texts, or others, may be accepted."""


class _Row(msgspec.Struct):
    embedding: list[float]
    index: int | None = None


class _Reply(msgspec.Struct):
    data: list[_Row]


class Requests:
    def __init__(self, name: str, model: str, settings: Settings) -> None:
        self._name, self._settings = name, settings
        self._options: dict[str, object] = {"model": model, "encoding_format": "float"}
        if settings.embedding_dimensions:
            self._options["dimensions"] = settings.embedding_dimensions
        self._client = Lazy(self._new_client)

    def embed(self, batch: list[str]) -> list[list[float]]:
        """Raises `EmbeddingError`, at the latest after two time-outs and the usual pauses."""
        deadline = time.monotonic() + 2 * self._settings.embedding_timeout + _USUAL_PAUSES_SECONDS
        try:
            body = retried(
                lambda: self._post(batch, deadline),
                retries=RETRIES,
                first_pause=FIRST_PAUSE_SECONDS,
                longest_pause=MAX_WAIT_SECONDS,
                deadline=deadline,
            )
            return _rows(body, len(batch))
        except (ValueError, msgspec.DecodeError) as error:
            raise EmbeddingError(f"{self._name} sent a malformed reply: {error}") from error
        except Transient as error:
            raise EmbeddingError(f"{self._name} {error}") from error

    def _post(self, batch: list[str], deadline: float) -> bytes:
        client, timeout = self._client(), self._settings.embedding_timeout
        try:
            posting = client.post(self._url(), json={**self._options, "input": batch})
            limited = asyncio.wait_for(posting, min(timeout, deadline - time.monotonic()))
            response = asyncio.run_coroutine_threadsafe(limited, _event_loop()).result()
        except TimeoutError as error:
            raise Transient(f"did not answer in {timeout:g} s") from error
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
        raise (RefusedInput if status in REFUSING_STATUSES else EmbeddingError)(f"{self._name} {cause}")

    def _url(self) -> httpx.URL:
        base = httpx.URL(self._settings.embedding_url or "")
        return base.copy_with(path=base.path.rstrip("/").removesuffix("/embeddings") + "/embeddings")

    def _new_client(self) -> httpx.AsyncClient:
        key = self._settings.embedding_api_key
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        try:
            return httpx.AsyncClient(headers=headers, timeout=None)
        except (OSError, ValueError, ImportError) as error:  # Bad proxy or certificate settings.
            raise EmbeddingError(f"{self._name} has no HTTP client: {error}") from error


@Lazy
def _event_loop() -> asyncio.AbstractEventLoop:
    """httpx limits only each silence. A reply that drips can be ended only by cancelling a task."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="codemem-endpoint", daemon=True).start()
    return loop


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
