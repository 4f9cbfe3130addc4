"""RSpec. Tests are named by their full descriptions."""

import re
from itertools import takewhile

from codemem.model.episodes import Failure
from codemem.parsing.testlogs.report import NUMBER_THEN_WORD, TestReport, report_of, sections, totals
from codemem.parsing.traces import ruby
from codemem.parsing.traces.stacks import anchor, failure, lines_of

_SUMMARY = re.compile(
    r"\n(\d{1,9} examples?, \d{1,9} failures?(?:, \d{1,9} pending)?"
    r"(?:, \d{1,9} errors? occurred outside of examples)?)(?=\n)"
)
_HEADING = re.compile(r"\n  \d{1,9}\) ([^\n]{1,400})")
_UNLOADED = re.compile(r"\n(?:An error occurred (?:while loading|in an?) |While loading )[^\n]{1,400}")
_RERUN = re.compile(r"\nrspec \S{1,400} # ([^\n]{1,400})")
_CLASS = re.compile(r"\s*[A-Z][\w:]*:$")
_UNPARSED = re.compile(r"\s*(?:--> )?(\S+\.rb)(?::\d+: syntax error|$)")
_MESSAGE_LINES = 2


def read(log: str) -> TestReport | None:
    summaries = _SUMMARY.findall(log)
    if not summaries and "  Failure/Error: " not in log:
        return None
    listed = log.partition("\nFailures:")[2]  # Pending examples, above it, are numbered in the same way.
    failures = [_failure(body, heading[1]) for heading, body in sections(listed, _HEADING)]
    failures += [_failure(body, "") for _, body in sections(log, _UNLOADED)]
    failures += [Failure(test=test) for test in _RERUN.findall(log)]
    total = totals(summaries, NUMBER_THEN_WORD)
    failed = total["failure"] + total["failures"]
    passed = max(0, total["example"] + total["examples"] - failed - total["pending"])
    tally = (passed, failed + total["error"] + total["errors"]) if summaries else None
    return report_of("rspec", failures, tally=tally)


def _failure(body: str, test: str) -> Failure:
    lines = lines_of(body.partition("\nFinished in ")[0])
    said = list(takewhile(lambda line: not line.lstrip().startswith("# "), lines))
    raised = next((at for at, line in enumerate(said[:-1]) if _CLASS.match(line)), None)
    if raised is None:
        words = said[1 : 1 + _MESSAGE_LINES] or said
    else:
        words = [said[raised].replace("::", "."), said[raised + 1]]
    unparsed = [anchor(match[1]) for line in said if (match := _UNPARSED.match(line))]
    return failure(" ".join(" ".join(words).split()), [*unparsed[:1], *map(ruby.read_frame, lines)], test)
