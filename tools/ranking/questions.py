"""More questions from the same histories: titles, failing logs, look-ups, and all of them in small stores."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from codemem.agents.hook.cues import failure_in
from codemem.model.episodes import StoredEpisode
from codemem.model.records import text_of
from codemem.parsing.paths import role
from codemem.parsing.traces import find_failures
from codemem.parsing.words import is_identifier, words
from codemem.search.chores import is_unasked_chore
from codemem.search.query import read_query
from ranking.histories import NOTES, History, Question, project_of
from ranking.stores import Store

SMALL_SIZES = (1, 3, 10, 30)
WITH_AN_ANSWER = 0.5  # Of the small stores. Someone who asks one often has the answer in it.
LOOKUPS, FOREIGN, FAILURES, BESIDE_THE_CODE = 15, 40, 120, 40
FEW = 3
FOREIGN_TO_ALL = {"hono", "ripgrep"}  # No suite has a project like them.


def questions_of(history: History, store: Store, others: Sequence[History]) -> list[Question]:
    chance = random.Random(history.name)
    if history.name == NOTES.stem:
        issues = [each for other in others if other.name == "patches" for each in other.questions]
        asked = [*history.questions]
        for issue, each in zip(
            chance.sample(issues, min(FOREIGN * 3, len(issues))), asked[::4], strict=False
        ):
            asked.append(
                replace(each, group="foreign", query=issue.query, right=frozenset(), near=frozenset())
            )
        return asked + [_in_a_small_store(each, history, chance) for each in asked]
    asked = [*history.questions, *_titles(history), *_foreign(history, others, chance)]
    asked += [*_failures(history, store, chance), *_lookups(history, store, chance)]
    asked += _beside_the_code(history, store, chance)
    small = [_in_a_small_store(each, history, chance) for each in asked if not each.only]
    return sorted(asked, key=lambda each: (bool(each.only), each.stored)) + small[::2]


def _titles(history: History) -> Iterator[Question]:
    if all(each.group != "title" for each in history.questions):
        for each in history.questions:
            title = each.query.strip().partition("\n")[0]
            if len(title) < len(each.query) / 3 and each.group != "prompt":
                yield replace(each, group=f"{each.group} title", query=title)


def _foreign(history: History, others: Sequence[History], chance: random.Random) -> Iterator[Question]:
    """Other projects' fixes."""
    pool = [
        each.query
        for other in others
        if other.name in FOREIGN_TO_ALL - {history.name}
        for each in other.questions
    ]
    if history.name in ("everyday", "sessions", "decisions") or history.repository:
        for query in chance.sample(pool, min(FOREIGN, len(pool))):
            yield Question("foreign fix", query, len(history.order), frozenset(), "")


def _beside_the_code(history: History, store: Store, chance: random.Random) -> Iterator[Question]:
    """Commits to settings, docs or tests. Without them, it would seem that nobody asks about such files."""
    everything = [kept for name in history.order for kept in store.episodes[name]]
    others = [
        kept
        for kept in everything
        if history.repository and kept.episode.locations and role(kept.episode.locations[0].path) != "source"
    ]
    places = {name: place for place, name in enumerate(history.order)}
    recent = [kept for kept in others[-400:] if not is_unasked_chore(kept.episode, read_query("."))]
    for kept in chance.sample(recent, min(BESIDE_THE_CODE, len(recent))):
        right = _sharing(kept, others[: others.index(kept)])[1]
        yield Question("other", kept.episode.task, places[kept.session_id], right, history.name, right)


