"""JSON over HTTP, with time limits and safe retries."""

import json
from typing import Any

import httpx

from codemem.errors import CodememError, Conflict, InvalidInput, NotFound, Refused, Unreachable
from codemem.plumbing.retries import Transient, retried

_CONNECT_SECONDS = 5.0
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 10.0
_TRY_AGAIN = frozenset({408, 425, 429, 500, 502, 503, 504})
_NOT_BEGUN = frozenset({408, 425, 429})
_ERRORS: dict[int, type[CodememError]] = {
    401: Refused,
    403: Refused,
    404: NotFound,
    409: Conflict,
    413: InvalidInput,
    422: InvalidInput,
}


class Connection:
    def __init__(self, url: str, key: str | None, timeout: float, retries: int) -> None:
        try:
            address = httpx.URL(url)
        except httpx.InvalidURL:
            address = httpx.URL()
        if address.scheme not in ("http", "https") or not address.host:
            raise InvalidInput("url must be an http:// or https:// URL")
        if key and not (key.isascii() and key.isprintable()):
            raise InvalidInput("key must be printable ASCII")
        self.name, self._retries = str(address.copy_with(userinfo=b"")), retries
        self._http = httpx.Client(
            base_url=address,
            headers={"Content-Type": "application/json"} | ({"X-Api-Key": key} if key else {}),
            timeout=httpx.Timeout(timeout, connect=min(timeout, _CONNECT_SECONDS)),
            verify=address.scheme == "https",  # Loading certificates would cost a hook time for nothing.
        )

    def get(self, route: str) -> Any:
        return self._send("GET", route, None, repeatable=True)

    def post(self, route: str, body: object, repeatable: bool = True) -> Any:
        return self._send("POST", route, json.dumps(body), repeatable)

    def close(self) -> None:
        self._http.close()

    def _send(self, method: str, route: str, body: str | None, repeatable: bool) -> Any:
        try:
            return retried(
                lambda: self._send_once(method, route, body, repeatable),
                retries=self._retries,
                first_pause=_FIRST_PAUSE,
                longest_pause=_LONGEST_PAUSE,
                jitter=_FIRST_PAUSE / 2,
            )
        except Transient as error:
            raise self._unreachable(str(error)) from None

    def _send_once(self, method: str, route: str, body: str | None, repeatable: bool) -> Any:
        """A call that would count twice is repeated only when it is certain not to have begun."""
        try:
            reply = self._http.request(method, route, content=body)
        except httpx.RequestError as error:
            problem, pause = f"{type(error).__name__}: {error}", None
            not_begun = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
        else:
            if reply.status_code not in _TRY_AGAIN:
                return self._result(reply)
            problem, not_begun = _reason(reply), reply.status_code in _NOT_BEGUN
            asked = reply.headers.get("Retry-After", "")
            pause = min(float(asked), _LONGEST_PAUSE) if asked.isdecimal() else None
        raise Transient(problem, pause) if repeatable or not_begun else self._unreachable(problem)

    def _unreachable(self, problem: str) -> Unreachable:
        return Unreachable(f"{self.name} failed: {problem}")

    def _result(self, reply: httpx.Response) -> Any:
        if reply.status_code != 200:
            raise _ERRORS.get(reply.status_code, Unreachable)(f"{self.name} answered {_reason(reply)}")
        try:
            return reply.json()
        except ValueError:
            raise Unreachable(f"{self.name} did not answer in JSON") from None


def _reason(reply: httpx.Response) -> str:
    try:
        return f"{reply.status_code}: {reply.json()['detail']['reason']}"
    except (ValueError, LookupError, TypeError):
        return f"{reply.status_code} {reply.reason_phrase}"
