"""Notes and rules: who said them and when, which replaces which, and where teammates disagree."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

import msgspec

from codemem.errors import InvalidInput, NotFound
from codemem.index.lessons import AdviceRow
from codemem.knowledge.stances import are_alike, clash_of, corrects, stance_of
from codemem.model.digests import digest
from codemem.model.episodes import name_of
from codemem.model.lessons import NoteTerms

_COMPARED = 40  # For each clue, the latest that have it.
_RETYPED_RECORDS = 2  # Closer than this, a message was sent again before the agent had done anything.


@dataclass(frozen=True, slots=True)
class Advice:
    id: str
    """That of its episode; with a dot and a number, if that has several rules."""
    text: str
    time: int
    author: str
    agent: str
    """The agent that wrote it, if no person did."""
    kind: Literal["note", "rule"]
    is_derived: bool
    always: bool
    paths: tuple[str, ...]
    episodes: tuple[str, ...]
    """Where it was said, the latest first."""
    key: str
    """What a note stores to replace it. Unlike a rule's number, it outlasts a renewal."""
    is_dated: bool = True
    """Otherwise `time` is only when it was stored."""
    replaces: tuple[str, ...] = ()
    replaced_by: str = ""
    disagrees_with: tuple[str, ...] = ()
    retires: bool = False
    """It is no advice itself, and only withdraws what it replaces."""
    all_keys: tuple[str, ...] = ()
    """The `key` of each of the last times that it was said."""

    @property
    def holds_everywhere(self) -> bool:
        return self.always and not self.paths


@lru_cache(maxsize=8)
def advice_from(rows: tuple[AdviceRow, ...]) -> tuple[Advice, ...]:
    """The newest first. `rows` come oldest first."""
    said = [row for row in rows if row.note is None and row.votes >= 0]
    alike = _alike(said)
    rules = [group[-1] for group in alike if _is_rule(group)]
    groups = [[row] for row in rows if row.note is not None] + [
        each for each in alike if _counts(each, rules)
    ]
    order = {row: at for at, row in enumerate(rows)}
    groups.sort(key=lambda group: order[group[-1]])
    totals, seen = Counter(group[-1].id for group in groups), Counter[str]()
    found = []
    for group in groups:
        seen[name := group[-1].id] += 1
        found.append(_advice(group, f"{name}.{seen[name]}" if totals[name] > 1 else name))
    return tuple(reversed(_related(found, groups)))


def episode_in(name: str) -> str:
    """An id without the number of a rule."""
    return re.sub(r"(?<=[0-9a-f]{4})\.\d{1,2}$", "", name)


def advice_named(known: Sequence[Advice], start: str) -> Advice:
    """By any unambiguous start of its id."""
    prefix, _, number = start.partition(".")
    found = [
        each
        for each in known
        if prefix and each.id.startswith(prefix) and number in ("", each.id.partition(".")[2])
    ]
    if len(found) > 1:
        raise InvalidInput(
            f"more than one note or rule starts with {start!r}: {', '.join(a.id for a in found[:5])}"
        )
    if not found:
        raise NotFound(f"no note or rule has the id {start[:80]!r}")
    return found[0]


def _alike(rows: Sequence[AdviceRow]) -> list[list[AdviceRow]]:
    groups: list[list[AdviceRow]] = []
    holders: dict[str, list[int]] = defaultdict(list)
    for row in rows:
        stance = stance_of(row.text)
        near = _near(holders, stance.clues)
        at = next((at for at in near if are_alike(stance_of(groups[at][0].text), stance)), len(groups))
        if at == len(groups):
            groups.append([])
            for clue in stance.clues:
                holders[clue].append(at)
        groups[at].append(row)
    return groups


def _near(holders: dict[str, list[int]], clues: set[str]) -> list[int]:
    return sorted({at for clue in clues for at in holders[clue][-_COMPARED:]}, reverse=True)


def _counts(group: Sequence[AdviceRow], rules: Sequence[AdviceRow]) -> bool:
    """A correction that was made once counts if it was given for its own sake, or ends a rule."""
    last, stance = group[-1], stance_of(group[-1].text)
    if _is_rule(group) or last.is_whole:
        return True
    earlier = (stance_of(rule.text) for rule in rules if stance.opposed and rule.time <= last.time)
    return any(stance.opposed >= each.favoured and clash_of(each, stance) == "certain" for each in earlier)


def _is_rule(group: Sequence[AdviceRow]) -> bool:
    """It was stated as one, or was said twice. A copy has the time, or else the task, of its original."""
    first, last = group[0], group[-1]
    if first.source == last.source:
        is_again = last.at - first.at > _RETYPED_RECORDS
    else:
        is_again = first.time != last.time if last.is_dated else first.task != last.task
    return is_again or any(row.is_standing for row in group)


