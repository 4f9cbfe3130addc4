"""Calls to codemem's HTTP service."""

import json
import os
import re
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.request import HTTPRedirectHandler, Request, build_opener

_URL = re.compile(r"https?://[^\s/@?#]+(/[^\s?#]*)?$")


class Problem(Exception):
    """What the agent is told in one line."""


class _NoRedirects(HTTPRedirectHandler):
    """The key would go along to wherever a redirect points."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


def variable(name: str) -> str:
    """SWE-agent hands on a variable that the host lacks as the word None."""
    value = readable(os.environ.get(name, "")).strip()
    return "" if value == "None" else value


def readable(text: str) -> str:
    """Text from the system as UTF-8. In a container with no locale, old Pythons take it for ASCII."""
    return os.fsencode(text).decode("utf-8", "replace")


def post(route: str, body: "dict[str, Any]") -> Any:
    url, key = variable("CODEMEM_URL").rstrip("/"), variable("CODEMEM_API_KEY")
    if not _URL.match(url):
        raise Problem("set CODEMEM_URL to the server's http:// or https:// URL, without a password")
    if not re.match(r"[ -~]*$", key):
        raise Problem("CODEMEM_API_KEY must be printable ASCII")
    request = Request(url + route, json.dumps(body).encode(), {"Content-Type": "application/json"})
    if key:
        request.add_header("X-Api-Key", key)
    try:
        with build_opener(_NoRedirects).open(request) as reply:
            return json.loads(reply.read().decode())
    except HTTPError as error:
        raise Problem(url + " " + _refusal(error)) from None
    except (OSError, HTTPException) as error:
        raise Problem(url + " cannot be reached: " + str(getattr(error, "reason", error))) from None
    except ValueError:
        raise Problem(url + " is not a codemem server: its reply is not JSON") from None


def _refusal(error: HTTPError) -> str:
    if error.code == 401:
        return "refused the key: check CODEMEM_API_KEY"
    if error.code < 400:
        return "redirects, which is not followed: set CODEMEM_URL to the final address"
    try:
        reason = json.loads(error.read().decode())["detail"]["reason"]
    except (OSError, HTTPException, ValueError, LookupError, TypeError):
        reason = error.reason
    return "answered " + str(error.code) + ": " + str(reason)
