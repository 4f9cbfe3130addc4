"""A browser's proof that it gave a key. It is signed with that key, so every replica can check it."""

import hmac
import secrets
import time

from cachetools import TTLCache

from codemem.server.keys import Keys, Scope, digest_of

LASTS_SECONDS = 12 * 3_600
_REMEMBERED_SIGN_OUTS = 10_000


class SignIns:
    def __init__(self, keys: Keys) -> None:
        self._keys = keys
        self._ended: TTLCache[str, bool] = TTLCache(_REMEMBERED_SIGN_OUTS, LASTS_SECONDS)

    def begin(self, key: str) -> str | None:
        """A token; None if the key is wrong."""
        claim = f"{int(time.time()) + LASTS_SECONDS}.{secrets.token_hex(8)}"
        token = f"{claim}.{_signature(claim, digest_of(key))}"
        return token if self.scope_of(token) else None

    def scope_of(self, token: str) -> Scope | None:
        if not token.isascii() or token in self._ended:
            return None
        claim, _, signature = token.rpartition(".")
        for digest, scope in self._keys.items():
            if hmac.compare_digest(signature, _signature(claim, digest)):
                ends = claim.partition(".")[0]
                return scope if ends.isdecimal() and float(ends) > time.time() else None
        return None

    def end(self, token: str) -> None:
        """Only this replica will know."""
        if self.scope_of(token):
            self._ended[token] = True


def _signature(claim: str, digest: bytes) -> str:
    return hmac.new(digest, claim.encode(), "sha256").hexdigest()