def _advice(group: Sequence[AdviceRow], name: str) -> Advice:
    """Of several wordings, it has the latest that was stated as a rule."""
    last, words = group[-1], max(reversed(group), key=lambda row: row.is_standing)
    terms = NoteTerms(always=_is_rule(group)) if last.note is None else _terms(last)
    return Advice(
        id=name,
        text=words.text,
        time=words.time,
        author=words.author,
        agent="" if last.note is None else last.agent,
        kind="rule" if terms.is_rule else "note",
        is_derived=last.note is None,
        always=terms.always,
        paths=terms.paths,
        episodes=tuple(dict.fromkeys(row.id for row in reversed(group))),
        key=_keys(words)[0],
        is_dated=bool(words.is_dated),
        retires=terms.retires,
        all_keys=tuple(_keys(row)[0] for row in group[-_COMPARED:]),
    )


def _related(found: list[Advice], groups: Sequence[Sequence[AdviceRow]]) -> list[Advice]:
    """Oldest first. What has been replaced is compared with nothing later."""
    keys = {key: at for at, group in enumerate(groups) for row in group for key in _keys(row)}
    holders: dict[str, list[int]] = defaultdict(list)
    for at, group in enumerate(groups):
        clues = stance_of(found[at].text).clues
        named = next((keys[key] for key in _terms(group[-1]).replaces.split() if key in keys), at)
        if named < at:
            _replace(found, named, at)
        if found[at].retires:
            continue
        near = _near(holders, clues)
        near += [at - 1] * (stance_of(found[at].text).is_correction and at > 0 and at - 1 not in near)
        near = [n for n in near if not (found[n].replaced_by or found[n].retires)]
        current = [n for n in near if found[n].paths == found[at].paths]
        for earlier, is_replaced in list(_clashes(found, current, at, is_settled=named < at)):
            _replace(found, earlier, at) if is_replaced else _disagree(found, earlier, at)
        for clue in clues:
            holders[clue].append(at)
    gone = {each.id for each in found if each.replaced_by}
    return [
        replace(
            each,
            disagrees_with=() if each.id in gone else tuple(n for n in each.disagrees_with if n not in gone),
        )
        if each.disagrees_with
        else each
        for each in found
    ]


def _clashes(
    found: Sequence[Advice], others: Sequence[int], at: int, is_settled: bool
) -> Iterator[tuple[int, bool]]:
    """Each earlier one that this goes against, and whether it replaces it. People replace only their own."""
    later, stance = found[at], stance_of(found[at].text)
    for number in others:
        earlier = found[number]
        if earlier.text == later.text and later.kind == "rule" and not later.is_derived:
            yield number, True
        elif clash := clash_of(stance_of(earlier.text), stance):
            is_settled = True
            yield number, clash == "certain" and _may_replace(earlier, later)
    if stance.is_correction and not is_settled:
        for number in [n for n in others if corrects(stance_of(found[n].text), stance)][:1]:
            yield number, _may_replace(found[number], later)


def _may_replace(earlier: Advice, later: Advice) -> bool:
    """An agent does not overrule a person, and a remark in passing does not overrule a note."""
    authors = {name_of(each.author).casefold() for each in (earlier, later)} - {""}
    is_weaker = (later.agent and not earlier.agent) or (later.is_derived and not earlier.is_derived)
    return len(authors) < 2 and not is_weaker


def _replace(found: list[Advice], earlier: int, later: int) -> None:
    old, new = found[earlier], found[later]
    found[earlier] = replace(old, replaced_by=new.id)
    if old.kind == "rule" and new.kind == "note" and not new.retires:  # It takes its place in briefings too.
        new = replace(new, kind="rule", always=old.always, paths=old.paths)
    found[later] = replace(new, replaces=(*new.replaces, old.id))


def _disagree(found: list[Advice], earlier: int, later: int) -> None:
    for one, other in ((earlier, later), (later, earlier)):
        found[one] = replace(found[one], disagrees_with=(*found[one].disagrees_with, found[other].id))


def _terms(row: AdviceRow) -> NoteTerms:
    return NoteTerms() if row.note is None else msgspec.json.decode(row.note, type=NoteTerms)


def _keys(row: AdviceRow) -> list[str]:
    suffix = "" if row.note is not None else f":{_mark(row.text)}"
    return [name + suffix for name in (row.id, *row.former_ids.split())]


def _mark(text: str) -> str:
    return digest(text)[:8]
