"""What a query says: its terms, the code that it names or quotes, its errors and its version."""

import re
from collections import Counter
from dataclasses import dataclass

from codemem.index.fields import count_terms, title_of
from codemem.model.episodes import Anchor, Version
from codemem.parsing.requests import task_of
from codemem.parsing.traces import error_signature, find_failures
from codemem.parsing.versions import stated_version
from codemem.parsing.words import squeezed, words
from codemem.sources.cleaning import cleaned

_READ_CHARS = 200_000
_HEAD_CHARS, _TAIL_CHARS = 8_000, 4_000  # A log has its point at the end.
_DOTTED = re.compile(r"[\w./\\-]{3,200}")
_QUOTED_CODE = re.compile(r"`([^`\n]{12,200})`")
_SHORT_WORDS = 30
MIN_CODE_CHARS = 12


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    terms: Counter[int]
    title_terms: Counter[int]
    words: frozenset[str]
    paths: str
    """Everything like a path or a dotted name, with slashes, each between line feeds."""
    frames: tuple[Anchor, ...]
    errors: tuple[str, ...]
    signatures: frozenset[str]
    code: frozenset[str]
    """Lines and quoted spans without their white space, to compare with a fix's lines."""
    version: Version

    @property
    def is_short(self) -> bool:
        return len(self.words) <= _SHORT_WORDS


def read_query(request: str, version: Version = Version()) -> Query:
    """An over-long request is shortened to its start and its end."""
    request = sendable(request)
    text = _shortened(task_of(request), _HEAD_CHARS, _TAIL_CHARS)
    failures = find_failures(text)
    errors = tuple(dict.fromkeys(failure.error for failure in failures if failure.error))
    dotted = (name for name in _DOTTED.findall(text) if "." in name or "/" in name)
    lines = map(squeezed, [*text.split("\n"), *_QUOTED_CODE.findall(text)])
    return Query(
        text=text,
        terms=count_terms(text),
        title_terms=count_terms(title_of(text)),
        words=frozenset(words(text)),
        paths="".join(
            f"/{name.replace('.', '/').replace(chr(92), '/')}/\n" for name in dict.fromkeys(dotted)
        ),
        frames=tuple(frame for failure in failures for frame in failure.frames),
        errors=errors,
        signatures=frozenset(map(error_signature, errors)),
        code=frozenset(line for line in lines if len(line) >= MIN_CODE_CHARS),
        version=version.filled_from(stated_version(request)),
    )


def sendable(request: str) -> str:
    """Bounded and redacted, since it may go to a server or an embedding endpoint."""
    return cleaned(_shortened(request, _READ_CHARS, _READ_CHARS))


def _shortened(text: str, head: int, tail: int) -> str:
    return text if len(text) <= head + tail else f"{text[:head]}\n{text[-tail:]}"
