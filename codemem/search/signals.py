"""Signals that compare the query with one episode's parts. They are worked out for the shortlist only."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from math import log

from codemem.model.episodes import Anchor, Episode, Lead, Version
from codemem.parsing.paths import role
from codemem.parsing.release_tags import comparable_numbers
from codemem.parsing.symbols import is_called, last_name
from codemem.parsing.traces import error_signature
from codemem.parsing.words import is_identifier, squeezed
from codemem.search.passages import KeyTerms, starts_of
from codemem.search.query import MIN_CODE_CHARS, Query

_COMPARED_LINES = 200
_FULL_QUOTE_LINES = 3
_RIVALS = 10
_TEST_MARKS = re.compile(r"^tests?_|[._-](?:tests?|spec)$|Tests?$")


def part_signals(
    query: Query, episode: Episode, leads: Sequence[Lead], rarity_of: Callable[[str], float]
) -> dict[str, float]:
    # A failure names its test, and is about the code that the test runs.
    places = [at for at in episode.locations if not (query.is_failure and role(at.path) == "test")]
    tested = [lead for lead in leads if lead.is_under_test]
    return {
        "symbol": _named_symbol(query, places, rarity_of),
        "path": _named_path(query, places),
        "frame": _shared_frame(query, places),
        "error": _same_error(query, episode),
        "quoted_code": _quoted_code(query, episode),
        "under_test": max(_under_test(query, episode), _called(tested, places)),
        "defined": _defined(leads, places),
        "called": _called(leads, places),
        "version": version_match(query.version, episode.version),
        "other_repository": float(other_repository(query.version, episode.version)),
    }


def distinctions(query: Query, held: Sequence[KeyTerms], scores: Sequence[float]) -> list[float]:
    """How much of the title each episode holds that the best of its rivals do not."""
    rivals = sorted(range(len(held)), key=scores.__getitem__)[-_RIVALS:]
    counts, title = Counter(term for at in rivals for term in held[at]), starts_of(query.title)
    whole = len(query.terms) / max(1, len(query.title_terms))
    return [
        min(1.0, whole * sum(own[term] * _scarcity(counts[term]) for term in title & own.keys()))
        for own in held
    ]


def _scarcity(count: int) -> float:
    return log((_RIVALS + 1) / (count + 1)) / log(_RIVALS + 1)


def version_match(asked: Version, known: Version) -> float:
    """1 for the same commit; less for the same branch and a near release; 0 when nothing can be compared."""
    if min(len(asked.commit), len(known.commit)) >= 7 and (
        asked.commit.startswith(known.commit) or known.commit.startswith(asked.commit)
    ):
        return 1.0
    branch = 0.3 * (asked.branch == known.branch != "")
    if not (numbers := comparable_numbers(asked.release, known.release)):
        return branch
    distance = sum(step * min(abs(a - b), 20) for step, (a, b) in zip((4, 0.2, 0.01), numbers, strict=True))
    return branch + 0.6 / (1 + distance)


def other_repository(asked: Version, known: Version) -> bool:
    """A fork has another owner and the same name."""
    names = [version.repo.rpartition("/")[2].lower() for version in (asked, known)]
    return all(names) and names[0] != names[1]


def _named_symbol(query: Query, anchors: Sequence[Anchor], rarity_of: Callable[[str], float]) -> float:
    def strength(symbol: str) -> float:
        parts = symbol.split(".")[-2:]
        named = [part for part in parts if part in query.words]
        # A plain word such as `save` may be there by chance.
        return sum(
            rarity_of(part) * (1.0 if is_identifier(part) or part[0].isupper() else 0.5) for part in named
        )

    return min(1.0, max((strength(anchor.symbol) for anchor in anchors if anchor.symbol), default=0.0))


def _named_path(query: Query, anchors: Sequence[Anchor]) -> float:
    """The query gives a changed file by its path or as a module; less if only by its name."""
    best = 0.0
    for path in dict.fromkeys(anchor.path for anchor in anchors):
        *folders, name = path.split("/")
        module = [*folders, name.partition(".")[0]]
        tail = "/".join((module[:-1] if module[-1] in ("__init__", "index", "mod") else module)[-2:])
        if "/" in tail and f"/{tail}/" in query.paths:
            return 1.0
        if f"/{name.replace('.', '/')}/" in query.paths:
            best = 0.5
    return best


def _shared_frame(query: Query, anchors: Sequence[Anchor]) -> float:
    """A frame of the query's traceback is at one of `anchors`; the innermost frames count most."""
    best = 0.0
    for depth, frame in enumerate(reversed(query.frames[-40:])):
        for anchor in anchors:
            if f"/{frame.path}".endswith("/" + "/".join(anchor.path.split("/")[-2:])):
                same = frame.symbol and frame.symbol.rpartition(".")[2] == anchor.symbol.rpartition(".")[2]
                best = max(best, (1.0 if same else 0.5) / (1 + 0.2 * depth))
    return best


def _under_test(query: Query, episode: Episode) -> float:
    """A failing test is named after a changed symbol; less if only its file is named after a changed one."""
    if not (query.tests or query.frames):
        return 0.0
    tests = [_letters(test) for test in query.tests]
    names = (_letters(last_name(anchor.symbol)) for anchor in episode.locations)
    if any(test.startswith(f"test{name}") for name in names if len(name) > 3 for test in tests):
        return 1.0
    files = {_TEST_MARKS.sub("", _stem(frame.path)) for frame in query.frames if role(frame.path) == "test"}
    return 0.5 * any(_stem(anchor.path).lstrip("_") in files for anchor in episode.locations)


def _letters(name: str) -> str:
    return name.replace("_", "").lower()


def _stem(path: str) -> str:
    return path.rpartition("/")[2].rpartition(".")[0]


def _defined(leads: Sequence[Lead], anchors: Sequence[Anchor]) -> float:
    """Today's code defines a name of the query at one of `anchors`; less if only around it, as a class."""
    named = (lead.anchor for lead in leads if not lead.is_called)
    pairs = ((lead.symbol, at.symbol) for lead in named for at in anchors if at.path == lead.path)
    return max((1.0 if is_called(name, symbol) else 0.4 for name, symbol in pairs), default=0.0)


def _called(leads: Sequence[Lead], anchors: Sequence[Anchor]) -> float:
    """That code calls a changed symbol. This says less of work that changed many."""
    called = {lead.anchor.symbol for lead in leads if lead.is_called}
    count = sum(last_name(anchor.symbol) in called for anchor in anchors)
    return float((count / max(1, len(anchors))) ** 0.5)


def _same_error(query: Query, episode: Episode) -> float:
    if not query.signatures:
        return 0.0
    failures = [episode.symptom, episode.verdict.failure, *(attempt.failure for attempt in episode.attempts)]
    errors = [failure.error for failure in failures if failure and " " in failure.error]
    return float(any(error_signature(error) in query.signatures for error in errors))


def _quoted_code(query: Query, episode: Episode) -> float:
    """The query quotes lines as they stood before the fix."""
    if not query.code:
        return 0.0
    lines = [line for change in episode.fix[:4] for hunk in change.hunks[:12] for line in hunk.lines[:60]]
    before = {
        squeezed(line) for line in lines[:_COMPARED_LINES] if line[:1] != "+" and len(line) > MIN_CODE_CHARS
    }
    return min(1.0, len(before & query.code) / _FULL_QUOTE_LINES)
