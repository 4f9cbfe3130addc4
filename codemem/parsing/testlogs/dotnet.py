"""dotnet test: VSTest's console, the terminal logger of .NET 9, and Microsoft.Testing.Platform."""

import re
from itertools import takewhile

from codemem.model.episodes import Failure
from codemem.parsing.testlogs.report import TestReport, report_of, sections, totals
from codemem.parsing.traces import dotnet
from codemem.parsing.traces.stacks import failure, lines_of, message

_SUMMARY = re.compile(
    r"\n(?:(?:Passed|Failed|Skipped)! {1,2}- (?=Failed:)|Test summary: (?=total:))[^\n]{1,200}"
    r"|\n(?:Test Run (?:Successful|Failed)\.\nTotal tests|Test run summary): [^\n]{1,500}"
    r"(?:\n {1,6}[A-Za-z]{5,9}: \d{1,9}(?=\n)){0,6}"
)
_COUNT = re.compile(r"\b(?P<label>[Ff]ailed|Passed|succeeded): {1,9}(?P<count>\d{1,9})")
_ABORTED = re.compile(
    r"\n(The active test run was aborted[^\n]{0,260}|Test Run Aborted|Test run summary: Failed!)"
)
_HEADING = re.compile(
    r"\n  Failed ([^\n]{1,400}) \[[<\d][\w .]{1,20}\](?=\n)"
    r"|: error TESTERROR:\s{1,20}([^\n]{1,400}?) \([<\d][\w .]{1,20}\):"
    r"|\nfailed ([^\n]{1,400}) \(\d[\w ]{0,20}s\)(?=\n)"
)
_PASSED = re.compile(r"\n  Passed ([^\n]{1,400}) \[[<\d][\w .]{1,20}\](?=\n)")
_SIDES = ("Expected:", "Actual:", "But was:")
_MESSAGE_LINES = 6


def read(log: str) -> TestReport | None:
    summaries = _SUMMARY.findall(log)
    total = totals(summaries, _COUNT)
    failed = total["Failed"] + total["failed"]
    failures = [_failure(body, "".join(heading.groups(""))) for heading, body in sections(log, _HEADING)]
    if not summaries:  # Without one, only a heading with a .NET trace under it is sure to be dotnet's.
        failures = [found for found in failures if found.frames]
    if not (failed or failures):
        failures = [Failure(reason) for reason in _ABORTED.findall(log)[:1]]
    if summaries:  # A project of the solution that does not compile has no summary of its own.
        failures += [trace.failure for trace in dotnet.compile_errors(lines_of(log))]
    tally = (total["Passed"] + total["succeeded"], failed) if summaries else None
    return report_of("dotnet", failures, _PASSED.findall(log), tally)


def _failure(body: str, test: str) -> Failure:
    lines = lines_of(_SUMMARY.split(body, maxsplit=1)[0].replace("Error Message:", "", 1))
    told = takewhile(lambda line: "Stack Trace:" not in line and not dotnet.read_frame(line), lines)
    said = [" ".join(line.split()) for line in told][:_MESSAGE_LINES]
    sides = [line for line in said[1:] if line.startswith(_SIDES)]
    error = ", ".join([said[0] if sides else message(said), *sides])
    return failure(re.sub(r"(?<=Exception) : ", ": ", error), map(dotnet.read_frame, lines), test)
