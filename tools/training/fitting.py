"""Fitting a `LinearModel`, and trying it on projects and agents that it has not seen."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from codemem.distill.linear_model import SCALE, Features, LinearModel, feature_hash

_FEWEST_SESSIONS = 2  # A feature of one session alone says nothing about the next.


@dataclass(frozen=True)
class Example:
    features: Features
    label: bool
    session: str
    project: str
    agent: str
    weight: float = 1.0


def fit(
    examples: Sequence[Example], regularization: float, factor: Callable[[str], float] = lambda name: 1.0
) -> LinearModel:
    """`regularization` is scikit-learn's C. The larger it or a feature's `factor`, the closer the fit."""
    names: dict[str, set[str]] = defaultdict(set)
    for example in examples:
        names[example.session].update(example.features)
    sessions = Counter(name for each in names.values() for name in each)
    factors = {name: factor(name) for name, count in sessions.items() if count >= _FEWEST_SESSIONS}
    by_hash = {feature_hash(name): value for name, value in factors.items()}
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform(
        {str(feature_hash(k)): v * factors[k] for k, v in each.features.items() if k in factors}
        for each in examples
    )
    fitted = LogisticRegression(C=regularization, max_iter=2000).fit(
        matrix, [each.label for each in examples], sample_weight=[each.weight for each in examples]
    )
    hashes = np.array([int(name) for name in vectorizer.feature_names_], np.uint32)
    order = np.argsort(hashes)
    weights = np.rint(fitted.coef_[0] * [by_hash[each] for each in hashes.tolist()] * SCALE).astype(np.int16)
    return LinearModel(hashes[order], weights[order], round(fitted.intercept_[0] * SCALE))


def held_out(
    examples: Sequence[Example], by: str, regularization: float
) -> Iterator[tuple[str, LinearModel]]:
    """For each value of `by`, which is "project" or "agent", a model that was fitted on all the others."""
    for group in sorted({getattr(each, by) for each in examples}):
        yield group, fit([each for each in examples if getattr(each, by) != group], regularization)
