"""Fit the ranking weights and the threshold, cross-validate them by repository, and ablate each signal.

usage: python tools/fit_weights.py SUITE.jsonl.xz... [--write] [--ablate]

The suites are played through a real Memory in a temporary home. The model is a softmax over each query's
shortlist plus one more choice, "nothing", which is the right one for a foreign query. `file_vote` and the
shortlist depend on the weights in force, so after a large change run it twice.
"""

import argparse
import json
import lzma
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np
from scipy.optimize import minimize

from codemem import Memory
from codemem.model.episodes import Version
from codemem.search import weights
from codemem.search.hits import Hit
from codemem.search.ranking import SHORTLIST

FOLDS = 4
LOGITS = 20  # A score of 1 is this many logits; it only sets the scale that users see.
RIDGE = 2e-4
FOREIGN_SILENCE = 0.94
GROUP_WEIGHTS = {"issue": 1.0, "title": 0.6, "foreign": 0.4}
NAMES = list(weights.FITTED)
MEANINGS = ("meaning", "place_meaning")


@dataclass(frozen=True)
class Case:
    suite: str
    group: str
    repository: str
    hits: Sequence[Hit]
    right: Sequence[bool]


class Data:
    """Arrays by case and by place in its shortlist."""

    def __init__(self, cases: Sequence[Case]) -> None:
        shape = (len(cases), max(len(case.hits) for case in cases))
        self.signals, self.fixed = np.zeros((*shape, len(NAMES))), np.full(shape, -9.0)
        self.right = np.zeros(shape, bool)
        for row, case in enumerate(cases):
            self.right[row, : len(case.right)] = case.right
            for column, hit in enumerate(case.hits):
                self.signals[row, column] = [hit.signals[name] for name in NAMES]
                self.fixed[row, column] = sum(hit.shares.get(name, 0) for name in weights.CHOSEN)
        self.labels = np.array([f"{case.suite} {case.group}" for case in cases])
        self.foreign = np.array([case.group == "foreign" for case in cases])
        learnable = self.right.any(axis=1) | self.foreign
        self.weight = np.array([GROUP_WEIGHTS.get(case.group, 0) for case in cases]) * learnable
        self.fold = folds([case.repository for case in cases])

    def scores(self, fitted: np.ndarray) -> np.ndarray:
        return self.signals @ fitted + self.fixed

    def threshold(self, scores: np.ndarray, rows: np.ndarray) -> float:
        return float(np.quantile(scores.max(axis=1)[rows & self.foreign], FOREIGN_SILENCE))


def play(path: Path) -> Iterator[Case]:
    suite, files = path.name.partition(".")[0], {}
    with tempfile.TemporaryDirectory() as home, Memory(home) as memory, lzma.open(path, "rt") as lines:
        for op in map(json.loads, lines):
            if op["op"] == "add":
                memory.add(user_id="fit", session_id=op["session_id"], messages=op["messages"])
                files[op["session_id"]] = op["truth"]["files"]
            elif files:
                hits = shortlist(memory, op["query"])
                right = [hit.kept.session_id in op["relevant"] for hit in hits]
                paths = [path for session in op["relevant"] for path in files[session]]
                yield Case(suite, op["groups"][0], repository_of(paths), hits, right)
                if op["groups"] == ["foreign"]:
                    hits = shortlist(memory, op["query"].partition("\n")[0])
                    yield Case(suite, "foreign title", "", hits, [False] * len(hits))


def shortlist(memory: Memory, query: str) -> list[Hit]:
    return memory._backend.matches("fit", query, Version(), SHORTLIST, min_score=-9)


def repository_of(paths: Sequence[str]) -> str:
    """The suites name no repositories. The top folder and the language stand in for one."""
    return PurePosixPath(paths[0]).parts[0] + PurePosixPath(paths[0]).suffix if paths else ""


def folds(repositories: Sequence[str]) -> np.ndarray:
    sizes, fold_of = [0] * FOLDS, {}
    for repository, count in Counter(filter(None, repositories)).most_common():
        fold_of[repository] = sizes.index(min(sizes))
        sizes[fold_of[repository]] += count
    return np.array([fold_of.get(repository, row % FOLDS) for row, repository in enumerate(repositories)])


