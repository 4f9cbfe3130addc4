"""What a piece of advice is for and against, to tell when two say the same and when they clash."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from codemem.parsing.words import terms

_READ_CHARS = 400
_ALIKE, _CORRECTED = 0.6, 0.4
# A project picks one of each.
_ALTERNATIVES = [
    frozenset(terms(names))
    for names in (
        "npm yarn pnpm bun",
        "pip uv poetry pipenv pdm conda",
        "jest vitest mocha jasmine",
        "pytest unittest nose",
        "rspec minitest",
        "maven gradle",
        "eslint biome oxlint",
        "mypy pyright",
        "docker podman",
        "tabs spaces",
        "single double",
    )
]
_OF_ANY_RULE = frozenset(
    terms(
        "always never ever dont use prefer run instead rather longer anymore correction actually remember "
        "sure make must going forward repo repository project codebase everywhere everything "
        "switched moved told said stop avoid need btw ok okay every time rule gone dropped add"
    )
)
_OF_ANY_TOOL = frozenset(
    terms("install dependencies deps package packages manager management tests indent indentation scripts")
)
_REASON = re.compile(
    r"(?i)\b(?:because|since|so that|otherwise)\b|[,;:] (?:it|they)(?:'s|'re| is| are| was)\b"
)
_CLAUSE = re.compile(r"[,;:.!()] | - |\bbut\b")
_AGAINST = re.compile(
    r"(?i)\b(?:never|not|don'?t|no longer|no more|avoid|stop|instead of|rather than)\b(?! forget)|^no (?=\w)"
    r"|\bforget (?:what i said|\w{2,4} rule) about"
)
_CONDITIONAL = re.compile(r"(?i)\b(?:without|unless|until|before|except|if|when)\b")
_CHOICE = re.compile(r"(?i)\b(?:use|using|prefer|(?:switched|moved) to) (?:the |a |an )?`?([\w@./+-]{1,60})")
_SAYS_CORRECTION = re.compile(
    r"(?i)\W{0,3}(?:correction|update|actually|scratch that|change of plan)\W{0,2}[:,-]"
)
_SAYS_CHANGE = re.compile(r"(?i)\b(?:now|no longer|anymore|going forward|switched|migrated|moved)\b")
_NUMBER = re.compile(r"(?<![\w.])\d[\d.]{0,11}(?<!\.)")
_VALUE = re.compile(r"(?i)\b(?:is|are|to|port|use \w{1,40})(?: now)? (\d[\d.]{0,11}(?<!\.))")
_MOVED = re.compile(r"(?i)\b(?:migrated|switched|moved) from (\S{1,60}) to (\S{1,60})")
_PREFERS = re.compile(r"(?i)\b(prefer .{1,80}?) over ")

Clash = Literal["certain", "likely"]


@dataclass(frozen=True, slots=True)
class Stance:
    favoured: frozenset[str]
    opposed: frozenset[str]
    choice: frozenset[str]
    """What it says to use."""
    numbers: frozenset[str]
    value: str
    """The number that it sets something to."""
    is_correction: bool
    is_change: bool

    @property
    def subjects(self) -> frozenset[str]:
        return self.favoured | self.opposed

    @property
    def clues(self) -> set[str]:
        """Two stances that clash or are alike share one of these."""
        kinds = (f"one of {min(names)}" for names in _ALTERNATIVES if not names.isdisjoint(self.subjects))
        return {*self.subjects, *kinds}


@lru_cache(maxsize=8_192)
def stance_of(advice: str) -> Stance:
    text = _REASON.split(advice[:_READ_CHARS].replace("\u2019", "'"))[0]
    opening, is_change = _SAYS_CORRECTION.match(text), bool(_SAYS_CHANGE.search(text))
    text = _MOVED.sub(r"use \2, not \1", _PREFERS.sub(r"\1, not ", text[opening.end() if opening else 0 :]))
    wanted, unwanted = [], []
    for clause in _CLAUSE.split(text):
        # "Never commit without testing" is not against committing, nor against testing.
        first, *rest = [clause] if _CONDITIONAL.search(clause) else _AGAINST.split(clause.strip(), 1)
        wanted.append(first)
        unwanted += rest
    opposed = _subjects(" ".join(unwanted))
    return Stance(
        favoured=_subjects(" ".join(wanted)) - opposed,
        opposed=opposed,
        choice=_subjects(" ".join(_CHOICE.findall(" , ".join(wanted))[:1])),
        numbers=frozenset(_NUMBER.findall(text)),
        value="".join(_VALUE.findall(text)[-1:]),
        is_correction=bool(opening) or " is now " in text,
        is_change=is_change,
    )


def are_alike(one: Stance, other: Stance) -> bool:
    """Whether they make the same point, in perhaps other words."""
    if one.numbers != other.numbers or clash_of(one, other) or clash_of(other, one):
        return False
    if one.choice and other.choice:
        return (
            one.choice == other.choice
            and _overlap(_setting(one.favoured), _setting(other.favoured)) >= _ALIKE
        )
    # One word that differs may be the whole point, as in "never commit secrets" and "never commit binaries".
    return _is_much_the_same(
        *((one.favoured, other.favoured) if one.favoured or other.favoured else (one.opposed, other.opposed))
    )


def clash_of(earlier: Stance, later: Stance) -> Clash | None:
    """A likely clash may also be an exception to the earlier, or a second point."""
    if _contradicts(later, earlier):
        return "certain" if later.opposed <= earlier.favoured or later.is_correction else "likely"
    if _contradicts(earlier, later):
        return "certain" if later.favoured <= earlier.opposed or later.is_correction else "likely"
    if rivals := _rivals(earlier, later):
        return _within(earlier, later, rivals)
    if earlier.value and later.value:
        differ = earlier.value != later.value and earlier.subjects == later.subjects != frozenset()
    else:
        purposes = [_setting(each.favoured - each.choice) for each in (earlier, later) if each.choice]
        differ = (
            len(purposes) == 2
            and purposes[0] == purposes[1] != frozenset()
            and earlier.choice.isdisjoint(later.choice)
        )
    return None if not differ else "certain" if later.is_change or later.is_correction else "likely"


def corrects(earlier: Stance, later: Stance) -> bool:
    """For a `later` that calls itself a correction, and clashes with nothing in particular."""
    is_bare_choice = all(
        each.choice and not _setting(each.favoured - each.choice) for each in (earlier, later)
    )
    return is_bare_choice or _overlap(earlier.subjects, later.subjects) >= _CORRECTED


def _rivals(earlier: Stance, later: Stance) -> frozenset[str]:
    """The things that they pick or turn down against each other."""
    for names in _ALTERNATIVES:
        first, second = earlier.favoured & names, later.favoured & names
        is_turned_down = first & later.opposed or second & earlier.opposed
        if is_turned_down or (first and second and first.isdisjoint(second)):
            return names
    for one, other in ((earlier, later), (later, earlier)):
        if one.choice and one.choice <= other.opposed:
            return one.choice | other.choice
    return frozenset()


def _contradicts(one: Stance, other: Stance) -> bool:
    """Whether the one is against just what the other is for."""
    is_whole = one.opposed >= other.favoured or not one.favoured
    return is_whole and _is_much_the_same(one.opposed, other.favoured)


def _within(earlier: Stance, later: Stance, rivals: frozenset[str]) -> Clash | None:
    """Rivals do not clash if each has a purpose of its own, as with npm to publish and pnpm to install."""
    first, second = (_setting(each.subjects - rivals) for each in (earlier, later))
    if later.is_correction or first == second or (later.is_change and (first <= second or second <= first)):
        return "certain"
    if second < first and earlier.favoured & later.opposed & rivals:
        return "certain"
    is_wider = second < first and bool(second or later.subjects <= rivals)
    return "likely" if is_wider or (first < second and later.choice & rivals) else None


def _setting(subjects: frozenset[str]) -> frozenset[str]:
    return subjects - _OF_ANY_TOOL


def _subjects(text: str) -> frozenset[str]:
    return frozenset(term for term in terms(text) if not term.isdigit()) - _OF_ANY_RULE


def _is_much_the_same(one: frozenset[str], other: frozenset[str]) -> bool:
    return bool(one and other) and (one <= other or other <= one) and _overlap(one, other) >= _ALIKE


def _overlap(one: frozenset[str], other: frozenset[str]) -> float:
    return len(one & other) / len(one | other) if one or other else 1.0
