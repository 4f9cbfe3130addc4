"""A line that says what the work was."""

import re
from collections.abc import Iterable, Sequence, Set

from codemem.distill.cause.passages import sentences_of
from codemem.distill.linear_model import model
from codemem.distill.tasks.wording import subjects_of, wording_of
from codemem.model.episodes import FileChange
from codemem.parsing.paths import role
from codemem.parsing.words import terms

SURELY_SAYS_WHAT, SAYS_WHAT, MAY_SAY_WHAT = 0.8, 0.5, 0.25
IS_A_REQUEST = 0.5
_FEW_SUBJECTS, _SURELY_NO_REQUEST = 3, 0.3
_HEADING = re.compile(r"^#{1,2} (?:(?:implementation )?plan ?[:\u2014-] ?)?(.{1,200})", re.MULTILINE | re.I)
_TELLS_OF_A_CHANGE = re.compile(
    r"(?:Done\W{1,3})?(?:I(?:'ve| have)? (?:also |successfully )?)?"
    r"(?:[A-Za-z][a-z]{1,12}ed|[Mm]ade|[Ss]plit) |[^|]{3,120} now [a-z]{2,15}(?:s|ed)\b"
    r"|(?:Done\W{1,3})?Now (?:the |`)"
)
_SUMMARY_SENTENCES, _SUMMARY_CHARS = 10, 240
_OPENING_CHARS, _SECTION_TERMS = 1_000, 3
_PLAN_TERMS = frozenset(terms("implementation plan proposed problem statement"))
_ENOUGH_SHARED = 4
_SCANNED_FILES, _SCANNED_LINES = 12, 40


def chance_of_title(request: str) -> float:
    """That its first line says what is to be fixed or changed, unlike a question or "have a look"."""
    return model("title").probability(wording_of(first_line(request)))


def is_a_request(message: str) -> bool:
    """Whether its first line names some work or asks some question, and can be understood alone."""
    return bool(message) and model("request").probability(wording_of(first_line(message))) >= IS_A_REQUEST


def is_mere_reaction(message: str) -> bool:
    """Such as "yes, go on" or "that didn't work", judged with nothing known of what came before."""
    is_short = "\n" not in message.strip() and len(subjects_of(message)) <= _FEW_SUBJECTS
    return is_short and model("request").probability(wording_of(message.strip())) < _SURELY_NO_REQUEST


def first_line(text: str) -> str:
    return text.strip().partition("\n")[0].lstrip("# ")


def heading_of(plan: str) -> str:
    """Its first heading. If that only names a section, as "Context" does, the sentence below it."""
    plan = plan.lstrip()[:_OPENING_CHARS]
    if not (found := _HEADING.search(plan[:400])):
        return ""
    if (
        len(terms(heading := found[1].strip())) > _SECTION_TERMS
        or len(subjects_of(heading) - _PLAN_TERMS) > 1
    ):
        return heading
    body = "\n".join(line for line in plan[found.end() :].split("\n") if not line.startswith("#"))
    first = next((each.text for each in sentences_of(body)), "")
    return first if len(first) <= _SUMMARY_CHARS and first in plan and not first.endswith(":") else ""


def subject_among(subjects: Iterable[str], changed: Set[str]) -> str:
    """That of the commit with most to do with the change. Of equals the first, since later ones tidy up."""
    return max(filter(_says_something, subjects), key=lambda each: _shared(each, changed), default="")


def _shared(line: str, changed: Set[str]) -> int:
    return min(len(subjects_of(line) & changed), _ENOUGH_SHARED)


def _says_something(subject: str) -> bool:
    return len(terms(subject)) > 1 and bool(subjects_of(subject)) and not subject.startswith("Merge ")


def request_among(lines: Iterable[str], changed: Set[str], opening: str) -> str:
    """The first that asks for something and has more to do with the change than the opening has."""
    least = max(1, _shared(opening, changed))
    fitting = (line for line in lines if _shared(line, changed) > least and not line.endswith(":"))
    return next(filter(is_a_request, fitting), "")


def names_the_change(line: str, changed: Set[str]) -> bool:
    """Whether a line is about the code that was changed, and does not merely lead up to something."""
    return not (subjects_of(line).isdisjoint(changed) or line.endswith(":"))


def describes_the_change(line: str, changed: Set[str]) -> bool:
    """Whether it has so much to do with the changed code that its wording does not matter."""
    return _shared(line, changed) == _ENOUGH_SHARED


def summary_of(closings: Sequence[str], changed: Set[str]) -> str:
    """The sentence of the agent's closing words that tells of a change, and has most to do with this one."""
    # The first sentences of the first turn sum up, and later ones list details.
    scores = {
        each.text: _shared(each.text, changed) - turn - number / 3 - _vagueness(each.text)
        for turn, closing in enumerate(closings)
        for number, each in enumerate(sentences_of(closing)[:_SUMMARY_SENTENCES])
        if len(each.text) <= _SUMMARY_CHARS and each.text[-1] not in ":?"
    }
    return max((text for text in scores if scores[text] > 0), key=scores.__getitem__, default="")


def _vagueness(sentence: str) -> float:
    return 0 if _TELLS_OF_A_CHANGE.match(sentence) else _ENOUGH_SHARED - 1.5


def terms_changed_by(fix: Sequence[FileChange]) -> set[str]:
    changes = [change for change in fix if role(change.path) == "source"] or fix
    hunks = [hunk for change in changes[:_SCANNED_FILES] for hunk in change.hunks[:_SCANNED_FILES]]
    lines = (line for hunk in hunks for line in (*hunk.symbols, *hunk.lines[:_SCANNED_LINES]))
    return set(terms(" ".join([*(change.path for change in changes), *lines])))
