"""Markdown tables of how a model does on cases that it was not fitted on."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from statistics import fmean

from codemem.search.hits import Hit
from codemem.search.silence import worth_showing
from codemem.search.weights import CONFIDENT, WORTH_A_LINE, WORTH_INTERRUPTING
from ranking.cases import Case

Judged = Sequence[tuple[Case, list[Hit]]]

BANDS = (WORTH_A_LINE, 0.1, 0.3, CONFIDENT, 0.7, 1.01)
MIN_ITEMS = 15
SLICES: dict[str, Callable[[Case], bool]] = {
    "All": lambda case: True,
    "`everyday`": lambda case: case.kind in ("everyday issue", "everyday prompt", "everyday unrelated"),
    "Other sessions, whole issues": lambda case: (
        case.history in ("sessions", "patches", "stream")
        and case.kind.endswith(("issue", "unrelated", "foreign"))
    ),
    "Other sessions, titles": lambda case: not case.is_commits and case.kind.endswith("title"),
    "Failures and logs": lambda case: case.kind.endswith(("failure", "log")),
    "Names, paths and errors alone": lambda case: case.kind.endswith("look-up"),
    "Notes": lambda case: case.kind.startswith("invented_notes"),
    "1 to 30 episodes": lambda case: case.kind == "small store",
    "1,000 to 6,000 commits": lambda case: case.kind.startswith("commits") and case.question.stored < 10_000,
    "Over 10,000 commits": lambda case: case.kind.startswith("commits") and case.question.stored >= 10_000,
    "No embedder": lambda case: case.is_words_only,
}


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows)) + "\n"


def calibration(judged: Judged) -> str:
    bands = list(pairwise(BANDS))
    head = [
        "Said / was right",
        *(f"{low:.2f} to {min(high, 1):.2f}" for low, high in bands),
        "Items",
        "Mean gap",
    ]
    return table(head, _calibration_rows(judged, bands))


def _calibration_rows(judged: Judged, bands: Sequence[tuple[float, float]]) -> Iterator[list[str]]:
    for name, belongs in SLICES.items():
        pairs = [(hit.confidence, case.truth(hit)) for case, hits in judged if belongs(case) for hit in hits]
        groups = [[pair for pair in pairs if low <= pair[0] < high] for low, high in bands]
        if count := sum(map(len, groups)):
            means = [tuple(map(fmean, zip(*own, strict=True))) for own in groups]
            gap = sum(abs(sum(said - truth for said, truth in own)) for own in groups) / count
            cells = (
                "{:.2f} / {:.2f}".format(*mean) if len(own) >= MIN_ITEMS else ""
                for own, mean in zip(groups, means, strict=True)
            )
            yield [name, *cells, f"{count:,}", f"{gap:.2f}"]


def replies(judged: Judged) -> str:
    by_kind = defaultdict(list)
    for case, hits in judged:
        by_kind[case.kind].append((case, worth_showing(hits, None)))
    head = [
        "Questions",
        "With an answer",
        "hit@1 / hit@3",
        "Without",
        "Silent",
        "Hook speaks",
        "Right",
        "Same file",
    ]
    return table(head, ([kind, *_reply_cells(own)] for kind, own in sorted(by_kind.items())))


def hits_at(judged: Judged) -> str:
    ranked = [
        list({hit.kept.session_id: case.is_right(hit) for hit in hits}.values())
        for case, hits in judged
        if case.question.right
    ]
    return " / ".join(f"{fmean(any(own[:k]) for own in ranked):.2f}" for k in (1, 3)) if ranked else ""


def _reply_cells(judged: Judged) -> list[str]:
    silent = [not hits for case, hits in judged if not case.question.right]
    spoken = [(case, hits[0]) for case, hits in judged if hits and hits[0].confidence >= WORTH_INTERRUPTING]
    right = [case.is_right(hit) for case, hit in spoken]
    near = [case.is_right(hit) or hit.kept.session_id in case.question.near for case, hit in spoken]
    counts = len(judged) - len(silent), hits_at(judged), len(silent), _share(silent), len(spoken)
    return [*map(str, counts), _share(right), _share(near)]


def _share(flags: Sequence[bool]) -> str:
    return f"{fmean(flags):.2f}" if flags else ""
