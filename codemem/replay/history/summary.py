"""A report as JSON and as a table."""

from collections.abc import Mapping
from typing import Any

from codemem.replay.history.results import HEADLINE, RANKERS, Case, HistoryReport, Scores

_BY_KIND = (HEADLINE, "symbol@3")
LEGEND = (
    "file@k, symbol@k: the first k results name a source file, or a symbol, that the fix changed.\n"
    "three_files: so does one of the first three files named. silent: no result, which is a miss.\n"
    "files_named: the mean number of files in the first three results. Brackets hold 95% intervals."
)


def as_json(report: HistoryReport) -> dict[str, Any]:
    return {
        "repository": report.repository,
        "head": report.head,
        "commits": report.commits,
        "fixes": len(report.cases),
        "embedder": report.embedder,
        "min_score": report.min_score,
        "rankers": _rankers(report.rankers),
        "kinds": {kind: _rankers(rankers) for kind, rankers in report.kinds.items()},
        "cases": [_case(case) for case in report.cases],
    }


def as_table(report: HistoryReport) -> tuple[list[str], list[list[str]]]:
    """The heads and the rows."""
    rankers = report.rankers
    rows = [[name, *(str(s.rates[name]) for s in rankers.values())] for name in rankers["codemem"].rates]
    rows.append(["silent", *(str(scores.silent) for scores in rankers.values())])
    rows.append(["files_named", *(f"{scores.files_named:.1f}" for scores in rankers.values())])
    for kind, own in report.kinds.items():
        rows += ([f"{kind}: {name}", *(str(s.rates[name]) for s in own.values())] for name in _BY_KIND)
    return ["", *RANKERS], rows


def _rankers(rankers: Mapping[str, Scores]) -> dict[str, Any]:
    return {ranker: _scores(scores) for ranker, scores in rankers.items()}


def _scores(scores: Scores) -> dict[str, Any]:
    rates = {**scores.rates, "silent": scores.silent}
    return {
        **{name: round(rate.share, 4) for name, rate in rates.items()},
        "files_named": round(scores.files_named, 2),
        "intervals": {name: list(rate.interval) for name, rate in rates.items()},
        "totals": {name: rate.total for name, rate in rates.items()},
    }


def _case(case: Case) -> dict[str, Any]:
    return {
        "commit": case.commit,
        "title": case.title,
        "files": list(case.files),
        "named": {ranker: list(case.named(ranker)) for ranker in RANKERS},
    }
