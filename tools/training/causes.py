"""Trains the models of `codemem.distill.cause`: a sentence's wording, the kind of work, and the choice."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from codemem.distill.cause.choice import choice_features
from codemem.distill.cause.diagnosis import Diagnoses
from codemem.distill.cause.passages import Sentence, sentences_of
from codemem.distill.cause.statements import Statement
from codemem.distill.cause.wording import sentence_features
from codemem.distill.linear_model import Features, LinearModel
from codemem.model.episodes import Episode
from training.cause_labels import (
    INVENTED,
    REQUESTS,
    Piece,
    invented_pieces,
    invented_requests,
    labelled_pieces,
)
from training.corpus import Corpus
from training.fitting import Example, fit

_WORDING_C, _KIND_C, _CHOICE_C = 1.0, 2.0, 0.5
_RANK_WEIGHTS = (2.0, 1.5, 1.2, 1.0, 0.7)  # Of the passages that state a cause, best first.
_RANK_WORTH = (1.0, 0.9, 0.8, 0.65, 0.5)
_INVENTED_WEIGHT, _REQUEST_WEIGHT = 3.0, 0.1
_PICKED_FIX_WEIGHT = 0.4
"""Benchmark runs, commits and invented work were picked for being fixes; people's sessions were not."""
_FOLDS = 5
_SAME_CHARS, _ENOUGH_CHARS = 30, 120


@dataclass(frozen=True)
class _Work:
    piece: Piece

    @cached_property
    def read(self) -> list[tuple[int, Statement, list[Sentence], list[Features]]]:
        cut = ((at, statement, sentences_of(statement.text)) for at, statement in self.piece.said)
        return [(at, said, each, list(sentence_features(said, each))) for at, said, each in cut]

    def example(self, features: Features, label: bool, weight: float = 1.0) -> Example:
        piece = self.piece
        weight *= {INVENTED: _INVENTED_WEIGHT, REQUESTS: _REQUEST_WEIGHT}.get(piece.source, 1.0)
        return Example(features, label, piece.name, piece.project, piece.agent, weight)

    def wording_examples(self) -> Iterator[Example]:
        """Not from the prose of a change: a bug met on the way is worded like any other, but has no label."""
        if self.piece.source == REQUESTS:
            return
        causes = list(map(_plain, self.piece.causes))
        for _, statement, sentences, features in self.read:
            if (
                statement.origin in ("prose", "report")
                and not self.piece.is_fix
                and self.piece.agent != INVENTED
            ):
                continue
            for sentence, each in zip(sentences, features, strict=True):
                text = _plain(sentence.text)
                rank = next((rank for rank, cause in enumerate(causes) if _overlap(text, cause)), None)
                weight = 1.0 if rank is None else _RANK_WEIGHTS[min(rank, len(_RANK_WEIGHTS) - 1)]
                yield self.example(each, rank is not None, weight)

    def diagnoses(self, wording: LinearModel) -> Diagnoses:
        found = Diagnoses()
        for at, statement, sentences, features in self.read:
            found = found.with_scored(statement, sentences, list(map(wording.probability, features)), at)
        return found

    def worth_of(self, quote: str) -> float:
        """0 unless the quote holds half of a labelled passage, or a good stretch of a long one."""
        text = _plain(quote)
        for rank, cause in enumerate(map(_plain, self.piece.causes)):
            held = sum(cause[i : i + 10] in text for i in range(0, len(cause), 10)) * 10
            if held >= min(len(cause) / 2, _ENOUGH_CHARS):
                return _RANK_WORTH[min(rank, len(_RANK_WORTH) - 1)]
        return 0.0


@dataclass(frozen=True)
class _Weighed:
    """A piece of work as seen by earlier models that were not fitted on it, as the later will meet it."""

    work: _Work
    diagnoses: Diagnoses
    fix_chance: float = 0.0

    def kind_examples(self) -> Iterator[Example]:
        piece = self.work.piece
        is_picked = piece.is_benchmark_run or piece.agent == "commit" or piece.source == INVENTED
        weight = _PICKED_FIX_WEIGHT if piece.is_fix and is_picked else 1.0
        yield self.work.example(self.diagnoses.kind_features(piece.episode), piece.is_fix, weight)

    def choice_examples(self) -> Iterator[Example]:
        """Only fixes get this far."""
        if not self.work.piece.is_fix or self.work.piece.source == REQUESTS:
            return
        features = choice_features(self.diagnoses.kept, self.work.piece.episode)
        for diagnosis, each in zip(self.diagnoses.kept, features, strict=True):
            worth = self.work.worth_of(diagnosis.quote)
            yield from (self.work.example(each, True, worth), self.work.example(each, False, 1 - worth))

    def judged(self, choice: LinearModel) -> Episode:
        blank = replace(self.work.piece.episode, cause="", kind="")
        return self.diagnoses.judged(blank, self.fix_chance, choice)


