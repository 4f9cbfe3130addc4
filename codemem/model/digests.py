"""Names made by hashing."""

import hashlib
import json


def digest(*parts: str) -> str:
    """A name for any strings, lone surrogates included, that is safe in paths and filters."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]