def _failures(history: History, store: Store, chance: random.Random) -> Iterator[Question]:
    """A session's first failing output, as the hook asks it and as it was printed.

    Right is earlier work at a symbol that the session changed; or, where each task has attempts that failed
    and one that passed, the one that passed.
    """
    if history.repository:
        return
    everything = [kept for name in history.order for kept in store.episodes[name]]
    passed = {kept.episode.task: kept.session_id for kept in everything if _outcome(kept) == "passed"}
    has_attempts = history.name == "attempts"
    found = []
    for place, name in enumerate(history.order):
        for kept in store.episodes[name]:
            if has_attempts and (_outcome(kept) != "failed" or kept.episode.task not in passed):
                continue
            if not (place and kept.episode.locations and (log := _failing_log(kept, store))):
                continue
            earlier = [each for before in history.order[:place] for each in store.episodes[before]]
            right, near = _sharing(kept, earlier)
            question = Question("log", log, place, right, _project(kept), near)
            if has_attempts:
                right, only = frozenset([passed[kept.episode.task]]), frozenset(passed.values())
                question = replace(question, right=right, near=_sharing(kept, everything)[1], only=only)
            found.append(question)
    for question in chance.sample(found, min(FAILURES, len(found))):
        yield question
        yield replace(question, group="failure", query=failure_in("", question.query))


def _failing_log(kept: StoredEpisode, store: Store) -> str:
    """Of a test run or a traceback. A linter's or a compiler's complaint is about the edit in hand."""
    for record in store.catalog.records(kept.source, kept.episode.start + 1, kept.episode.end):
        before, mark, output = text_of(record).partition("[tool_result]")
        output = output if mark else before if before.startswith("<returncode>") else ""
        if any(sign in output for sign in ("FAIL", "Traceback (")) and "[build failed]" not in output:
            if failure_in("", output):
                return output.strip()
    return ""


def _sharing(kept: StoredEpisode, others: Sequence[StoredEpisode]) -> tuple[frozenset[str], frozenset[str]]:
    """The sessions that changed one of its symbols, and one of its files."""
    symbols = {at for at in kept.episode.locations if at.symbol}
    files = {at.path for at in kept.episode.locations}
    return (
        frozenset(each.session_id for each in others if not symbols.isdisjoint(each.episode.locations)),
        frozenset(
            each.session_id for each in others if any(at.path in files for at in each.episode.locations)
        ),
    )


def _lookups(history: History, store: Store, chance: random.Random) -> Iterator[Question]:
    """A symbol or a file, answered by the work that changed it; a rare name or an error, by where it stood."""
    everything = [kept for name in history.order for kept in store.episodes[name]]
    texts = {
        name: "\n".join(text_of(record) for kept in own[:1] for record in store.catalog.records(kept.source))
        for name, own in store.episodes.items()
    }
    for kept in chance.sample(everything, min(LOOKUPS, len(everything))):
        places = [at for at in kept.episode.locations if at.symbol and role(at.path) == "source"]
        text, asked = texts[kept.session_id], {}
        if places:
            place = chance.choice(places)
            changed = [(each.session_id, at) for each in everything for at in each.episode.locations]
            asked[place.path] = {name for name, at in changed if at.path == place.path}
            asked[place.symbol] = {name for name, at in changed if f".{place.symbol}." in f".{at.symbol}."}
        names = sorted({word for word in words(text) if is_identifier(word) and len(word) > 8})
        errors = [failure.error for failure in find_failures(text[:200_000]) if " " in failure.error]
        for string in [*chance.sample(names, min(2, len(names))), *errors[:1]]:
            if len(holders := {name for name, own in texts.items() if string in own}) <= FEW:
                asked[string] = holders
                asked[f"{chance.choice(_ASKING)} {string}?"] = holders
        for query, right in asked.items():
            yield Question("look-up", query, len(history.order), frozenset(right), _project(kept))


_ASKING = ("have we seen", "what do we know about", "why does the build mention", "who ran into")


def _in_a_small_store(question: Question, history: History, chance: random.Random) -> Question:
    before = sorted(question.only) or list(history.order[: question.stored])
    chosen = chance.sample(before, min(chance.choice(SMALL_SIZES), len(before)))
    if question.right and chance.random() < WITH_AN_ANSWER:
        chosen[0] = chance.choice(sorted(question.right))
    only = frozenset(chosen)
    return replace(question, right=question.right & only, near=question.near & only, only=only, is_small=True)


def _outcome(kept: StoredEpisode) -> str:
    return kept.episode.verdict.outcome


def _project(kept: StoredEpisode) -> str:
    return project_of([at.path for at in kept.episode.locations])
