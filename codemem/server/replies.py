"""Results and errors as HTTP replies."""

import json
import logging
import traceback
from collections.abc import Callable, Mapping

from fastapi import Response

from codemem.errors import CodememError, Conflict, InvalidInput, NotFound, StoreError

RETRY_AFTER_SECONDS = 2

log = logging.getLogger(__name__)


def answer(work: Callable[[], object]) -> Response:
    """The result of `work`, or its error under the status that tells a client whether to retry."""
    try:
        return _json(200, work())
    except InvalidInput as error:
        return refusal(422, str(error))
    except NotFound as error:
        return refusal(404, str(error))
    except Conflict as error:
        return refusal(409, str(error))
    except StoreError as error:
        _log_failure(error)
        return refusal(503, str(error), {"Retry-After": str(RETRY_AFTER_SECONDS)})
    except Exception as error:
        _log_failure(error)
        return refusal(500, str(error) if isinstance(error, CodememError) else "Internal error")


def refusal(status: int, reason: str, headers: Mapping[str, str] | None = None) -> Response:
    return _json(status, {"detail": {"reason": reason}}, headers)


def _json(status: int, content: object, headers: Mapping[str, str] | None = None) -> Response:
    # Escaped to ASCII, because UTF-8 cannot carry the lone surrogates that an id may hold.
    body = json.dumps(content, separators=(",", ":"), allow_nan=False)
    return Response(body, status, headers, "application/json")


def _log_failure(error: Exception) -> None:
    """Log where it happened. A foreign exception's message may quote the payload, so it is left out."""
    message = f": {error}" if isinstance(error, CodememError) else ""
    frames = "".join(traceback.format_tb(error.__traceback__))
    log.error("A request failed with %s%s\n%s", type(error).__name__, message, frames.rstrip())