def fit(data: Data, rows: np.ndarray, without: Sequence[str] = ()) -> np.ndarray:
    rows = rows & (data.weight > 0)
    signals, fixed, weight = (
        data.signals[rows],
        data.fixed[rows] * LOGITS,
        data.weight[rows] / data.weight[rows].sum(),
    )
    right = np.c_[data.right[rows], data.foreign[rows]]

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        own, nothing = values[:-1], values[-1]
        logits = np.c_[signals @ own + fixed, np.full(len(signals), nothing)]
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        total, wanted = odds.sum(axis=1, keepdims=True), (odds * right).sum(axis=1, keepdims=True) + 1e-300
        slope = (odds / total - odds * right / wanted) * weight[:, None]
        gradient = np.r_[np.einsum("cp,cps->s", slope[:, :-1], signals) + 2 * RIDGE * own, slope[:, -1].sum()]
        return float(weight @ np.log(total / wanted)[:, 0] + RIDGE * own @ own), gradient

    bounds = [(0, 0 if name in without else None) for name in NAMES] + [(None, None)]
    return (
        minimize(loss, np.zeros(len(NAMES) + 1), jac=True, method="L-BFGS-B", bounds=bounds).x[:-1] / LOGITS
    )


def cross_validate(data: Data, without: Sequence[str] = ()) -> dict[str, str]:
    """hit@1 / hit@3, or silence where nothing is right, fitted on the other repositories."""
    ranked, silent = np.zeros_like(data.right), np.zeros_like(data.foreign)
    for fold in range(FOLDS):
        held = data.fold == fold
        scores = data.scores(fit(data, ~held, without))
        silent[held] = scores[held].max(axis=1) < data.threshold(scores, ~held)
        ranked[held] = np.take_along_axis(data.right[held], np.argsort(-scores[held]), axis=1)
    ranked[silent] = False
    report = {}
    for label in dict.fromkeys(data.labels):
        rows = data.labels == label
        hits = f"{ranked[rows, 0].mean():.2f} / {ranked[rows, :3].any(axis=1).mean():.2f}"
        report[label] = f"{silent[rows].mean():.2f}" if not data.right[rows].any() else hits
    return report


def fitted_block(data: Data) -> str:
    everything = np.ones(len(data.fold), bool)
    fitted = fit(data, everything).round(3)
    threshold = data.threshold(data.scores(fitted), everything)
    by_words = data.scores(fitted * [name not in MEANINGS for name in NAMES])
    lines = "".join(f'    "{name}": {value},\n' for name, value in zip(NAMES, fitted, strict=True))
    ratio = threshold / data.threshold(by_words, everything)
    return f"FITTED = {{\n{lines}}}\nMIN_SCORE = {threshold:.3f}\nWITHOUT_MEANING = {ratio:.2f}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("suites", nargs="+", type=Path, help="one of them must have foreign queries")
    parser.add_argument("--write", action="store_true", help="put the result in codemem/search/weights.py")
    parser.add_argument("--ablate", action="store_true", help="also refit without each kind of signal")
    args = parser.parse_args()
    data = Data([case for path in args.suites for case in play(path)])
    kinds = {"nothing": ()}
    if args.ablate:
        kinds |= {"both meanings": MEANINGS, "the title's four": [name for name in NAMES if "title" in name]}
        kinds |= {name: [name, f"title_in_{name}"] for name in NAMES if "title" not in name}
    reports = {kind: cross_validate(data, without) for kind, without in kinds.items()}
    print("| Without |", " | ".join(reports["nothing"]), "|\n|---|" + "---|" * len(reports["nothing"]))
    for kind, report in reports.items():
        print(f"| {kind} |", " | ".join(report.values()), "|")
    print(block := fitted_block(data))
    if args.write:
        path = Path(weights.__file__)
        path.write_text(
            re.sub(r"^FITTED = .*?(?=^# End)", block, path.read_text(), flags=re.DOTALL | re.MULTILINE)
        )


if __name__ == "__main__":
    main()
