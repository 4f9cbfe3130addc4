"""A line that says what the work was."""

import re
from collections.abc import Iterable, Sequence

from codemem.distill.cause.passages import sentences_of
from codemem.distill.linear_model import model
from codemem.distill.tasks.wording import subjects_of, wording_of
from codemem.model.episodes import FileChange
from codemem.parsing.words import terms

SAYS_WHAT = 0.5
_FEW_SUBJECTS, _SURELY_NO_REQUEST = 3, 0.3
_HEADING = re.compile(r"^#{1,2} (?:(?:implementation )?plan ?[:\u2014-] ?)?(.{1,200})", re.MULTILINE | re.I)
_SUMMARY_SENTENCES, _FEWEST_TERMS, _SUMMARY_CHARS = 5, 4, 240
_SCANNED_LINES = 40


def chance_of_title(request: str) -> float:
    """That its first line says what is to be done, unlike "have a look at this" or "yes, go on"."""
    return model("title").probability(wording_of(first_line(request)))


def is_mere_reaction(message: str) -> bool:
    """Such as "yes, go on" or "that didn't work", judged with nothing known of what came before."""
    is_short = "\n" not in message.strip() and len(subjects_of(message)) <= _FEW_SUBJECTS
    return is_short and chance_of_title(message) < _SURELY_NO_REQUEST


def first_line(text: str) -> str:
    return text.strip().partition("\n")[0].lstrip("# ")


def heading_of(plan: str) -> str:
    found = _HEADING.search(plan.lstrip()[:400])
    return found[1].strip() if found and subjects_of(found[1]) else ""


def subject_among(subjects: Iterable[str]) -> str:
    """The first commit is the work itself; later ones mostly tidy it."""
    return next((each for each in subjects if len(terms(each)) > 1 and subjects_of(each)), "")


def summary_of(closing: str, fix: Sequence[FileChange]) -> str:
    """The first sentence of the agent's closing words that is about the changed code."""
    lines = (line for change in fix for hunk in change.hunks for line in hunk.lines[:_SCANNED_LINES])
    changed = set(terms(" ".join([*(change.path for change in fix), *lines])))
    for sentence in sentences_of(closing)[:_SUMMARY_SENTENCES]:
        text = sentence.text
        is_whole = not text.endswith((":", "?")) and len(text) <= _SUMMARY_CHARS
        if is_whole and len(terms(text)) >= _FEWEST_TERMS and subjects_of(text) & changed:
            return text
    return ""
