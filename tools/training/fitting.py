"""Fitting a `LinearModel`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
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

    @cached_property
    def hashes(self) -> NDArray[np.uint32]:
        return np.fromiter(map(feature_hash, self.features), np.uint32, len(self.features))

    @cached_property
    def values(self) -> NDArray[np.float64]:
        return np.fromiter(self.features.values(), np.float64, len(self.features))


def fit(
    examples: Sequence[Example], regularization: float, factor: Callable[[str], float] | None = None
) -> LinearModel:
    """`regularization` is scikit-learn's C. The larger it or a feature's `factor`, the closer the fit."""
    hashes, columns = np.unique(np.concatenate([each.hashes for each in examples]), return_inverse=True)
    rows = np.repeat(np.arange(len(examples)), [len(each.features) for each in examples])
    sessions = np.unique([each.session for each in examples], return_inverse=True)[1]
    is_kept = csr_matrix((np.ones(len(rows)), (sessions[rows], columns))).getnnz(axis=0) >= _FEWEST_SESSIONS
    factors = np.ones(len(hashes))
    if factor:
        for name in set[str]().union(*(each.features for each in examples)):
            factors[np.searchsorted(hashes, np.uint32(feature_hash(name)))] = factor(name)
    values = np.concatenate([each.values for each in examples]) * factors[columns]
    fitted = LogisticRegression(C=regularization, max_iter=2000).fit(
        csr_matrix((values, (rows, columns)))[:, is_kept],
        [each.label for each in examples],
        sample_weight=[each.weight for each in examples],
    )
    weights = np.rint(fitted.coef_[0] * factors[is_kept] * SCALE).astype(np.int16)
    return LinearModel(hashes[is_kept], weights, round(fitted.intercept_[0] * SCALE))
