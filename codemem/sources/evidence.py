"""Diffs and test logs, arranged as the history of one task."""

import email
import email.policy
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from codemem.model.records import History, Prompt, Prose, Record, ToolCall, ToolResult, WorkContext
from codemem.parsing.diffs import parse_diffs
from codemem.parsing.testlogs import read_test_log
from codemem.parsing.traces import final_failure
from codemem.sources.transcripts.fields import derived_id

_SUBJECT_TAG = re.compile(r"^\[[^\]]{0,60}PATCH[^\]]{0,60}\] *")
_MESSAGE_END = re.compile(r"^(?:---|diff -.*)$", re.MULTILINE)
_LONGEST_MESSAGE = 20_000
_PATHS_IN_TASK = 3


@dataclass(frozen=True, slots=True)
class Evidence:
    kind: Literal["diff", "log"]
    text: str


def history_of(evidence: Sequence[Evidence], task: str) -> History:
    ordered = _in_order(list(evidence))
    subject, body = next(filter(any, map(_commit_message, ordered)), ("", ""))
    records: list[Record] = [WorkContext(), Prompt(task.strip() or subject or _description(ordered))]
    records += _steps(ordered)
    if body:
        records.append(Prose(body))
    return History(derived_id("files", *(item.text for item in ordered)), records)


def _in_order(evidence: list[Evidence]) -> list[Evidence]:
    """Passing logs go after the last diffs, and the failures that they answer go before them."""
    diffs = [index for index, item in enumerate(evidence) if item.kind == "diff"]
    if not diffs:
        return evidence
    start = end = diffs[-1] + 1
    while start - 1 in diffs:
        start -= 1
    early = [item for item in evidence[: diffs[0]] if _passes(item)]
    before = [item for item in evidence[:start] if item not in early]
    logs = evidence[end:] + early
    after: list[Evidence] = []
    for index, log in enumerate(logs):
        answered = any(map(_passes, logs[index:])) or any(_covers(other, log) for other in logs)
        (before if answered and not _passes(log) else after).append(log)
    return before + evidence[start:end] + after


def _passes(item: Evidence) -> bool:
    report = read_test_log(item.text) if item.kind == "log" else None
    return bool(report and report.passed and not report.failed and not report.broken)


def _covers(passing: Evidence, failing: Evidence) -> bool:
    """Whether the same tests pass in one log and fail in the other, so that the code must differ."""
    good, bad = read_test_log(passing.text), read_test_log(failing.text)
    if not (good and bad and _passes(passing)):
        return False
    named = any(failure.test in good.passed_tests for failure in bad.failures)
    return named or good.passed == bad.passed + bad.failed


def _steps(evidence: list[Evidence]) -> Iterator[Record]:
    applied, failed = "", False
    for item in evidence:
        if item.kind == "log":
            failed = not _passes(item)
            yield ToolResult(item.text)
            continue
        if failed and _replaces(item.text, applied):
            yield from _shell("git reset --hard")
        # No line of a text can be its own hash.
        end = derived_id("end", item.text).replace("-", "_")
        yield from _shell(f"git apply <<'{end}'\n{item.text.removesuffix(chr(10))}\n{end}")
        applied, failed = item.text, False


def _replaces(diff: str, earlier: str) -> bool:
    """Whether it changes a file of the earlier diff anew, rather than going on from it."""
    new, old = parse_diffs(diff), parse_diffs(earlier)
    added = {line for change in old for hunk in change.hunks for line in hunk.added if line.strip()}
    found = {line[1:] for change in new for hunk in change.hunks for line in hunk.lines if line[0] != "+"}
    return bool({change.path for change in new} & {change.path for change in old}) and not added & found


def _shell(command: str) -> list[Record]:
    return [ToolCall("shell", {"command": command}), ToolResult("", exit_code=0)]


def _commit_message(item: Evidence) -> tuple[str, str]:
    """The subject and the body, from the output of `git format-patch` or `git show`."""
    if item.kind != "diff" or not item.text.startswith(("From ", "From: ", "Subject: ", "commit ")):
        return "", ""
    headers, _, body = _MESSAGE_END.split(item.text[:_LONGEST_MESSAGE], 1)[0].partition("\n\n")
    if headers.startswith("commit "):
        subject, _, body = textwrap.dedent(body).partition("\n")
    else:
        subject = str(email.message_from_string(headers, policy=email.policy.default).get("Subject", ""))
    return _SUBJECT_TAG.sub("", subject).strip(), body.strip()


def _description(evidence: list[Evidence]) -> str:
    """What stands in for a task that no one stated: the first error, or else the changed files."""
    for log in (item.text for item in evidence if item.kind == "log" and not _passes(item)):
        report = read_test_log(log)
        failure = report.failures[0] if report and report.failures else final_failure(log)
        if failure.error or failure.test:
            return " in ".join(filter(None, (failure.error, failure.test)))
    changes = (change for item in evidence if item.kind == "diff" for change in parse_diffs(item.text))
    paths = list(dict.fromkeys(change.path.replace("\\", "/") for change in changes))[:_PATHS_IN_TASK]
    return f"Change {', '.join(paths)}" if paths else "Log of a test run"
