"""Which users' stores have vectors that today's model cannot be compared with."""

import logging
from collections.abc import Callable
from typing import TYPE_CHECKING

from codemem.store.user_store import UserStore

if TYPE_CHECKING:
    from codemem.embedding import Encoder

_log = logging.getLogger(__name__)


class UnusableVectors:
    def __init__(self, encoder: Callable[[], "Encoder"]) -> None:
        self._encoder = encoder
        self._problems: dict[str, str] = {}

    @property
    def problem(self) -> str:
        """One user's, or nothing. It waits for no lock."""
        return next(iter(self._problems.copy().values()), "")

    def check(self, store: UserStore) -> str:
        """Note the store's problem, or that it has none."""
        if not (problem := self._problem_of(store)):
            self._problems.pop(store.user_id, None)
            return ""
        if not self._problems:
            _log.warning("Searching older episodes by words alone: %s", problem)
        self._problems[store.user_id] = problem
        return problem

    def check_again(self, check_user: Callable[[str], str]) -> None:
        """For a reindex may have run in any process. One user who still has the problem settles it."""
        for user_id in list(self._problems):
            if check_user(user_id):
                return
            self._problems.pop(user_id, None)

    def _problem_of(self, store: UserStore) -> str:
        own, dimensions = self._encoder().name, self._encoder().dimensions
        if own == "none":
            return ""
        if others := store.catalog.models() - {"", own}:
            return f"the store has vectors from {min(others)}, not {own}: run `codemem reindex`"
        with store.corpus.reading(dimensions):
            if not (dimensions and store.corpus.has_other_dimensions):
                return ""
        return f"{own} now gives {dimensions} dimensions, and the store has others: run `codemem reindex`"
