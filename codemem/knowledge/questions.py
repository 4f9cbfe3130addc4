"""What a query asks of the project's knowledge, as opposed to its episodes."""

import re
from dataclasses import dataclass

from codemem.model.lessons import Purpose
from codemem.parsing.obstacles import Obstacle, obstacle_in
from codemem.parsing.words import terms

_SHORT_TERMS, _MAX_CHARS = 12, 400
_NAMES: dict[Purpose, frozenset[str]] = {
    "test": frozenset(terms("test testsuite specs e2e 测试")),
    "lint": frozenset(terms("lint linter format formatter fmt typecheck checker")),
    "build": frozenset(terms("build built compile")),
    "generate": frozenset(terms("generate regenerate codegen generator")),
}
_SPELLED = {
    asked: terms(names)
    for words, names in (
        ("e2e", "e2e playwright cypress"),
        ("format formatter fmt", "format fmt prettier black gofmt"),
        ("typecheck checker", "typecheck tsc mypy pyright"),
        ("lint linter", "lint eslint ruff clippy flake8 vet"),
        ("rust", "cargo"),
        ("python", "pytest"),
    )
    for asked in terms(words)
}
_OF_A_COMMAND = frozenset(terms("run execute invoke launch command"))
_OF_RULES = frozenset(terms("convention rule guideline policy"))
_FILLER = frozenset(
    terms(
        "use used need way right correct proper best project repo repository codebase code locally work team "
        "anything something know tell show follow must ok okay allowed supposed update add change make whats "
        "always never handle suite unit full whole single file type check"
    )
)
_ASKS = re.compile(r"(?i)\W{0,3}(?:how|what|which|where|whats)\b")
_ASKS_WHETHER = re.compile(r"(?i)\A\W{0,3}(?:do|does|should|must|may|is|are)\b|\?\s{0,3}\Z")
_NOT_FOUND = re.compile(
    r"(?i)(?<!\S)[`'\"]?([\w.-]{1,60})[`'\"]? (?:is |was |command )?not (?:found|installed)"
)


@dataclass(frozen=True, slots=True)
class Asked:
    subjects: frozenset[str]
    """Its terms, less those of any question."""
    is_short: bool
    is_question: bool = False
    purposes: tuple[Purpose, ...] = ()
    allows_more: bool = False
    """It asks how to run something, so that words beyond the purpose only narrow it down."""
    wants_rules: bool = False
    obstacle: Obstacle | None = None

    @property
    def details(self) -> frozenset[str]:
        """What it says beside the purposes."""
        return self.subjects.difference(*_NAMES.values())

    @property
    def preferred(self) -> frozenset[str]:
        """Words of a command that make it the likelier one."""
        return frozenset[str]().union(*(_SPELLED.get(term, ()) for term in self.subjects))


def asked_in(query: str) -> Asked:
    said = frozenset(terms(re.sub(r"(?i)\btype[ -]check", "typecheck", query[:20_000])))
    subjects = said - _FILLER - _OF_A_COMMAND - _OF_RULES
    obstacle = obstacle_in(query.rstrip(" ?"))
    if len(query) > _MAX_CHARS or len(said) > _SHORT_TERMS:
        return Asked(subjects, False, obstacle=obstacle)
    if not obstacle and (missing := _NOT_FOUND.search(query)):
        obstacle = Obstacle(missing[0], missing[1], True)
    purposes = tuple(purpose for purpose, names in _NAMES.items() if said & names)
    is_question, is_of_a_command = bool(_ASKS.match(query)), bool(said & _OF_A_COMMAND)
    if not purposes and not subjects and said & _OF_A_COMMAND - set(terms("run")):
        purposes = tuple(_NAMES)
    is_bare = said <= _OF_A_COMMAND.union(*_NAMES.values())
    return Asked(
        subjects,
        True,
        is_question or bool(_ASKS_WHETHER.search(query)),
        purposes if not obstacle and (is_question or is_of_a_command or is_bare) else (),
        is_question and is_of_a_command,
        bool(said & _OF_RULES) and not subjects - set(terms("coding style")),
        obstacle,
    )
