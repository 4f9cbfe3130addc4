"""Aider's `.aider.chat.history.md`: every session of a repository, one after another.

Its times have no zone, and are read as UTC.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from codemem.model.records import History, Prompt, Prose, Record, ToolCall, ToolResult, WorkContext, text_of
from codemem.sources.transcripts import aider_log
from codemem.sources.transcripts.aider_edits import Proposal, read_reply
from codemem.sources.transcripts.aider_log import SESSION_START, turns
from codemem.sources.transcripts.document import Document
from codemem.sources.transcripts.fields import Fields, capped, derived_id, time_at
from codemem.sources.transcripts.homes import Session, files_in

NAME = "Aider"

_USER_COMMAND = re.compile(r"(/[a-z-]{1,30}(?=\s|$)|!)\s*")
_RUNS = ("/run", "/test", "!")
_ASKS = ("/ask", "/code", "/architect")
_ANNOUNCED_RUN = re.compile(r"(?:Running|Test Script:) (.{1,2000})")
_NOTICE = re.compile(
    r"Add(?:ed)? .{0,80} to the chat|Tokens: |\d{1,9} prompt tokens|Attempt to fix |You can use /undo"
    r"|Only \d{1,3} reflections|\^C |Applied edit to |Commit `?[0-9a-f]{7}|Removed: [0-9a-f]{7}"
)
_UNDONE = re.compile(r"Removed: [0-9a-f]{7}|Commit `?[0-9a-f]{7}.{0,300} was reset and removed")
_OTHERS_APPLIED = re.compile(r"(?:# )?The other \d{1,4} SEARCH/REPLACE blocks? w")
_INSTRUCTIONS = re.compile(r"\[Y/n/instructions\] (.{4,})")
_AGREED_TO_FIX = re.compile(r"Attempt to fix (lint|test) errors\?(?:.{0,60}:)? [yY](?:es)?\s{0,9}")
_APPLIED = "Applied edit to "


def matches(document: Document) -> bool:
    return any(line.startswith(SESSION_START) for line in document.first_lines[:1])


def read(document: Document) -> Iterator[History]:
    for started, lines in aider_log.sessions(document.lines()):
        if records := list(_Session(time_at(started)).read(lines)):
            opening = text_of(records[0]).partition("\n")[0]
            yield History(derived_id("aider", started, opening), [WorkContext(), *records], agent="aider")


def sessions(roots: Sequence[Path]) -> Iterator[Session]:
    return (Session(path, str(root)) for root in roots for path in files_in(root, ".aider.chat.history.md"))


@dataclass(slots=True)
class _Session:
    time: int | None
    proposals: list[Proposal] = field(default_factory=list)
    commits: list[list[str]] = field(default_factory=list)
    """For each reply that was applied, the path of each of its edits."""
    applied: list[str] = field(default_factory=list)
    command: str = ""
    output: list[str] = field(default_factory=list)
    creates: bool = False
    calls: int = 0
    has_task: bool = False

    def read(self, lines: list[str]) -> Iterator[Record]:
        for speaker, said in turns(lines):
            if speaker == "user":
                yield from self._hear("\n".join(said).strip())
            elif speaker == "model":
                prose, self.proposals = read_reply(said)
                self.applied, self.creates, self.command = [], False, ""
                yield from [Prose(prose, self.time)] if prose else []
            else:
                for line in said:
                    yield from self._follow(line)
                yield from self._end_run(failed=False)

    def _hear(self, text: str) -> Iterator[Record]:
        command = _USER_COMMAND.match(text)
        verb, rest = (command[1], text[command.end() :]) if command else ("", text)
        self.command = (rest or "test") if verb in _RUNS else ""
        if rest and rest != "<blank>" and verb in ("", *_ASKS):
            self.has_task = True
            yield Prompt(rest, self.time)

    def _follow(self, line: str) -> Iterator[Record]:
        """One of Aider's lines: a notice of its own, or else the output of whatever is running."""
        if _NOTICE.match(line):
            yield from self._end_run(failed=line.startswith("Attempt to fix test"))
        elif not self.command and (run := _ANNOUNCED_RUN.fullmatch(line)):
            self.command, self.output = run[1].strip("; "), []
        else:
            self.output.append(line)
        self.creates |= line.startswith(("Create new file?", "Allow creation of new file", "Creating empty"))
        if line.startswith(_APPLIED):
            yield from self._confirm(line.removeprefix(_APPLIED).strip().replace("\\", "/"))
        elif _OTHERS_APPLIED.match(line):
            yield from self._confirm_others()
        elif _UNDONE.match(line) and self.commits:
            for path in self.commits.pop():
                yield from self._call("text_editor", {"command": "undo_edit", "path": path})
        elif instructions := _INSTRUCTIONS.search(line):
            yield Prompt(instructions[1], self.time)
        elif not self.has_task and (agreed := _AGREED_TO_FIX.fullmatch(line)):
            # With `--lint` or `--test`, this answer is all that the user asks.
            self.has_task = True
            yield Prompt(f"Fix the {agreed[1]} errors", self.time)

    def _end_run(self, failed: bool) -> Iterator[Record]:
        command, output = self.command, capped("\n".join(self.output))
        self.command, self.output = "", []
        if output.strip() and command:
            yield from self._call("bash", {"command": command}, output, 1 if failed else None)
        elif output.strip() and failed:
            yield ToolResult(output, exit_code=1)

    def _confirm(self, path: str) -> Iterator[Record]:
        own = [p for p in self.proposals if f"/{path}".endswith(f"/{p.path}") or p.path == f"b/{path}"]
        for proposal in [p for p in own if p.old is not None] or own[-1:]:
            yield from self._apply(path, proposal)

    def _confirm_others(self) -> Iterator[Record]:
        """When some blocks fail, Aider quotes those, and names none of the rest."""
        complaint, proposals = "".join("".join(self.output).split()), self.proposals
        self.proposals = []
        for proposal in proposals:
            if proposal.old is not None and f"SEARCH{''.join(proposal.old.split())}=====" not in complaint:
                yield from self._apply(proposal.path, proposal)

    def _apply(self, path: str, proposal: Proposal) -> Iterator[Record]:
        if proposal.old == proposal.new:
            return
        if not self.applied:
            self.commits.append(self.applied)
        self.applied.append(path)
        if proposal.old is None:
            said = "File created." if self.creates else "The file has been updated."
            yield from self._call("write", {"path": path, "content": proposal.new}, said)
        else:
            yield from self._call("edit", {"path": path, "old_str": proposal.old, "new_str": proposal.new})

    def _call(self, tool: str, arguments: Fields, said: str = "", code: int | None = None) -> list[Record]:
        self.calls += 1
        return [ToolCall(tool, arguments, str(self.calls)), ToolResult(said, str(self.calls), code)]
