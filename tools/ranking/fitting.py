"""The two fits: a softmax over each shortlist for the order, then logistic regressions for the confidence."""

import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression

from codemem.search import weights
from codemem.search.confidence import chance, features_of
from codemem.search.hits import Hit, in_order
from codemem.search.noise import kinds_of_noise
from ranking.cases import Case

FOLDS = 4
LOGITS = 20  # A score of 1 is this many logits; it only sets the scale that users see.
RIDGE = 1e-4
JUDGED = 8
MEANINGS = ("meaning", "place_meaning")
# Most labels say "the same files". They undervalue what finds the same symptom, name or string.
AT_LEAST = {
    "meaning": 0.08, "place_meaning": 0.12, "task": 0.1, "text": 0.13, "mentions": 0.17, "path": 0.11,
    "exact_string": 0.1,
}  # fmt: skip
# What a question of each kind counts. Kinds with few questions or strict labels count more.
FOR_ORDER = {
    "everyday issue": 2, "everyday prompt": 0.5, "everyday failure": 0.3,
    "sessions issue": 2, "sessions title": 1, "patches issue": 1, "patches title": 0.5,
    "stream issue": 0.6, "stream issue title": 0.3, "stream failure": 0.3,
    "commits fix": 0.08, "commits failure": 0.08,
    "attempts failure": 0.2, "invented_notes paraphrase": 0.1, "look-up": 0.15,
}  # fmt: skip
# The first of these that is in a kind's name decides. Few failures of `sessions` have any answer.
FOR_CONFIDENCE = {
    "small store": 0.25, "words only": 0.25, "sessions log": 0.05, "sessions failure": 0.05,
    "attempts": 0.15, "commits failure": 0.3, "look-up": 0.3, "log": 0.6, "failure": 0.6,
    "commits unrelated": 1, "commits foreign": 0.3, "commits": 0.3,
    "notes unrelated": 1, "notes foreign": 0.7, "notes": 0.5,
    "everyday foreign": 1, "everyday unrelated": 6, "everyday": 3,
    "sessions": 1.5, "title": 0.5, "foreign": 2, "": 1,
}  # fmt: skip
_COMMON = "evidence lead usual_mentions few_episodes words_only"
_OF_CODE = "looked_up quoted failure failure_at_it"
FEATURES = {
    "session": f"{_COMMON} {_OF_CODE} novelty length beside_the_code",
    "commit": f"{_COMMON} {_OF_CODE} breadth",
    "advice": f"{_COMMON} brevity meaning evidence_of_words",
}

Weights = Mapping[str, float]


@dataclass(frozen=True)
class Model:
    fitted: Weights
    without_meaning: float
    confidence: Mapping[str, Weights]

    def judged(self, case: Case) -> list[Hit]:
        """The best few, with their confidence."""
        hits = rescored(case, self.fitted, self.without_meaning)
        return [
            replace(hit, confidence=chance(own, self.confidence[hit.kind]))
            for hit, own in zip(hits, features_of(hits), strict=True)
        ]


def fit(cases: Sequence[Case]) -> Model:
    fitted = fit_order(cases)
    ratio = _without_meaning(cases, fitted)
    return Model(fitted, ratio, _fit_confidence(cases, fitted, ratio))


def folds_of(cases: Sequence[Case]) -> list[int]:
    sizes, fold_of = [0] * FOLDS, {}
    for project, count in Counter(case.project for case in cases if case.project).most_common():
        fold_of[project] = sizes.index(min(sizes))
        sizes[fold_of[project]] += count
    return [
        fold_of.get(each.project, zlib.crc32(each.question.query[:30].encode()) % FOLDS) for each in cases
    ]


def rescored(case: Case, fitted: Weights, without_meaning: float) -> list[Hit]:
    """The shortlist under other weights, best first. Those too far behind to matter are left out."""
    known = {**weights.CHOSEN, **fitted}
    known["words_for_meaning"] = (without_meaning - 1) / (weights.WITHOUT_MEANING - 1)
    matches = [sum(weight * hit.signals[name] for name, weight in known.items()) for hit in case.hits]
    hits = []
    for at in np.argsort(matches)[-2 * JUDGED :]:
        hit = case.hits[at]
        shares = {name: weight * hit.signals[name] for name, weight in known.items()}
        hits.append(replace(hit, shares=shares, match=matches[at]).scaled(*_noise(hit)))
    return in_order(hits)


