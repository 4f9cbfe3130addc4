"""A report as JSON and as a table."""

from collections.abc import Mapping
from typing import Any

from codemem.plumbing.counts import counted
from codemem.replay.history.results import HEADLINE, RANKERS, Case, HistoryReport, Scores

_BY_KIND = (HEADLINE, "symbol@3")
LEGEND = (
    "three_files: the fix changed one of the first three source files named. Brackets hold 95% intervals.\n"
    "file@k, symbol@k: it changed one that the first k results name. These favour naming more: see\n"
    "files_named, the mean number of files in the first three results. silent: no result, which is a miss."
)
_BASELINES = {"bm25": "BM25", "frequent": "the most often changed files"}
_VERDICTS = {
    "ahead": "codemem is ahead of {}.",
    "behind": "codemem is behind {}.",
    "cannot tell": "This sample cannot tell codemem from {}: their 95% intervals overlap.",
}


def headline(report: HistoryReport) -> str:
    shares = [f"{scores.rates[HEADLINE].share:.0%}" for scores in report.rankers.values()]
    fixes = counted(len(report.cases), "fix commit")
    return (
        f"With up to three files each, codemem named a changed one for {shares[0]} of {fixes}, "
        f"{_BASELINES['bm25']} for {shares[1]} and {_BASELINES['frequent']} for {shares[2]}"
    )


def verdicts(report: HistoryReport) -> list[str]:
    return [_VERDICTS[verdict].format(_BASELINES[ranker]) for ranker, verdict in report.verdicts.items()]


def as_json(report: HistoryReport) -> dict[str, Any]:
    return {
        "repository": report.repository,
        "head": report.head,
        "commits": report.commits,
        "fixes": len(report.cases),
        "embedder": report.embedder,
        "min_score": report.min_score,
        "verdicts": report.verdicts,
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
        "first_files": {ranker: list(case.first_files(ranker)) for ranker in RANKERS},
    }
