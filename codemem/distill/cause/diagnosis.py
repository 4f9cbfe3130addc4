"""The root cause, quoted from the agent's or the author's own words.

One model scores each sentence once, when it is said. Another tells a fix from a change, and a third weighs the
best passages against the finished work.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from codemem.distill.cause.kind import kind_features
from codemem.distill.cause.passages import Sentence, leans_back, passage_around, quote_of, sentences_of
from codemem.distill.cause.statements import Statement, commit_statement, statement_in
from codemem.distill.cause.wording import sentence_features
from codemem.distill.linear_model import Features, model
from codemem.model.episodes import Episode, FileChange
from codemem.model.events import Event
from codemem.parsing.words import is_identifier, terms, words

MAX_KEPT = 12
SURE_OF_CAUSE, SURE_OF_FIX, SURE_OF_CHANGE = 0.55, 0.6, 0.35
"""Chosen by cross-validation; the last two bound the chance of being a fix."""
_WORTH_KEEPING = 0.15
_PER_STATEMENT = 3
_SCANNED_FILES, _SCANNED_HUNKS, _SCANNED_LINES, _SCANNED_CHARS = 8, 6, 40, 3_000
_NEXT_TO = 3  # Records between a diagnosis and the edit that follows from it.


@dataclass(frozen=True, slots=True)
class Diagnosis:
    quote: str
    origin: str
    at: int
    chance: float
    """That its best sentence states a cause, by the wording alone."""
    weight: float
    """The same chances, summed over its sentences."""
    terms: frozenset[str]


@dataclass(frozen=True, slots=True)
class Diagnoses:
    """The likeliest explanations given so far in one piece of work."""

    kept: tuple[Diagnosis, ...] = ()
    subject: str = ""

    def after(self, event: Event, at: int) -> "Diagnoses":
        statement = statement_in(event)
        return self.reading(statement, at) if statement else self

    def reading(self, statement: Statement, at: int) -> "Diagnoses":
        sentences = sentences_of(statement.text)
        chances = list(map(model("cause_wording").probability, sentence_features(statement, sentences)))
        return self.with_scored(statement, sentences, chances, at)

    def with_scored(
        self, statement: Statement, sentences: Sequence[Sentence], chances: Sequence[float], at: int
    ) -> "Diagnoses":
        found = [*self.kept, *_diagnoses_in(statement, sentences, chances, at)]
        kept = sorted(found, key=lambda each: (-each.chance, -each.at))[:MAX_KEPT]
        return Diagnoses(tuple(kept), statement.subject or self.subject)

    def explain(self, episode: Episode) -> Episode:
        """`episode` with its kind and its root cause, as far as they are known."""
        if not (self.kept or episode.fix):
            return episode
        fix_chance = model("work_kind").probability(self.kind_features(episode))
        return self.judged(episode, fix_chance, model("cause_choice").probability)

    def judged(self, episode: Episode, fix_chance: float, chance_of: Callable[[Features], float]) -> Episode:
        if fix_chance < SURE_OF_FIX:
            return replace(episode, kind="change") if episode.fix and fix_chance <= SURE_OF_CHANGE else episode
        episode = replace(episode, kind="fix") if episode.fix else episode
        chances = list(map(chance_of, self.choice_features(episode)))
        if max(chances, default=0.0) < SURE_OF_CAUSE:
            return episode
        best = self.kept[chances.index(max(chances))]
        return replace(episode, cause=best.quote, cause_at=best.at)

    def kind_features(self, episode: Episode) -> Features:
        edited = min(episode.edits_at, default=episode.end)
        best = max((each.chance for each in self.kept), default=0.0)
        early = max((each.chance for each in self.kept if each.at <= edited), default=0.0)
        return kind_features(episode, self.subject, best, early)

    def choice_features(self, episode: Episode) -> Iterator[Features]:
        """For each kept diagnosis, how it stands to the work and to the others."""
        if not self.kept:
            return
        changed, names = _changed_terms(episode.fix), _names(episode.fix)
        # A commit's body is weighed against its subject alone, or it would be an echo of itself.
        asked = set(terms(episode.title if episode.is_commit else episode.task[:_SCANNED_CHARS]))
        title = set(terms(episode.title[:_SCANNED_CHARS]))
        for each in self.kept:
            others = [other for other in self.kept if other.at != each.at]
            size = max(1, len(each.terms))
            is_prose = each.origin == "prose"
            yield {
                "chance": _logit(each.chance) / 2,
                "behind the best": (_logit(self.kept[0].chance) - _logit(each.chance)) / 2,
                "weight": math.log1p(each.weight),
                "length": math.log(len(each.quote.encode()) / 200),
                each.origin: 1.0,
                "leans back": leans_back(each.quote),
                "rivals": math.log1p(sum(other.chance for other in others)),
                "later rival": max((other.chance for other in others if other.at > each.at), default=0.0),
                "said again": 2 * max((_likeness(each, other) * other.chance for other in others), default=0.0),
                "about the title": min(len(each.terms & title), 4) / 4,
                "about the request": is_prose * math.sqrt(len(each.terms & asked) / size),
                "about the change": math.sqrt(len(each.terms & changed) / size) * (not episode.is_commit),
                "names the change": min(len(each.terms & names), 3) / 3 * (not episode.is_commit),
                "off the topic": is_prose and each.terms.isdisjoint(asked) and each.terms.isdisjoint(names),
                **dict.fromkeys(_timing(each.at, episode) if is_prose else (), 1.0),
            }


def explained_commit(episode: Episode) -> Episode:
    return Diagnoses().reading(commit_statement(episode.task), 0).explain(episode)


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
            weight = sum(chances[span.start : span.stop])
            yield Diagnosis(quote, statement.origin, at, chances[index], weight, frozenset(terms(quote)))


def _timing(at: int, episode: Episode) -> Iterator[str]:
    edits = episode.edits_at
    if not edits:
        yield "nothing was edited"
        return
    yield "before the edits" if at <= edits[0] else "after the edits" if at > edits[-1] else "between edits"
    if any(0 <= edit - at <= _NEXT_TO for edit in edits):
        yield "acted on"
    if at >= episode.end - _NEXT_TO:
        yield "closing"


def _likeness(one: Diagnosis, other: Diagnosis) -> float:
    return len(one.terms & other.terms) / math.sqrt(max(1, len(one.terms) * len(other.terms)))


def _logit(chance: float) -> float:
    return math.log((chance + 0.01) / (1.01 - chance))


def _changed_terms(fix: Sequence[FileChange]) -> set[str]:
    return set(terms(_code_of(fix)))


def _names(fix: Sequence[FileChange]) -> set[str]:
    files = (change.path.rpartition("/")[2].partition(".")[0] for change in fix[:_SCANNED_FILES])
    symbols = (anchor.symbol for change in fix[:_SCANNED_FILES] for anchor in change.anchors)
    names: Iterable[str] = (*words(" ".join((*files, *symbols))), *filter(is_identifier, words(_code_of(fix))))
    return {term for name in set(names) for term in terms(name)[:1]}


def _code_of(fix: Sequence[FileChange]) -> str:
    hunks = (hunk for change in fix[:_SCANNED_FILES] for hunk in change.hunks[:_SCANNED_HUNKS])
    return " ".join(" ".join(hunk.lines[:_SCANNED_LINES])[:_SCANNED_CHARS] for hunk in hunks)