def fit_order(cases: Sequence[Case], without: Sequence[str] = ()) -> dict[str, float]:
    names = list(weights.FITTED)
    counted = [(case, FOR_ORDER.get(case.kind, FOR_ORDER.get(case.question.group, 0))) for case in cases]
    counted = [(c, w) for c, w in counted if w and any(map(c.is_right, c.hits))]
    counted = [(c, w) for c, w in counted if not (c.is_words_only or c.question.is_small)]
    shape = len(counted), max(len(case.hits) for case, _ in counted)
    signals, fixed, right = np.zeros((*shape, len(names))), np.full(shape, -99.0), np.zeros(shape, bool)
    for row, (case, _) in enumerate(counted):
        for column, hit in enumerate(case.hits):
            factor = np.prod([weights.FACTORS[reason] for reason in _noise(hit)])
            signals[row, column] = [factor * hit.signals[name] for name in names]
            fixed[row, column] = LOGITS * factor * sum(hit.shares.get(name, 0) for name in weights.CHOSEN)
            right[row, column] = case.is_right(hit)
    weight = np.array([w for _, w in counted]) / sum(w for _, w in counted)

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        logits = signals @ values + fixed
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        total, wanted = odds.sum(axis=1, keepdims=True), (odds * right).sum(axis=1, keepdims=True) + 1e-300
        slope = (odds / total - odds * right / wanted) * weight[:, None]
        gradient = np.einsum("cp,cps->s", slope, signals) + 2 * RIDGE * values
        return float(weight @ np.log(total / wanted)[:, 0] + RIDGE * values @ values), gradient

    bounds = [(0, 0) if name in without else (LOGITS * AT_LEAST.get(name, 0), None) for name in names]
    found = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B", bounds=bounds).x / LOGITS
    return dict(zip(names, found.round(3).tolist(), strict=True))


def _noise(hit: Hit) -> list[str]:
    return [*kinds_of_noise(hit), *(name for name in ("no_source", "chore") if name in hit.shares)]


def _without_meaning(cases: Sequence[Case], fitted: Weights) -> float:
    """By how much the words' part of a right answer's score must grow to make up for the meanings."""
    right = [hit for case in cases if not case.is_words_only for hit in case.hits if case.is_right(hit)]
    lexical = [
        name for name in fitted if name.split("_")[-1] in ("task", "anchors", "edits", "text", "mentions")
    ]
    words, meanings = (
        sum(fitted[name] * hit.signals[name] for hit in right for name in names)
        for names in (lexical, MEANINGS)
    )
    return round(1 + meanings / words, 2)


def _fit_confidence(cases: Sequence[Case], fitted: Weights, ratio: float) -> dict[str, Weights]:
    rows: dict[str, list[list[float]]] = {name: [] for name in FEATURES}
    for case in cases:
        weight = next(weight for part, weight in FOR_CONFIDENCE.items() if part in case.kind)
        hits = rescored(case, fitted, ratio)
        for place, (hit, own) in enumerate(zip(hits[:JUDGED], features_of(hits), strict=False)):
            values = [own[name] for name in FEATURES[hit.kind].split()]
            rows[hit.kind].append([*values, case.truth(hit), weight * (1 if place else 2)])
    return {name: _regression(np.array(own), FEATURES[name].split()) for name, own in rows.items()}


def _regression(rows: np.ndarray, names: Sequence[str]) -> dict[str, float]:
    """A row that is half right counts half as right and half as wrong."""
    values, truth, weight = rows[:, :-2], rows[:, -2], rows[:, -1]
    labels, weights = np.repeat([1, 0], len(rows)), np.r_[weight * truth, weight * (1 - truth)]
    found = LogisticRegression(max_iter=1_000).fit(np.r_[values, values], labels, weights)
    return dict(zip(["bias", *names], np.r_[found.intercept_, found.coef_[0]].round(2).tolist(), strict=True))
