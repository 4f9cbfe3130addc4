"""Invented conversations, for kinds of talk and languages that the real sessions lack.

Sessions are separated by `---`, and each line is one event, with `\\n` for a line break:

    N fix T: …    starts work of that kind; T if it would do as a title, else F; `N change T D:` also decides
    C: …  D: …  R: …    continues, decides, rejects
    agent: …    read: PATH    edit: PATH | CODE    run: COMMAND | pass or fail    commit: MESSAGE
"""

import random
import re
from collections.abc import Iterator
from typing import Any

from codemem.model.records import Prompt, Prose, Record, ToolCall, ToolResult
from training.corpus import LABELS, Row, check_of

_LINE = re.compile(r"(N (\w+) ([TF])( D)?|[CDR]|agent|read|edit|run|commit): ?(.*)")
_LABELS = {"C": "continues", "D": "decides", "R": "rejects"}
_OUTPUTS = {"pass": "== 3 passed in 0.1s ==", "fail": "FAILED test_it\n== 1 failed in 0.1s =="}


def invented_sessions() -> Iterator[tuple[Row, list[Record]]]:
    for path in sorted((LABELS / "invented").glob("*.txt")):
        for number, text in enumerate(path.read_text(encoding="utf-8").split("\n---\n")):
            records: list[Record] = []
            prompts: list[list[Any]] = []
            for found in filter(None, map(_LINE.fullmatch, text.splitlines())):
                tag, kind, is_title, decides, body = found.groups()
                body = body.replace("\\n", "\n")
                if tag[0].isupper():
                    label = ["new", kind, is_title == "T", bool(decides)] if kind else [_LABELS[tag]]
                    prompts.append([len(records), check_of(body), *label])
                    records.append(Prompt(body))
                else:
                    records += _step(tag, body, str(len(records)))
            group = f"invented-{number % 2}"  # Two halves, so that each can be held out.
            row = {"source": path.name, "session": str(number), "project": group, "agent": group}
            yield row | {"prompts": prompts}, records


def muted_sessions() -> Iterator[tuple[Row, list[Record]]]:
    """The same from an agent that only says "Done.": alone, and after the first work of another session.

    In them nothing but the request and the edits tells whether work is new.
    """
    sessions = [
        (row, [Prose("Done.") if isinstance(each, Prose) else each for each in records])
        for row, records in invented_sessions()
        if len(records) > 1
    ]
    yield from sessions
    for project in sorted({row["project"] for row, _ in sessions}):
        own = [each for each in sessions if each[0]["project"] == project]
        for (first, records), (row, more) in zip(
            random.Random(0).sample(own, len(own) // 2), own, strict=False
        ):
            starts = [at for at, _, label, *_ in first["prompts"] if label == "new"]
            end = [*starts, len(records), len(records)][1]
            if first is not row and starts and row["prompts"][0][2] == "new":
                prompts = [each for each in first["prompts"] if each[0] < end]
                prompts += [[at + end, *rest] for at, *rest in row["prompts"]]
                yield row | {"prompts": prompts}, records[:end] + more


def _step(tag: str, body: str, call: str) -> list[Record]:
    subject, _, detail = (part.strip() for part in body.partition(" | "))
    match tag:
        case "read":
            return [ToolCall("Read", {"file_path": subject}, call), ToolResult("     1\told", call)]
        case "edit":
            arguments = {"file_path": subject, "old_string": "old", "new_string": detail}
            return [ToolCall("Edit", arguments, call), ToolResult("The file has been updated.", call)]
        case "run":
            result = ToolResult(_OUTPUTS.get(detail, detail), call, int(detail == "fail"))
            return [ToolCall("Bash", {"command": subject}, call), result]
        case "commit":
            result = ToolResult(f"[main 0a1b2c3] {body}", call)
            return [ToolCall("Bash", {"command": "git commit -a"}, call), result]
    return [Prose(body)]
