"""The texts in which a cause may be stated: a report, the agent's prose, a plan and a commit's message."""

import re
from typing import Literal, NamedTuple

from codemem.model.events import Event, Planned, Ran
from codemem.model.records import Prompt, Prose
from codemem.parsing.prompts import plan_in, typed_in
from codemem.parsing.requests import task_of

_SCANNED_CHARS, _REPORT_CHARS = 12_000, 2_500
_GIT_COMMIT = re.compile(r"\bgit (?:-[cC] \S{1,300} ){0,3}commit\b")
_HERE_DOCUMENT = re.compile(r"[^\n]{0,200}?<<-? ?['\"]?(\w{1,20})['\"]?[^\n]{0,200}\n")
_MESSAGE_OPTION = re.compile(
    r"""[^\n"';&|]{0,200}? (?:-[a-z]{0,3}m ?|--message[ =])("(?:[^"\\]|\\.)*+"|'[^']*+')"""
)
_BULLETS = ("- ", "* ")
_QUOTED = ("    ", "\t", "Traceback (")


class Statement(NamedTuple):
    origin: Literal["report", "prose", "plan", "commit"]
    text: str
    subject: str = ""
    """A commit's first line, which says what was done and so is never the cause."""


def statement_in(event: Event) -> Statement | None:
    match event:
        case Prose():
            return Statement("prose", event.text)
        case Planned():
            return Statement("plan", event.text)
        case Prompt() if typed := typed_in(event.text):
            plan = plan_in(typed)
            return Statement("plan", plan) if plan else Statement("report", task_of(typed)[:_REPORT_CHARS])
        case Ran() if message := _message_in(event.command):
            return commit_statement(message)
    return None


def commit_statement(message: str) -> Statement:
    subject, _, body = message[:_SCANNED_CHARS].strip().partition("\n")
    paragraphs = body.strip("\n").split("\n\n")
    text = "\n\n".join(f"```\n{each}\n```" if _is_quoted(each) else _unwrapped(each) for each in paragraphs)
    return Statement("commit", text, subject)


def _message_in(command: str) -> str:
    if not (commit := _GIT_COMMIT.search(command)):
        return ""
    rest = command[commit.end() : commit.end() + _SCANNED_CHARS]
    if opening := _HERE_DOCUMENT.match(rest):
        return re.split(rf"(?m)^[ \t]{{0,40}}{opening[1]}\b", rest[opening.end() :], maxsplit=1)[0]
    paragraphs, position = [], 0
    while option := _MESSAGE_OPTION.match(rest, position):
        paragraphs.append(re.sub(r'\\(["`$\\])', r"\1", option[1][1:-1]))
        position = option.end()
    return "\n\n".join(paragraphs)


def _is_quoted(paragraph: str) -> bool:
    return paragraph.startswith(_QUOTED) and "```" not in paragraph


def _unwrapped(text: str) -> str:
    """Messages are wrapped by hand, and a sentence must be on one line to be quoted whole."""
    lines: list[str] = []
    for line in map(str.strip, text.split("\n")):
        is_closed = not lines or "```" in lines[-1] or lines[-1].startswith("#")
        if is_closed or line.startswith((*_BULLETS, "```", "#")):
            lines.append(line)
        else:
            lines[-1] += f" {line}"
    return "\n".join(lines)
