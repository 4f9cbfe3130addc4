"""More questions from the same histories: titles, failing logs, look-ups, and all of them in small stores."""

import json
import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from codemem.agents.hook.cues import failure_in
from codemem.model.episodes import Anchor, Failure, StoredEpisode
from codemem.model.records import text_of
from codemem.parsing.paths import role
from codemem.parsing.traces import find_failures
from codemem.parsing.words import is_identifier, words
from codemem.search.chores import is_unasked_chore
from codemem.search.failure_query import described
from codemem.search.query import read_query
from ranking.histories import NOTES, History, Question, project_of
from ranking.stores import Store

SMALL_SIZES = (1, 3, 10, 30)
WITH_AN_ANSWER = 0.5  # Of the small stores. Work that is asked about is often recent, and so among the few.
LOOKUPS, FOREIGN, FAILURES, BESIDE_THE_CODE = 15, 40, 120, 40
ASKING = (
    "have we seen {}?",
    "what do we know about {}?",
    "a colleague pasted {} into the chat this morning, where is that from?",
    "the nightly pipeline printed {} on the staging cluster and nobody remembers why",
)
ASSERTION = re.compile(r"\s*(?:self\.)?(?:assert|expect\()")
FEW, ABROAD = 3, 0.2
UNRELATED = NOTES.with_name("unrelated_requests.jsonl")
FOREIGN_TO_ALL = {"hono", "ripgrep"}  # No suite has a project like them.


def questions_of(history: History, store: Store, others: Sequence[History]) -> list[Question]:
    chance = random.Random(history.name)
    if history.name == NOTES.stem:
        asked = [*history.questions, *_not_about_notes(history, others, chance)]
        return asked + [_in_a_small_store(each, history, chance) for each in asked]
    asked = [*history.questions, *_titles(history), *_foreign(history, others, chance)]
    asked += [*_failures(history, store, chance), *_lookups(history, store, chance)]
    asked += [*_beside_the_code(history, store, chance), *_unrelated(history)]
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


def _unrelated(history: History) -> Iterator[Question]:
    """Requests in a repository's own terms that none of its commits is about."""
    for row in map(json.loads, UNRELATED.read_text("utf-8").splitlines()):
        for request in row["requests"] if row["repository"] == history.name else ():
            yield Question("unrelated", request, len(history.order), frozenset(), history.name)


def _not_about_notes(
    history: History, others: Sequence[History], chance: random.Random
) -> Iterator[Question]:
    """Most of what is asked is about no note: issues, their titles, and other projects' questions."""
    issues = [each.query for other in others if other.name == "patches" for each in other.questions]
    for each in history.questions:
        abroad = [q.query for q in history.questions if q.project != each.project and not q.query.isascii()]
        query = chance.choice(abroad if chance.random() < ABROAD or not issues else issues)
        yield replace(each, group="foreign", query=query, right=frozenset(), near=frozenset())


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
        yield from _new_tests(history, store)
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


def _new_tests(history: History, store: Store) -> Iterator[Question]:
    """The test that a fix added, as if it had failed on its first assertion just before that fix."""
    fixes = {kept.episode.title: kept.episode for own in store.episodes.values() for kept in own}
    for question in history.questions:
        fix = fixes.get(question.query.partition("\n")[0].strip())
        tests = [change for change in (fix.fix if fix else ()) if role(change.path) == "test"]
        added = (
            (change.path, hunk, line) for change in tests for hunk in change.hunks for line in hunk.added
        )
        for path, hunk, line in islice((each for each in added if ASSERTION.match(each[2])), 1):
            test = Anchor(path, "".join(hunk.symbols[-1:]))
            query = described([Failure("AssertionError", test.symbol, (test,))], f">   {line}")
            yield replace(question, group="failure", query=query, revision=fix.version.commit)


def _failing_log(kept: StoredEpisode, store: Store) -> str:
    """Of a test run or a traceback. A linter's or a compiler's complaint is about the edit in hand."""
    for record in store.catalog.records(kept.source, kept.episode.start + 1, kept.episode.end):
        before, mark, output = text_of(record).partition("[tool_result]")
        output = output if mark else before if before.startswith("<returncode>") else ""
        is_a_run = any(sign in output for sign in ("FAIL", "Traceback (")) and "[build failed]" not in output
        if is_a_run and failure_in("", output):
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
    """A symbol or a file is answered by work that changed it; a rare name or error, by where it stood."""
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
                asked[chance.choice(ASKING).format(string)] = holders
        for query, right in asked.items():
            yield Question("look-up", query, len(history.order), frozenset(right), _project(kept))


def _in_a_small_store(question: Question, history: History, chance: random.Random) -> Question:
    before = sorted(question.only) or list(history.order[: question.stored])
    chosen = chance.sample(before, min(chance.choice(SMALL_SIZES), len(before)))
    if question.right and history.name != NOTES.stem and chance.random() < WITH_AN_ANSWER:
        chosen[0] = chance.choice(sorted(question.right))
    only = frozenset(chosen)
    return replace(question, right=question.right & only, near=question.near & only, only=only, is_small=True)


def _outcome(kept: StoredEpisode) -> str:
    return kept.episode.verdict.outcome


def _project(kept: StoredEpisode) -> str:
    return project_of([at.path for at in kept.episode.locations])
