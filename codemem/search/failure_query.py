"""A failing log as a query. Most of a log would match any run of the same runner."""

import re
from collections.abc import Sequence

from codemem.model.episodes import Anchor, Failure
from codemem.parsing.traces import plain
from codemem.parsing.words import STOP_WORDS

_FAILURES, _FRAMES, _ASSERTIONS = 3, 4, 3
_LIBRARY = re.compile(r"(?:site|dist)-packages/|node_modules/|/lib/python|^<|^node:|/rustc/|/go/(?:src|pkg)/")
# The line of the test at which it failed, as pytest, Jest, RSpec, Vitest and Python's tracebacks show it.
_ASSERTION = re.compile(
    r"^(?:>   | {0,9}> {1,9}\d{1,6} \|| {0,9}Failure/Error:)(.{1,300})"
    r"|^ {0,9}\d{1,6}\|(.{1,300})\n {0,9}\| {0,200}\^"
    r"|^ {2}File \"[^\"\n]{1,300}\", line \d{1,6}, in test\w{0,200}\n(.{1,300})",
    re.MULTILINE,
)
_SIGNS = ("FAIL", "ERROR", " failed", " failing", " failure", "not ok")
_MAX_PROSE_SHARE, _SENTENCE_STOP_WORDS = 0.1, 3


def described(failures: Sequence[Failure], log: str) -> str:
    """Each error with its test and the project's innermost frames, and the assertions that failed."""
    lines = [line for failure in failures[:_FAILURES] for line in _lines(failure)]
    if lines:
        assertions = dict.fromkeys("".join(groups).strip() for groups in _ASSERTION.findall(plain(log)))
        lines += list(assertions)[:_ASSERTIONS]
    return "\n".join(dict.fromkeys(filter(None, lines)))


def condensed(text: str) -> str:
    """If `text` is a test log with hardly a sentence around it, its failures and those sentences."""
    if not any(sign in text for sign in _SIGNS):
        return text
    lines = [line for line in text.split("\n") if line.strip()]
    sentences = [line for line in lines if _is_sentence(line)]
    if len(sentences) > max(1, _MAX_PROSE_SHARE * len(lines)):
        return text
    from codemem.parsing.testlogs import read_test_log  # Most queries are no logs, and need not load it.

    report = read_test_log(text)
    if not (report and any(failure.test for failure in report.failures)):
        return text
    return "\n".join(dict.fromkeys([described(report.failures, text), lines[0], *sentences[:_FAILURES]]))


def _lines(failure: Failure) -> list[str]:
    own = [frame for frame in failure.frames if not _LIBRARY.search(frame.path)]
    return [f"{failure.error} {failure.test}".strip(), *map(_place, reversed(own[-_FRAMES:]))]


def _place(frame: Anchor) -> str:
    return f"{frame.path}::{frame.symbol}"


def _is_sentence(line: str) -> bool:
    return line[0].isalpha() and sum(word in STOP_WORDS for word in line.split()) >= _SENTENCE_STOP_WORDS