def train(corpus: Corpus, without: Sequence[str] = ()) -> None:
    """Prints the cross-validation and saves the weights. `without` names projects to leave out."""
    works = list(map(_Work, (*labelled_pieces(corpus, without), *invented_pieces(), *invented_requests())))
    for by, group_of in (("project", _project), ("agent", lambda piece: piece.agent)):
        _report(by, _cross_validated(works, group_of), group_of)
    _save(works)


def _save(works: Sequence[_Work]) -> None:
    weighed = _weighed(works, lambda piece: str(zlib.crc32(piece.name.encode()) % _FOLDS))
    fit([e for work in works for e in work.wording_examples()], _WORDING_C).save("cause_wording")
    fit([e for each in weighed for e in each.kind_examples()], _KIND_C).save("work_kind")
    fit([e for each in weighed for e in each.choice_examples()], _CHOICE_C).save("cause_choice")


def _project(piece: Piece) -> str:
    """Projects with a handful of labels are held out together."""
    is_small = piece.project == "boltons" or (piece.is_benchmark_run and piece.project != "django")
    return "other" if is_small else piece.project


def _weighed(works: Sequence[_Work], group_of: Callable[[Piece], str]) -> list[_Weighed]:
    groups = [group_of(work.piece) for work in works]
    wording = _held_out([list(work.wording_examples()) for work in works], groups, _WORDING_C)
    weighed = [_Weighed(work, work.diagnoses(model)) for work, model in zip(works, wording, strict=True)]
    examples = [list(each.kind_examples()) for each in weighed]
    return [
        replace(each, fix_chance=model.probability(example.features))
        for each, (example,), model in zip(
            weighed, examples, _held_out(examples, groups, _KIND_C), strict=True
        )
    ]


def _cross_validated(works: Sequence[_Work], group_of: Callable[[Piece], str]) -> list[tuple[_Work, Episode]]:
    weighed = _weighed(works, group_of)
    groups = [group_of(work.piece) for work in works]
    choice = _held_out([list(each.choice_examples()) for each in weighed], groups, _CHOICE_C)
    return [(each.work, each.judged(model)) for each, model in zip(weighed, choice, strict=True)]


def _held_out(examples: list[list[Example]], groups: list[str], regularization: float) -> list[LinearModel]:
    """For each piece, a model that was fitted without its group."""
    pairs = list(zip(examples, groups, strict=True))
    models = {
        left_out: fit([e for each, group in pairs if group != left_out for e in each], regularization)
        for left_out in sorted(set(groups))
    }
    return [models[group] for group in groups]


def _report(by: str, results: Sequence[tuple[_Work, Episode]], group_of: Callable[[Piece], str]) -> None:
    print(
        f"\n| Held-out {by} | Pieces | Cause right | Cause found | Kind right | Kind given |\n{'|---' * 6}|"
    )
    names = [
        work.piece.source if work.piece.agent == INVENTED else group_of(work.piece) for work, _ in results
    ]
    for name in sorted(set(names)):
        print(_row(name, [each for each, own in zip(results, names, strict=True) if own == name]))
    print(_row("all but invented", [each for each in results if each[0].piece.agent != INVENTED]))


def _row(name: str, results: Sequence[tuple[_Work, Episode]]) -> str:
    labelled = [each for each in results if each[0].piece.source != REQUESTS]
    columns = (
        [work.worth_of(episode.cause) > 0 for work, episode in labelled if episode.cause],
        [work.worth_of(episode.cause) > 0 for work, episode in results if work.piece.causes],
        [(episode.kind == "fix") == work.piece.is_fix for work, episode in results if episode.kind],
        [bool(episode.kind) for _, episode in results if episode.fix],
    )
    shares = (f"{sum(each) / len(each):.2f} of {len(each)}" if each else "" for each in columns)
    return f"| {name} | {len(results)} | {' | '.join(shares)} |"


def _plain(text: str) -> str:
    return "".join(filter(str.isalnum, text)).lower()


def _overlap(sentence: str, cause: str) -> bool:
    """Labels cut sentences a little differently. A short one must match more than a few letters."""
    if len(sentence.encode()) < _SAME_CHARS:
        return len(sentence.encode()) > _SAME_CHARS // 2 and sentence in cause
    return (sentence[:_SAME_CHARS] in cause and sentence[-_SAME_CHARS:] in cause) or cause in sentence
