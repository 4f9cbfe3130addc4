"""The outcome of a replay of a history. Every figure is worked out from the cases."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean

from codemem.model.episodes import Anchor
from codemem.replay.rates import Rate, Verdict

RANKERS = ("codemem", "bm25", "frequent")
DEPTHS = (1, 3, 5)
HEADLINE_DEPTH = 3
HEADLINE = "three_files"
"""The score that holds every ranker to the same number of files."""
KINDS = ("one file", "several files")


@dataclass(frozen=True, slots=True)
class Result:
    """A past commit; or, without `commit`, one often changed file. Paths are those at the time of asking."""

    commit: str
    title: str
    places: tuple[Anchor, ...]

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(place.path for place in self.places))


@dataclass(frozen=True, slots=True)
class Case:
    """One fix commit, and what each ranker answered to its message."""

    commit: str
    message: str
    patch: str
    files: tuple[str, ...]
    """The source files that it changed and that existed before."""
    symbols: tuple[Anchor, ...]
    """The changed symbols of those files, where their language is known."""
    results: Mapping[str, tuple[Result, ...]]
    """By ranker, best first."""
    cards: tuple[str, ...] = ()
    """The text of codemem's first results."""

    @property
    def title(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def kind(self) -> str:
        return KINDS[len(self.files) > 1]

    def named(self, ranker: str, depth: int = HEADLINE_DEPTH) -> tuple[str, ...]:
        """The different files that the first results name."""
        return tuple(dict.fromkeys(path for each in self.results[ranker][:depth] for path in each.files))

    def first_files(self, ranker: str) -> tuple[str, ...]:
        """The first three, over however many results."""
        return self.named(ranker, len(self.results[ranker]))[:HEADLINE_DEPTH]

    def is_found_by(self, ranker: str) -> bool:
        return any(path in self.files for path in self.first_files(ranker))

    def finds_file(self, ranker: str, depth: int = HEADLINE_DEPTH) -> bool:
        return any(path in self.files for path in self.named(ranker, depth))

    def finds_symbol(self, ranker: str, depth: int = HEADLINE_DEPTH) -> bool:
        return any(place in self.symbols for each in self.results[ranker][:depth] for place in each.places)


@dataclass(frozen=True, slots=True)
class Scores:
    """One ranker on some cases."""

    rates: Mapping[str, Rate]
    """`three_files`, then `file@1`, `file@3`, `file@5` and `symbol@…`, of the cases with symbols."""
    silent: Rate
    """It returned nothing, which counts as a miss."""
    files_named: float
    """The mean number of different files in the first three results."""


@dataclass(frozen=True, slots=True)
class HistoryReport:
    repository: str
    head: str
    commits: int
    """How many the history has."""
    embedder: str
    min_score: float
    cases: tuple[Case, ...]
    """Oldest first."""

    @property
    def rankers(self) -> dict[str, Scores]:
        """Over all cases, in the order of `RANKERS`."""
        return {ranker: _scores(self.cases, ranker) for ranker in RANKERS}

    @property
    def verdicts(self) -> dict[str, Verdict]:
        """How codemem stands to each baseline, by the headline score."""
        rates = {ranker: scores.rates[HEADLINE] for ranker, scores in self.rankers.items()}
        return {ranker: rates["codemem"].against(rates[ranker]) for ranker in RANKERS[1:]}

    @property
    def kinds(self) -> dict[str, dict[str, Scores]]:
        """By kind of fix and then by ranker. A kind without cases is left out."""
        groups = {kind: tuple(case for case in self.cases if case.kind == kind) for kind in KINDS}
        return {
            kind: {ranker: _scores(cases, ranker) for ranker in RANKERS}
            for kind, cases in groups.items()
            if cases
        }


def _scores(cases: tuple[Case, ...], ranker: str) -> Scores:
    rates = {HEADLINE: Rate.of(case.is_found_by(ranker) for case in cases)}
    rates |= {f"file@{n}": Rate.of(case.finds_file(ranker, n) for case in cases) for n in DEPTHS}
    for n in DEPTHS:
        rates[f"symbol@{n}"] = Rate.of(case.finds_symbol(ranker, n) for case in cases if case.symbols)
    silent = Rate.of(not case.results[ranker] for case in cases)
    return Scores(rates, silent, fmean([len(case.named(ranker)) for case in cases] or [0]))
