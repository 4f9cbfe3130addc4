"""Who may call the service, as far as the headers tell. `jobs` checks the user."""

import ipaddress
import re
from collections.abc import Mapping
from dataclasses import dataclass

from starlette.exceptions import HTTPException

from codemem.server.keys import UNSCOPED, Keys, Scope, scope_of

_HOST = re.compile(r"(?:\[([^\]]+)\]|([^:]+))(?::\d+)?")
_SENT_WITHOUT_PREFLIGHT = ("text/plain", "application/x-www-form-urlencoded", "multipart/form-data")
_SEND_THE_KEY = "Send the key as 'Authorization: Bearer KEY', 'Authorization: Token KEY' or 'X-Api-Key: KEY'"


@dataclass(frozen=True)
class Access:
    keys: Keys
    any_host: bool = False

    def check(self, headers: Mapping[str, str], writes: bool = False) -> Scope:
        """What the caller may do. Raises `HTTPException` if this request is not among it."""
        if not self.keys:
            self._refuse_web_pages(headers)
            return UNSCOPED
        if (scope := scope_of(headers, self.keys)) is None:
            raise HTTPException(401, _SEND_THE_KEY, {"WWW-Authenticate": "Bearer"})
        if writes and scope.read_only:
            raise HTTPException(403, "This key is read-only")
        return scope

    def _refuse_web_pages(self, headers: Mapping[str, str]) -> None:
        """Any page can post to loopback, and can read from it by pointing its own name there."""
        host = headers.get("host", "localhost").lower()  # A browser always sends one.
        if not (self.any_host or ((name := _HOST.fullmatch(host)) and is_loopback(name[1] or name[2]))):
            raise HTTPException(403, "Host: Without a key, only localhost and loopback addresses are served")
        if not is_same_origin(headers):
            raise HTTPException(403, "Origin: Without a key, other sites' web pages are not served")
        if headers.get("content-type", "").partition(";")[0].strip().lower() in _SENT_WITHOUT_PREFLIGHT:
            raise HTTPException(415, "Content-Type: Without a key, send application/json")


def is_same_origin(headers: Mapping[str, str]) -> bool:
    """True also for a program that is no browser, and names no origin."""
    host = headers.get("host", "localhost").lower()
    return "origin" not in headers or headers["origin"].lower() in (f"http://{host}", f"https://{host}")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
