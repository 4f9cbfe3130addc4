"""Each question with the shortlist that the real search gives it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from codemem.checkout import Checkout
from codemem.index.fields import title_of
from codemem.search import pipeline
from codemem.search.hits import Hit
from codemem.search.ranking import SHORTLIST, find, meaning_of
from ranking.histories import History, Question
from ranking.questions import questions_of
from ranking.stores import Store

WORDS_ONLY_EVERY = 5
# These suites link one task to each issue. Other work in its files is often, not always, about the same code.
LINKED, OF_THE_SAME_FILE = ("sessions", "patches", "attempts"), 0.5


@dataclass(frozen=True)
class Case:
    history: str
    is_commits: bool
    question: Question
    hits: Sequence[Hit]
    is_words_only: bool

    @property
    def kind(self) -> str:
        if self.is_words_only or self.question.is_small:
            return "words only" if self.is_words_only else "small store"
        return f"{'commits' if self.is_commits else self.history} {self.question.group}"

    @property
    def project(self) -> str:
        """A history of one team's sessions has no projects to hold out, so its questions are."""
        return (
            self.history if self.is_commits else "" if self.history == "everyday" else self.question.project
        )

    def is_right(self, hit: Hit) -> bool:
        return hit.kept.session_id in self.question.right

    def truth(self, hit: Hit) -> float:
        """Work on the very issue that is asked is about the same problem, whichever task is linked."""
        is_same = title_of(hit.kept.episode.task) == title_of(self.question.query)
        is_near = self.history in LINKED and hit.kept.session_id in self.question.near
        return (
            1.0 if self.is_right(hit) or (is_same and self.history in LINKED) else OF_THE_SAME_FILE * is_near
        )


def cases_of(history: History, others: Sequence[History]) -> list[Case]:
    return list(_cases(history, Store(history), others))


def _cases(history: History, store: Store, others: Sequence[History]) -> Iterator[Case]:
    checkout = Checkout.at(history.repository) if history.repository else None
    decoded = {kept.number: kept for own in store.episodes.values() for kept in own}
    for number, question in enumerate(questions_of(history, store, others)):
        corpus = store.corpus_for(question)
        query = pipeline.understood(pipeline.Question(question.query), corpus)
        leads = checkout.as_of(question.revision).leads(query.code_names) if question.revision else []
        meaning = meaning_of(query, store.encoder)
        for is_words_only in (False, True) if number % WORDS_ONLY_EVERY == 0 else (False,):
            found = find(query, None if is_words_only else meaning, corpus, SHORTLIST, leads)
            if hits := [replace(hit, kept=decoded[hit.kept.number], terms={}) for hit in found]:
                stored = {hit.kept.session_id for hit in hits}
                yield Case(
                    history.name,
                    bool(checkout),
                    replace(question, near=question.near & stored),
                    hits,
                    is_words_only,
                )
