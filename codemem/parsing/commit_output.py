"""What `git commit` prints when it has made a commit."""

import re
from typing import NamedTuple

_SUMMARY = re.compile(r"^\[[^\]\n]{1,200} ([0-9a-f]{7,40})\] (.{1,300})", re.MULTILINE)


class MadeCommit(NamedTuple):
    hash: str
    subject: str


def commits_made(command: str, output: str) -> list[MadeCommit]:
    if "commit" not in command:
        return []
    return [MadeCommit(found[1], found[2].strip()) for found in _SUMMARY.finditer(output)]
