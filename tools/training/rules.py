"""The models that judge a person's sentence: is it a standing rule, or does it correct a way of working?

`labels/rules.jsonl` lists the sentences of each real session that are either; its others are neither.
A line of `labels/invented_rules/` is R (a rule), C (a correction) or N (neither), a space and the sentence.
"""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from codemem.distill.lessons.instructions import CORRECTS, STANDING, sentences_in, with_instructions
from codemem.distill.lessons.rule_wording import correction_features, rule_features
from codemem.distill.linear_model import LinearModel
from codemem.model.events import Interjected
from codemem.model.records import Prompt
from training.corpus import LABELS, Corpus, check_of, labelled
from training.fitting import Example, fit
from training.prompts import events_in

_REGULARIZATION, _REAL_WEIGHT = 3.0, 3.0
_INVENTED_FOLDS = 5
_INVENTED_LABELS = {"R": "rule", "C": "correction", "N": "neither"}
# The features, the labels that count as true, those that are not learned from, and the threshold.
_JUDGEMENTS = {
    "rule": (rule_features, {"rule"}, {"arguable"}, STANDING),
    "correction": (correction_features, {"correction", "rule"}, {"arguable"}, CORRECTS),
}


class Sentence(NamedTuple):
    text: str
    label: str
    project: str


def train(corpus: Corpus, without: Collection[str] = ()) -> None:
    real = [each for each in dict.fromkeys(_real(corpus)) if each.project not in without]
    train_on([*real, *_invented()])
    messages = list(labelled("invented_rule_messages"))
    said = [row["rule"] for row in messages if _gives_a_rule(row["message"])]
    rules = sum(row["rule"] for row in messages)
    print(
        f"\nWhole messages, never trained on: {sum(said)} of {len(said)} right, of {rules} in {len(messages)}"
    )


def train_on(sentences: list[Sentence]) -> None:
    for judgement in _JUDGEMENTS:
        fitted(judgement, sentences).save(judgement)
        print(f"\n{judgement}, held out by project: said, of them right or arguable, and true cases found")
        for project in sorted({each.project for each in sentences}):
            _report(judgement, sentences, project)


def fitted(judgement: str, sentences: list[Sentence]) -> LinearModel:
    features_of, true, unclear, _ = _JUDGEMENTS[judgement]
    examples = [
        Example(features_of(each.text), each.label in true, each.text, each.project, "", _weight(each))
        for each in sentences
        if each.label not in unclear and features_of(each.text)
    ]
    return fit(examples, _REGULARIZATION)


def _gives_a_rule(message: str) -> bool:
    return any(each.is_standing for each in with_instructions((), message, 0, None))


def _weight(sentence: Sentence) -> float:
    """Invented sentences are rules far more often than real ones."""
    return 1.0 if sentence.project.startswith("invented") else _REAL_WEIGHT


def _report(judgement: str, sentences: list[Sentence], project: str) -> None:
    features_of, true, unclear, threshold = _JUDGEMENTS[judgement]
    model = fitted(judgement, [each for each in sentences if each.project != project])
    own = [each for each in sentences if each.project == project]
    judged = ((each.label, features_of(each.text)) for each in own)
    said = [label for label, features in judged if features and model.probability(features) >= threshold]
    right, found = sum(label in true | unclear for label in said), sum(label in true for label in said)
    cases = sum(each.label in true for each in own)
    print(f"  {project:20} {len(said):4} {right:4} {found:4} of {cases}, in {len(own)} sentences")


def _real(corpus: Corpus) -> Iterator[Sentence]:
    for row in labelled("rules"):
        labels = {check: label for _, check, label in row["sentences"]}
        for event, _ in events_in(corpus.records(row)):
            if isinstance(event, Prompt) or (isinstance(event, Interjected) and not event.is_choice):
                for text in sentences_in(event.text):
                    yield Sentence(text, labels.get(check_of(text), "neither"), row["project"])


def _invented() -> Iterator[Sentence]:
    for path in sorted((LABELS / "invented_rules").glob("*.txt")):
        for line in path.read_text(encoding="utf-8").splitlines():
            fold = check_of(line) % _INVENTED_FOLDS
            yield Sentence(line[2:], _INVENTED_LABELS[line[0]], f"invented-{fold}")
