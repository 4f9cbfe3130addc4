"""What an agent says of a run that failed. Its word can put a failure in doubt, but never make a pass."""

import re

from codemem.distill.outcome.runs import Run

_SCANNED_CHARS = 1_200
_NOT_OURS = re.compile(
    r"(?i)\bunrelated\b|(?:\bnot|n't) (?:\w{1,12} )?(?:related to|caused by|due to) (?:my|our|th\w{1,2}) "
    r"|\bpre-?existing\b|\bnot (?:my|our) (?:change|fix|code)|\bnothing to do with\b|\bfailures are identical"
    r"|\b(?:environment|dependency|fixture|infrastructure) (?:issue|problem)|\balready fail|无关"
)
_AS_MEANT = re.compile(
    r"(?i)\b(?:works|working) (?:correctly|as expected)|\bmatches the expected|\b(?:error"
    r"|bug) in my (?:test|script)|\bmy test script\b|\A(?:perfect|excellent)!"
)


def disowns(prose: str, run: Run) -> bool:
    """Whether `prose` blames the failure on something else, or says that a script was meant to show it."""
    opening = prose.lstrip()[:_SCANNED_CHARS]
    return bool(_NOT_OURS.search(opening) or (run.scratch and _AS_MEANT.search(opening)))
