"""The errors that a caller can act on. Each message names the cause."""


class CodememError(Exception):
    """The base of every error that codemem raises on purpose."""


class InvalidInput(CodememError, ValueError):
    """An argument or a setting is not acceptable. Nothing was stored."""


class Conflict(CodememError):
    """A `request_id` was used before with another body."""


class StoreError(CodememError):
    """The store could not be read or written. The same call may succeed later."""


class DamagedStore(StoreError):
    """A table does not open, or lacks part of its data. Nothing is deleted from it until it is repaired."""


class FormatError(CodememError):
    """The store was written by a newer codemem."""


class EmbeddingError(CodememError):
    """The embedding model or endpoint failed."""


class NotFound(CodememError, LookupError):
    """This user has no memory with that id."""


class Unreachable(StoreError):
    """The server did not answer, or kept failing."""


class Refused(CodememError):
    """The server does not accept the key for this request."""


class OlderServer(InvalidInput):
    """The server's release lacks what was asked for."""
