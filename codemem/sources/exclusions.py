"""Records without what they show of the paths that a repository keeps out of memory."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from pathspec import GitIgnoreSpec

from codemem.errors import InvalidInput
from codemem.model.records import (
    Commit,
    Copied,
    Erased,
    Message,
    Record,
    Reverted,
    ToolCall,
    ToolResult,
    WorkContext,
    text_of,
)
from codemem.parsing.diff_headers import read_header
from codemem.parsing.diff_repair import find_sections
from codemem.sources.chat import AGENT_ROLES
from codemem.sources.tools import kind_of

WITHHELD = "[excluded]"
_WORD = re.compile(r"[\w.@~+/\\-]+")
_LONGEST_PATH, _DEEPEST = 500, 12
_PATH_ARGUMENTS = ("file_path", "path", "absolute_path", "filename", "target_file", "notebook_path")
_SIGNS_OF_A_CALL = ("[tool_use", "```", "<function")
_KNOWN_WORDS = 50_000


class Exclusions:
    """Patterns are those of `.gitignore`. When in doubt, more is left out."""

    def __init__(self, patterns: Sequence[str]) -> None:
        try:
            self._spec = GitIgnoreSpec.from_lines(patterns)
        except (ValueError, re.error) as error:
            raise InvalidInput(f"git config codemem.exclude: {error}") from None
        self._is_named_by = lru_cache(_KNOWN_WORDS)(self._names)

    def applied(self, records: Iterable[Record], stored: int = 0) -> Iterator[Record]:
        """The first `stored` records will be dropped, so the text of their results is left as it is."""
        withheld_ids: set[str] = set()
        withholding = False  # The results that have no id, until the agent's next turn.
        answered = False
        for at, record in enumerate(records):
            match record:
                case Commit():
                    changes = tuple(c for c in record.changes if not self.covers(c.path, c.old_path))
                    if record.changes and not changes:
                        return
                    yield replace(record, changes=changes, message=self.filtered(record.message))
                case ToolCall():
                    withholding, answered = withholding and not answered, False
                    if self._touches(record):
                        withheld_ids.add(record.id)
                        withholding = True
                        record = ToolCall("excluded", {}, record.id)
                    yield record
                case ToolResult():
                    answered = True
                    if record.id in withheld_ids if record.id else withholding:
                        yield ToolResult(WITHHELD, record.id)
                    else:
                        yield record if at < stored else replace(record, text=self.filtered(record.text))
                case Message() if record.role.strip().lower() in AGENT_ROLES:
                    is_call = any(sign in record.text for sign in _SIGNS_OF_A_CALL)
                    withholding = is_call and self._mentions(record.text)
                    yield replace(record, text=WITHHELD if withholding else self.filtered(record.text))
                case Message():
                    text = f"[tool_result] {WITHHELD}" if withholding else self.filtered(record.text)
                    yield replace(record, text=text)
                case Reverted():
                    yield replace(record, message=self.filtered(record.message))
                case WorkContext() | Erased() | Copied():
                    yield record
                case _:
                    yield replace(record, text=self.filtered(record.text))

    def filtered(self, text: str) -> str:
        """Without the diffs of excluded files, the lines that name one, and what is indented below those."""
        lines = text.split("\n")
        hidden: set[int] = set()
        for section in find_sections(lines):
            change = read_header(section.header)
            if self.covers(change.path, change.old_path):
                hidden.update(range(section.start, section.end))
        kept: list[str] = []
        margin = None
        for line in (line for at, line in enumerate(lines) if at not in hidden):
            indent = len(line) - len(line.lstrip())
            if margin is not None and indent > margin:
                continue
            margin = indent if self._mentions(line, only_paths=True) else None
            kept.append(line if margin is None else line[:indent] + WITHHELD)
        return "\n".join(kept)

    def _touches(self, call: ToolCall) -> bool:
        paths = [value for name in _PATH_ARGUMENTS if isinstance(value := call.arguments.get(name), str)]
        if paths and kind_of(call) in ("read", "edit"):  # Its text may well import an excluded module.
            return any(map(self._is_named_by, paths))
        return self._mentions(text_of(call))

    def covers(self, *paths: str) -> bool:
        return any(self._spec.match_file(path) for path in paths if path)

    def _mentions(self, text: str, only_paths: bool = False) -> bool:
        """A bare word in a command may be a folder; in prose it is only a word."""
        words = (word.rstrip(".") for word in _WORD.findall(text) if len(word) <= _LONGEST_PATH)
        return any(
            self._is_named_by(word) for word in words if not only_paths or any(c in word for c in "./\\")
        )

    def _names(self, word: str) -> bool:
        """Where the repository begins in an absolute path is not known, so every tail is tried."""
        parts = word.replace("\\", "/").split("/")[-_DEEPEST:]
        tails = ("/".join(parts[start:]) for start in range(len(parts)))
        return any(self.covers(tail, f"{tail}/") for tail in tails if tail.strip("./"))
