"""Who may call the service."""

import hmac
import ipaddress
from collections.abc import Mapping
from urllib.parse import urlsplit

SCHEMES = ("bearer", "token")


def has_key(headers: Mapping[str, str], key: str) -> bool:
    """Whether `Authorization: Bearer K`, `Authorization: Token K` or `X-Api-Key: K` holds the key."""
    scheme, _, credentials = headers.get("authorization", "").partition(" ")
    offers = [headers.get("x-api-key", ""), credentials.strip() if scheme.lower() in SCHEMES else ""]
    return any(hmac.compare_digest(offer.encode(), key.encode()) for offer in offers)


def is_from_foreign_page(headers: Mapping[str, str]) -> bool:
    """Whether a browser sent this for another machine's page. Any page can post to loopback."""
    if "origin" not in headers:
        return False
    try:
        return not is_loopback(urlsplit(headers["origin"]).hostname or "")
    except ValueError:
        return True


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
