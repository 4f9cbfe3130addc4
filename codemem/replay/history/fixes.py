"""Which commits are fixes, and what a right answer to each would name."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace

from codemem.model.episodes import Anchor, FileChange
from codemem.parsing.diffs import format_diff, parse_diffs
from codemem.parsing.paths import role
from codemem.parsing.words import squeezed
from codemem.plumbing.git import Git, Stopped
from codemem.replay.history.results import Case
from codemem.replay.history.timeline import Timeline
from codemem.sources.cleaning import cleaned
from codemem.sources.git.changes import changes_of
from codemem.sources.git.objects import Objects
from codemem.sources.git.patches import Patches

_MAX_FILES = 10  # Nearly any answer would be right for a sweep through the project.
_TELLING_WORDS = 4  # Many different fixes are called "Fix a bug".
_FAULT = re.compile(
    r"\b(?:(?:bug|hot)?fix(?:e[sd]|ing)?|bugs?|regression|crash(?:e[sd])?)\b|修复|修正", re.IGNORECASE
)
_CLOSES = re.compile(
    r"\b(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?):? {1,4}(?:[\w./-]{0,80}#\d|gh-\d|https?://)", re.IGNORECASE
)
_COSMETIC = re.compile(
    r"^(?:revert|merge|feat|chore|style|tests?|ci)\b|\b(?:typos?|spelling|grammar|docs?|docstrings?"
    r"|documentation|lint\w{0,3}|flake8|clippy|pep-?8|white ?space|changelog|readme)\b",
    re.IGNORECASE,
)


def says_fix(message: str) -> bool:
    """The subject speaks of a fault, or the message closes an issue; and it is not about looks or prose."""
    subject = message.partition("\n")[0]
    return bool(_FAULT.search(subject) or _CLOSES.search(message)) and not _COSMETIC.search(subject)


def fixes_of(git: Git, timeline: Timeline) -> Iterator[Case]:
    """Newest first, as cases that have no results yet."""
    with closing(Objects(git)) as objects, closing(Patches(git)) as patches:
        for sha in reversed(timeline.by_date):
            if len(timeline.parents[sha]) != 1 or not timeline.horizons[sha]:
                continue
            if not says_fix(message := objects.header(sha).message):
                continue
            try:
                changes = changes_of(message, patches.of(sha), objects)
            except Stopped:  # A partial clone lacks it. The walk reports any other cause.
                continue
            if not isinstance(changes, str) and (case := _case(sha, message, changes)):
                yield case


def without_twins(fixes: Iterable[Case]) -> Iterator[Case]:
    """Of a fix and its backports, the first: a later one would count again, and might find it stored."""
    seen: set[object] = set()
    for fix in fixes:
        marks = set(_marks(fix))
        if seen.isdisjoint(marks):
            yield fix
        seen |= marks


def _marks(fix: Case) -> Iterator[object]:
    """A twin changes the same lines; or, where it was adapted, the same files under the same subject."""
    source = (change for change in parse_diffs(fix.patch) if (change.old_path or change.path) in fix.files)
    edits = frozenset(
        (change.path, line[0], squeezed(line))
        for change in source
        for hunk in change.hunks
        for line in hunk.lines
        if line[:1] in "+-"
    )
    if edits:
        yield edits
    if len(fix.title.split()) >= _TELLING_WORDS:
        yield fix.title, frozenset(fix.files)


def _case(sha: str, message: str, changes: Sequence[FileChange]) -> Case | None:
    edited = (change for change in changes if change.hunks and change.status != "added")
    before = [replace(change, path=change.old_path or change.path) for change in edited]
    source = [change for change in before if role(change.path) == "source"]
    if not 0 < len(source) <= _MAX_FILES:
        return None
    symbols: tuple[Anchor, ...] = tuple(a for change in source for a in change.anchors if a.symbol)
    files = tuple(change.path for change in source)
    return Case(sha, cleaned(message), cleaned(format_diff(changes)), files, symbols, results={})
