"""The models that judge a person's messages: new work, decision, rejection, amendment, request and title."""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from codemem.distill.distiller import distill
from codemem.distill.linear_model import Features, LinearModel, feature_hash, model
from codemem.distill.tasks import decisions, titles
from codemem.distill.tasks.conversation import Conversation
from codemem.distill.tasks.turns import Turn
from codemem.distill.tasks.wording import wording_of
from codemem.model.events import Event, Interjected
from codemem.model.records import Prompt, Prose, Record
from codemem.parsing.requests import task_of
from codemem.parsing.words import terms
from codemem.search.decision_lines import SURE
from codemem.sources.reader import Reader
from training.corpus import Corpus, Row, check_of, labelled
from training.fitting import Example, fit
from training.invented import invented_sessions, muted_sessions

Session = tuple[Row, list[Record]]

_WORDS = ("word:", "first:", "reply:")


class _Recipe(NamedTuple):
    """The larger a factor, the more freely those features' weights may move. Chosen by project."""

    words: float
    brief: float = 1.0
    invented: float = 1.0
    """What an invented example weighs."""
    true: float = 1.0
    true_if_brief: float = 1.0
    """What a true case weighs. They are few, above all in long sessions."""


_RECIPES = {
    "new_work": _Recipe(words=1.5, brief=3.5, true=4, true_if_brief=1.2),
    "decision": _Recipe(words=4, invented=0.7, true_if_brief=2),
    "rejection": _Recipe(words=5),
    "amendment": _Recipe(words=8, true=2),
    "request": _Recipe(words=5),
    "title": _Recipe(words=5),
}
_REGULARIZATION = 0.05
_THRESHOLDS = {
    "decision": (SURE, decisions.WORTH_QUOTING),
    "rejection": (decisions.REJECTS,),
    "amendment": (decisions.AMENDS,),
    "request": (titles.IS_A_REQUEST,),
    "title": (titles.SAYS_WHAT, titles.MAY_SAY_WHAT),
}
_COMMON_IN_PROJECTS, _COMMON_SHARE = 4, 0.008
_ISSUES = 250


def train(corpus: Corpus, without: Collection[str] = ()) -> None:
    real = [(row, corpus.records(row)) for row in labelled("prompts") if row["project"] not in without]
    train_on([*real, *invented_sessions()], corpus)


def train_on(sessions: list[Session], corpus: Corpus) -> None:
    _common_terms(sessions).save("common_terms")
    examples: dict[str, list[Example]] = defaultdict(list)
    for row, records in sessions:
        name = f"{row['source']} {row.get('session') or row['path']}"
        for judgement, features, label, weight in _judgements(row, records):
            examples[judgement].append(Example(features, label, name, row["project"], row["agent"], weight))
    examples["new_work"] += (
        Example(
            features, label, f"{row['source']} {row['session']}", row["project"], row["agent"], weight / 2
        )
        for row, records in muted_sessions()
        for judgement, features, label, weight in _judgements(row, records)
        if judgement == "new_work"
    )
    for issue in _issue_titles(corpus):
        examples["title"].append(issue)
        examples["request"].append(issue)
    for judgement in _RECIPES:
        _fitted(judgement, examples[judgement]).save(judgement)
    for by in ("project", "agent"):
        print(f"\nHeld out by {by}: precision and recall, with the number of true cases")
        _report_boundaries(sessions, examples["new_work"], by)
        for judgement, thresholds in _THRESHOLDS.items():
            _report(judgement, examples[judgement], by, thresholds)


def _fitted(judgement: str, examples: list[Example]) -> LinearModel:
    recipe = _RECIPES[judgement]

    def factor(name: str) -> float:
        is_word = name.removeprefix("brief ").startswith(_WORDS)
        return (recipe.words if is_word else 1) * (recipe.brief if name.startswith("brief") else 1)

    def weight(example: Example) -> float:
        invented = recipe.invented if example.project.startswith("invented") else 1
        true_case = recipe.true_if_brief if "brief" in example.features else recipe.true
        return example.weight * invented * (true_case if example.label else 1)

    return fit([replace(each, weight=weight(each)) for each in examples], _REGULARIZATION, factor)


def _held_out(judgement: str, examples: list[Example], by: str) -> Iterator[tuple[str, LinearModel]]:
    for group in sorted({getattr(each, by) for each in examples}):
        yield group, _fitted(judgement, [each for each in examples if getattr(each, by) != group])


