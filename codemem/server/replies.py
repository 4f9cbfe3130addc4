"""Results and errors as replies, which can cross from a worker to the front process."""

import json
import logging
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from codemem.errors import CodememError, Conflict, InvalidInput, NotFound, Refused, StoreError

RETRY_LATER = {"Retry-After": "2"}
_STATUSES = {InvalidInput: 422, Refused: 403, NotFound: 404, Conflict: 409}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reply:
    status_code: int
    body: bytes
    headers: Mapping[str, str]
    request_id: str | None = None  # An Add's, for the log.


def answer(work: Callable[[], object]) -> Reply:
    """The result of `work`, or its error under the status that tells a client whether to retry."""
    try:
        result = work()
        return result if isinstance(result, Reply) else _json(200, result)
    except StoreError as error:
        _log_failure(error)
        return refusal(503, str(error), RETRY_LATER)
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in a Rust library is no `Exception`.
        for kind, status in _STATUSES.items():
            if isinstance(error, kind):
                return refusal(status, str(error))
        _log_failure(error)
        return refusal(500, str(error) if isinstance(error, CodememError) else "Internal error")


def refusal(status: int, reason: str, headers: Mapping[str, str] | None = None) -> Reply:
    return _json(status, {"detail": {"reason": reason}}, headers)


def _json(status: int, content: object, headers: Mapping[str, str] | None = None) -> Reply:
    # Escaped to ASCII, because UTF-8 cannot carry the lone surrogates that an id may hold.
    body = json.dumps(content, separators=(",", ":"), allow_nan=False)
    return Reply(status, body.encode(), {"Content-Type": "application/json", **(headers or {})})


def _log_failure(error: BaseException) -> None:
    """Log where it happened. A foreign exception's message may quote the payload, so it is left out."""
    message = f": {error}" if isinstance(error, CodememError) else ""
    frames = "".join(traceback.format_tb(error.__traceback__))
    log.error("A request failed with %s%s\n%s", type(error).__name__, message, frames.rstrip())
