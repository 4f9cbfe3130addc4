"""What an agent says of a run. Its word can put a failed test in doubt, but never make one pass."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from codemem.distill.cause.passages import sentences_of
from codemem.distill.outcome.runs import Run
from codemem.model.episodes import Failure
from codemem.parsing.words import terms

MAX_REASON_CHARS = 320
_MIN_REASON_WORDS = 8
_SCANNED_CHARS = 1_200
_EXPLAINED_CHARS = 4_000
_NOT_OURS = re.compile(
    r"(?i)\bunrelated\b|(?:\bnot|n't) (?:\w{1,12} )?(?:related to|caused by|due to) (?:my|our|th\w{1,2}) "
    r"|\bpre-?existing\b|\bnot (?:my|our) (?:change|fix|code)|\bnothing to do with\b|\bfailures are identical"
    r"|\b(?:environment|dependency|fixture|infrastructure) (?:issue|problem)|\balready fail|无关"
)
_AS_MEANT = re.compile(
    r"(?i)\b(?:works|working) (?:correctly|as expected)|\bmatches the expected|\b(?:error"
    r"|bug) in my (?:test|script)|\bmy test script\b|\A(?:perfect|excellent)!"
)
_APPROVES = re.compile(
    r"(?i)\b(?:works|worked|(?:is|are)(?: now)? working|passed|passes|correctly|as expected|now match(?:es)?"
    r"|(?:is|are)(?: now)? (?:fixed|resolved|correct))\b"
)
_RESERVATION = re.compile(
    r"(?i)\b(?:but|however|still|not|fail\w{0,3}|wrong|should|if|whether|reproduc\w{1,3}"
    r"|let me|let's)\b|n't|\?"
)
_PERSISTS = re.compile(r"(?i)\bstill (?:not|fail|broken|wrong|\w{2,4}n't)|\b(?:issue|problem|bug) persists")
_EXPLAINS = re.compile(
    r"(?i)\b(?:because|caus(?:es|ed|ing)|due to|which (?:means|makes|breaks|throws))\b|, so (?!i\b|we\b|let)"
    r"|\b(?:issue|problem|cause|reason|bug|mistake)(?: \w{1,12}){0,3} (?:is|was)(?: that|:| `)|因为|导致"
)
_NO_EXPLANATION = re.compile(
    r"(?i)\b(?:let me|let's|i'll|i will|needs? to|i should|might|maybe|perhaps|probably|likely"
    r"|the fix|suspect|suggests|seems|i (?:think|would)|now pass\w{0,3}|correctly|is still)\b|[?:\"]$"
)


def disowns(prose: str, run: Run) -> bool:
    """Whether `prose` blames the failure on something else, or says that a script was meant to show it."""
    opening = prose.lstrip()[:_SCANNED_CHARS]
    return bool(_NOT_OURS.search(opening) or (run.scratch and _AS_MEANT.search(opening)))


def as_read(run: Run, prose: str) -> Run:
    """A script that ended well may only print values, and its author alone knows which are right."""
    opening = [sentence.text for sentence in sentences_of(prose[:_SCANNED_CHARS])[:2]]
    if run.status != "failed" and any(_PERSISTS.search(sentence) for sentence in opening):
        return replace(run, status="failed", failures=(Failure(at=run.at),))
    for sentence in opening if run.status != "passed" else ():
        if _RESERVATION.search(sentence):
            break
        if _APPROVES.search(sentence):
            return replace(run, status="passed")
    return run


def explanations_in(prose: str) -> list[str]:
    """The sentences that firmly state a reason."""
    return [
        sentence.text
        for sentence in sentences_of(prose[:_EXPLAINED_CHARS])
        if _EXPLAINS.search(sentence.text)
        and not _NO_EXPLANATION.search(sentence.text)
        and ("`" not in sentence.text or sentence.text in prose)  # Or its code lost a `**`.
        and len(sentence.text) <= MAX_REASON_CHARS
        and (len(sentence.text.split()) >= _MIN_REASON_WORDS or not sentence.text.isascii())
    ]


def best_explanation(explanations: Sequence[str], code: Collection[str], failure: Failure) -> str:
    """The one that says most about the code that was tried; it must touch on that or on the failure."""
    tried, seen = (
        set(terms(" ".join(code))),
        set(terms(f"{failure.error} {failure.test}")) - set(terms("test error")),
    )

    def closeness(sentence: str) -> int:
        said = set(terms(sentence))
        return 2 * len(said & tried) + len(said & seen)

    return max(filter(closeness, reversed(explanations)), key=closeness, default="")
