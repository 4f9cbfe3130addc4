"""What a query says: its terms, the code that it names or quotes, its errors and its version."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache

from codemem.index.fields import count_terms, title_of
from codemem.model.episodes import Anchor, Version
from codemem.parsing.requests import task_of
from codemem.parsing.symbols import last_name
from codemem.parsing.traces import error_signature, find_failures
from codemem.parsing.versions import stated_version
from codemem.parsing.words import is_identifier, squeezed, words
from codemem.search.failure_query import condensed
from codemem.sources.cleaning import cleaned

_READ_CHARS = 200_000
_HEAD_CHARS, _TAIL_CHARS = 8_000, 4_000  # A log has its point at the end.
_DOTTED = re.compile(r"[\w./\\-]{3,200}")
_QUOTED_CODE = re.compile(r"`([^`\n]{12,200})`")
_PLACE = re.compile(r"(?<![\w./-])([\w./-]{1,300}\.\w{1,5})::((?:\w{1,200}(?:::|\.)?){0,4})")
_CODE_NAME = re.compile(r"(?:`|\w\.)([A-Za-z_]\w{2,79})|\b([A-Za-z_]\w{2,79})\(")
_TEST_NAME = re.compile(r"\b(?:test_|[Tt]est(?=[A-Z]))\w{1,200}")
_SHORT_WORDS, _MAX_NAMES = 30, 12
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
    """Of its tracebacks, and places spelled `path::symbol`. The most telling is the last."""
    tests: tuple[str, ...]
    errors: tuple[str, ...]
    signatures: frozenset[str]
    code: frozenset[str]
    """Lines and quoted spans without their white space, to compare with a fix's lines."""
    version: Version

    @property
    def title(self) -> str:
        return title_of(self.text)

    @property
    def is_failure(self) -> bool:
        return bool(self.errors or self.frames)

    @property
    def is_short(self) -> bool:
        return len(self.words) <= _SHORT_WORDS

    @property
    def code_names(self) -> list[Anchor]:
        """What a checkout may define, the most telling first."""
        spelled = {"".join(groups) for groups in _CODE_NAME.findall(self.text)}
        names = [word for word in words(self.text) if word in spelled or is_identifier(word)]
        placed = [frame for frame in reversed(self.frames) if frame.symbol.replace(".", "_").isidentifier()]
        known = {last_name(frame.symbol) for frame in placed}
        others = (Anchor("", name) for name in names if name not in known and name.isascii())
        return list(dict.fromkeys([*placed, *others]))[:_MAX_NAMES]


def read_query(request: str, version: Version = Version()) -> Query:
    """An over-long request is shortened to its start and its end."""
    query = _read(sendable(request))
    return replace(query, version=version.filled_from(query.version))


@lru_cache(maxsize=1)  # With a checkout, a query is read for its names and then again for the search.
def _read(request: str) -> Query:
    text = _shortened(condensed(task_of(request)), _HEAD_CHARS, _TAIL_CHARS)
    failures = find_failures(text)
    errors = tuple(dict.fromkeys(failure.error for failure in failures if failure.error))
    places = [Anchor(path, name.replace("::", ".").strip(".")) for path, name in _PLACE.findall(text)]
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
        frames=(*reversed(places), *(frame for failure in failures for frame in failure.frames)),
        tests=tuple(dict.fromkeys(_TEST_NAME.findall(text)))[:_MAX_NAMES],
        errors=errors,
        signatures=frozenset(map(error_signature, errors)),
        code=frozenset(line for line in lines if len(line) >= MIN_CODE_CHARS),
        version=stated_version(request),
    )


def sendable(request: str) -> str:
    """Bounded and redacted, since it may go to a server or an embedding endpoint."""
    return cleaned(_shortened(request, _READ_CHARS, _READ_CHARS))


def _shortened(text: str, head: int, tail: int) -> str:
    return text if len(text) <= head + tail else f"{text[:head]}\n{text[-tail:]}"