def _common_terms(sessions: Iterable[Session]) -> LinearModel:
    """Those that are frequent in the talk of most projects, and so name no subject."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    texts: Counter[str] = Counter()
    for row, records in sessions:
        project = row["project"].partition("-")[0]
        for event, _ in events_in(records):
            if isinstance(event, Prompt | Prose):
                counts[project].update(set(terms(event.text[:1_200])))
                texts[project] += 1
    frequent = Counter(t for p, c in counts.items() for t, n in c.items() if n >= _COMMON_SHARE * texts[p])
    common = sorted(feature_hash(term) for term, count in frequent.items() if count >= _COMMON_IN_PROJECTS)
    return LinearModel(np.array(common, np.uint32), np.zeros(len(common), np.int16), 0)


def events_in(records: Iterable[Any]) -> Iterator[tuple[Event, int]]:
    reader = Reader()
    return ((event, at) for at, record in enumerate(records) for event in reader.feed(record))


def _judgements(row: Row, records: list[Record]) -> Iterator[tuple[str, Features, bool, float]]:
    """Plays the session with its true boundaries, and yields what each model would have been shown."""
    labels = {(at, check): label for at, check, *label in row["prompts"]}
    talk, opening, turn_label = Conversation(), ["continues"], ["continues"]
    candidates: list[tuple[list[Turn], bool]] = []
    for event, at in [*events_in(records), (None, len(records))]:
        label = labels.get((at, check_of(event.text))) if isinstance(event, Prompt | Interjected) else None
        message = talk.utterance(event, at) if isinstance(event, Prompt) else None
        if (event is None or message or label) and talk.turn and turn_label[0] != "new":
            yield "decision", talk.turn.features, turn_label[0] != "continues", 1.0
            if turn_label[0] != "continues":
                yield "rejection", talk.turn.features, turn_label[0] == "rejects", 1.0
        is_new = bool(message and label and label[0] == "new")
        if event is None or message:
            over = [each for each in candidates if event is None or is_new or each[0][-1].edited]
            candidates = [each for each in candidates if not any(each is gone for gone in over)]
            for stages, starts in over:
                yield from (("new_work", each.features, starts, 1 / len(stages)) for each in stages)
        if event is None:
            return
        turn_label = label or turn_label
        if not message:
            talk = talk if isinstance(event, Prompt) else talk.after(event, at)
            for stages, _ in candidates:
                _advance(stages, event)
            continue
        if talk.request and talk.is_answered:
            candidates.append(([Turn(message)] * 2, is_new))
        if is_new and label:
            talk, opening = Conversation(), label
            message = replace(message, topic=talk.topic)
            yield "amendment", wording_of(message.text), label[3:] == [True], 1.0
        talk = talk.hearing(message)
        if not message.is_plan and (is_new or turn_label[0] == "continues"):
            title = wording_of(titles.first_line(talk.request if is_new else message.text))
            is_request, weight = is_new and opening[2], 1.0 if is_new else 0.15
            yield "request", title, is_request, weight
            yield "title", title, is_request and opening[1] in ("fix", "change"), weight


def _advance(stages: list[Turn], event: Event) -> None:
    """A turn is weighed when it is heard, at the first reply, at each new file, and at its end (the last)."""
    old, new = stages[-1], stages[-1].after(event)
    stages[-1:] = [new] * (2 if (new.reply, new.edited) != (old.reply, old.edited) else 1)


def _issue_titles(corpus: Corpus) -> Iterator[Example]:
    """The first line of a tracker's issue is its title."""
    issues = sorted(corpus.sessions("patches"))
    for session in random.Random(0).sample(issues, _ISSUES):
        events = events_in(corpus.records({"source": "bench/patches", "session": session}))
        request = next(task_of(event.text) for event, _ in events if isinstance(event, Prompt))
        yield Example(wording_of(titles.first_line(request)), True, session, "issues", "issues")


def _report(judgement: str, examples: list[Example], by: str, thresholds: Iterable[float]) -> None:
    scored = {
        group: [
            (fitted.probability(x.features), x.label)
            for x in examples
            if getattr(x, by) == group and x.weight == 1
        ]
        for group, fitted in _held_out(judgement, examples, by)
    }
    for threshold in thresholds:
        pairs = {group: [(p >= threshold, label) for p, label in each] for group, each in scored.items()}
        _print(f"{judgement} at {threshold}", pairs)


def _report_boundaries(sessions: list[Session], examples: list[Example], by: str) -> None:
    """Through the distiller itself, which weighs a message several times and builds on its own mistakes."""
    pairs: dict[str, list[tuple[bool, bool]]] = defaultdict(list)
    whole = model("new_work")
    try:
        for group, fitted in _held_out("new_work", examples, by):
            fitted.save("new_work")
            for row, records in (each for each in sessions if each[0][by] == group):
                starts = {episode.start for episode in distill(records)}
                first = next((at for at, _, label, *_ in row["prompts"] if label == "new"), 0)
                pairs[group] += [(at in starts, x == "new") for at, _, x, *_ in row["prompts"] if at > first]
    finally:
        whole.save("new_work")
    _print("new work", pairs)


def _print(name: str, pairs: dict[str, list[tuple[bool, bool]]]) -> None:
    real = [
        pair for group, each in pairs.items() if not group.startswith(("invented", "issues")) for pair in each
    ]
    cells = []
    for group, each in {"all real": real, **pairs}.items():
        right, said, true = sum(map(all, each)), sum(a for a, _ in each), sum(b for _, b in each)
        if true:
            cells.append(f"{group} {right / max(1, said):.2f}/{right / true:.2f} ({true} of {len(each)})")
    print(f"{name}: {'; '.join(cells)}")
