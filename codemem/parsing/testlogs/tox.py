"""tox, when the log of the runner inside it is missing or unknown. It counts environments, not tests."""

import re

from codemem.parsing.testlogs.report import TestReport
from codemem.parsing.traces import final_failure

_PASSED = re.compile(r"\n {1,4}[\w.-]{1,80}: (?:OK\b|commands succeeded)")
_FAILED = re.compile(r"\n(?:ERROR:)? {1,4}[\w.-]{1,80}: (?:FAIL code|commands failed)")


def read(log: str) -> TestReport | None:
    passed, failed = len(_PASSED.findall(log)), len(_FAILED.findall(log))
    if not failed:
        return TestReport("tox", passed) if passed else None
    failure = final_failure(log)
    return TestReport("tox", passed, failed, (failure,) if failure.error else ())
