"""The root cause, quoted from the agent's or the author's own words.

One model scores each sentence once. Another tells a fix from a change, and a third weighs
the best passages against the finished work.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from codemem.distill.cause.choice import Diagnosis, choice_features, is_refuted
from codemem.distill.cause.completion import completed_quote
from codemem.distill.cause.kind import kind_features
from codemem.distill.cause.passages import (
    Sentence,
    leans_back,
    passage_around,
    quote_of,
    sentences_of,
)
from codemem.distill.cause.statements import Statement, commit_statement, statement_in
from codemem.distill.cause.wording import code_share, sentence_bags
from codemem.distill.linear_model import Features, LinearModel, model
from codemem.model.episodes import Episode
from codemem.model.events import Event
from codemem.parsing.words import terms

MAX_KEPT = 12
_PER_STATEMENT = 3
_SENTENCES_A_BATCH = 200
_WORTH_KEEPING = 0.2
# These three were chosen by cross-validation.
_SURE_OF_CHANGE, _SURE_OF_FIX = 0.35, 0.7
"""Bounds on the chance that the work is a fix."""
_SURE_OF_CAUSE = 0.45
"""The least chance that the work is a fix and that the quote states its cause."""
_REPORT_FACTOR = 0.7


@dataclass(frozen=True, slots=True)
class Diagnoses:
    """The likeliest explanations given so far in one piece of work, and its last commit's subject."""

    kept: tuple[Diagnosis, ...] = ()
    subject: str = ""
    unscored: tuple[tuple[Statement, Sequence[Sentence], int], ...] = ()
    """What is not in `kept` yet, each with its position. Sentences are scored faster many at once."""

    def after(self, event: Event, at: int) -> "Diagnoses":
        statement = statement_in(event)
        return self.reading(statement, at) if statement else self

    def reading(self, statement: Statement, at: int) -> "Diagnoses":
        said = [(statement, sentences, at)] if (sentences := sentences_of(statement.text)) else []
        read = Diagnoses(self.kept, statement.subject or self.subject, (*self.unscored, *said))
        is_full = sum(len(each[1]) for each in read.unscored) >= _SENTENCES_A_BATCH
        return read.scored() if is_full else read

    def scored(self) -> "Diagnoses":
        """With nothing left `unscored`."""
        if not self.unscored:
            return self
        examples = [bags for said, sentences, _ in self.unscored for bags in sentence_bags(said, sentences)]
        chances, found = iter(model("cause_wording").probabilities(examples)), Diagnoses(self.kept)
        for statement, sentences, at in self.unscored:
            found = found.with_scored(statement, sentences, list(islice(chances, len(sentences))), at)
        return Diagnoses(found.kept, self.subject)

    def with_scored(
        self, statement: Statement, sentences: Sequence[Sentence], chances: Sequence[float], at: int
    ) -> "Diagnoses":
        found = [*self.kept, *_diagnoses_in(statement, sentences, chances, at)]
        kept = sorted(found, key=lambda each: (-each.chance, -each.at))[:MAX_KEPT]
        return Diagnoses(tuple(kept), statement.subject or self.subject)

    def explain(self, episode: Episode) -> Episode:
        """`episode` with its kind and its root cause, as far as they are known."""
        if self.unscored:
            return self.scored().explain(episode)
        if not (self.kept or episode.fix):
            return episode
        fix_chance = model("work_kind").probability(self.kind_features(episode))
        return self.judged(episode, fix_chance, model("cause_choice"))

    def kind_features(self, episode: Episode) -> Features:
        edited = min(episode.edits_at, default=episode.end)
        best = max((each.chance for each in self.kept), default=0.0)
        early = max((each.chance for each in self.kept if each.at <= edited), default=0.0)
        return kind_features(episode, self.subject, best, early)

    def judged(self, episode: Episode, fix_chance: float, choice: LinearModel) -> Episode:
        if fix_chance <= _SURE_OF_CHANGE:
            return replace(episode, kind="change") if episode.fix else episode
        standing = [each for each in self.kept if not is_refuted(each, self.kept, episode)]
        chances = map(choice.probability, choice_features(standing, episode))
        ranked = sorted(zip(chances, standing, strict=True), key=_rank)
        quote, chance = completed_quote(ranked)
        if fix_chance * chance >= _SURE_OF_CAUSE:
            episode = replace(episode, cause=quote, cause_at=ranked[0][1].at)
        is_fix = episode.fix and (episode.cause or fix_chance >= _SURE_OF_FIX)
        return replace(episode, kind="fix") if is_fix else episode


def explained_commit(episode: Episode) -> Episode:
    return Diagnoses().reading(commit_statement(episode.task), 0).explain(episode)


def _rank(weighed: tuple[float, Diagnosis]) -> float:
    """The agent's explanation was checked against the code, and a report's is on the card as the task."""
    chance, diagnosis = weighed
    return -chance * (_REPORT_FACTOR if diagnosis.origin == "report" else 1)


def _diagnoses_in(
    statement: Statement, sentences: Sequence[Sentence], chances: Sequence[float], at: int
) -> Iterator[Diagnosis]:
    passages: list[range] = []
    for index in sorted(range(len(sentences)), key=lambda index: -chances[index]):
        if chances[index] < _WORTH_KEEPING or len(passages) == _PER_STATEMENT:
            return
        if any(index in passage for passage in passages):
            continue
        passages.append(span := passage_around(sentences, chances, index))
        if quote := quote_of(sentences[span.start : span.stop]):
            weight, said = sum(chances[span.start : span.stop]), frozenset(terms(quote))
            stands_alone = not (leans_back(sentences[index].text) or sentences[index].is_open)
            core = quote_of(sentences[index : index + 1]) if stands_alone else ""
            yield Diagnosis(
                quote, statement.origin, at, chances[index], weight, said, code_share(quote), core
            )
