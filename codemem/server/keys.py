"""The keys that the service accepts, and what each may do."""

import hashlib
import hmac
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from codemem.errors import InvalidInput
from codemem.plumbing.text import decode
from codemem.settings import Settings

_SCHEMES = ("bearer", "token")
_LIMITS = {"users", "read_only"}


@dataclass(frozen=True)
class Scope:
    users: frozenset[str] | None = None  # None is any user.
    read_only: bool = False


UNSCOPED = Scope()
Keys = Mapping[bytes, Scope]  # By digest, so that a comparison does not give away a key's length.


def load_keys(settings: Settings) -> Keys:
    keys = {digest_of(settings.api_key): UNSCOPED} if settings.api_key else {}
    for number, entry in enumerate(_entries(settings.keys_file) if settings.keys_file else [], 1):
        if fault := _fault(entry) or (digest_of(entry["key"]) in keys and "repeats another key"):
            raise InvalidInput(f"CODEMEM_KEYS_FILE: entry {number} {fault}")
        users = frozenset(entry["users"]) if "users" in entry else None
        keys[digest_of(entry["key"])] = Scope(users, entry.get("read_only", False))
    return keys


def scope_of(headers: Mapping[str, str], keys: Keys) -> Scope | None:
    """The scope of the key in `X-Api-Key: K`, else in `Authorization: Bearer K` or `Token K`."""
    scheme, _, credentials = headers.get("authorization", "").partition(" ")
    offers = [headers.get("x-api-key", ""), credentials.strip() if scheme.lower() in _SCHEMES else ""]
    matches = [
        scope
        for offer in map(digest_of, offers)
        for digest, scope in keys.items()
        if hmac.compare_digest(offer, digest)
    ]
    return matches[0] if matches else None


def digest_of(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()


def _entries(path: Path) -> list[Any]:
    try:
        document = tomllib.loads(decode(path.read_bytes()))
    except OSError as error:
        raise InvalidInput(f"CODEMEM_KEYS_FILE: cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:  # Its message may quote a key.
        place = "".join(re.findall(r" \(at line \d+, column \d+\)$", str(error)))
        raise InvalidInput(f"CODEMEM_KEYS_FILE: {path} is not valid TOML{place}") from None
    entries = document.get("keys")
    if not (entries and isinstance(entries, list) and len(document) == 1):
        raise InvalidInput(f"CODEMEM_KEYS_FILE: {path} must hold [[keys]] tables and nothing else")
    return entries


def _fault(entry: Any) -> str:
    """Strict, since a misspelt limit would leave a key that opens everything."""
    if not isinstance(entry, dict) or entry.keys() - _LIMITS != {"key"} or not entry.keys() & _LIMITS:
        return "must have key, one or both of users and read_only, and nothing else"
    key, users = entry["key"], entry.get("users", [])
    if not (isinstance(key, str) and re.fullmatch(r"[!-~]([ -~]*[!-~])?", key)):
        return "needs a key of printable ASCII, with no space at its ends"
    if not (isinstance(users, list) and all(isinstance(user, str) for user in users)):
        return "needs a list of strings as users"
    if not isinstance(entry.get("read_only", False), bool):
        return "needs true or false as read_only"
    return ""
