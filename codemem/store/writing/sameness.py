"""Whether a history is the stored one of its name, though another release has redacted it otherwise."""

import re
from collections.abc import Sequence

from codemem.model.fingerprints import is_same
from codemem.model.records import Erased, Note, Record, text_of, time_of
from codemem.parsing.secrets import MARKER
from codemem.sources.cleaning import cleaned

_ONCE_REDACTED = re.compile(r"""(?i)(?:secret|token|passw|key|credential)[\w-]{0,20}[\\"']{0,3} ?[:=]""")


def is_same_history(stored: Sequence[Record], read: Sequence[Record]) -> bool:
    """As far as both go. An erased record has no text to compare, so the others must vouch for it."""
    different = [(old, new) for old, new in zip(stored, read, strict=False) if not is_same(old, new)]
    unknown = sum(isinstance(old, Erased) or isinstance(new, Erased) for old, new in different)
    return all(_may_be_same(*pair) for pair in different) and 2 * unknown <= min(len(stored), len(read))


def _may_be_same(stored: Record, read: Record) -> bool:
    if isinstance(stored, Erased) or isinstance(read, Erased):
        text = text_of(stored) + text_of(read)
        return not isinstance(read, Note) and bool(MARKER in text or _ONCE_REDACTED.search(text))
    if type(stored) is not type(read) or time_of(stored) != time_of(read):
        return False
    # Each marker stands for whatever the other has in its place.
    first, *parts = text_of(cleaned(stored)).split(MARKER)
    text = text_of(read)
    at = len(first) if parts and text.startswith(first) and text.endswith(parts[-1]) else -1
    for part in parts:
        at = found + len(part) if at >= 0 and (found := text.find(part, at)) >= 0 else -1
    return at >= 0
