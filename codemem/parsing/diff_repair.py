"""Find where diffs begin and end in free text, and make their hunks well-formed.

unidiff trusts a hunk's counts: it raises when they are high and drops lines when they are low.
Here the counts are only evidence of where the hunk ends.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from codemem.parsing.diff_headers import GIT_HEADER

_HUNK_HEADER = re.compile(r"@@ ?-(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? ?@@ ?(.*)")
_GIT_FIELD = re.compile(
    r"index \w|(?:old|new|new file|deleted file) mode |(?:dis)?similarity index "
    r"|(?:rename|copy) (?:from|to) |Binary files |GIT binary patch"
)
_BINARY_DATA = re.compile(r"(?:literal|delta) \d+|[A-Za-z]\S{5,65}|")
# A mail signature, a rule, a bullet, `git status -s`, `--stat` and `set -x` all look like hunk lines.
_LOOKALIKE = re.compile(r"-- ?$|---+$|--- |- \w| [MAD] \S+$| \S+ +\| +\d|\++ (?:git|cd|echo) ")
_MAX_HEADER_CHARS = 5000
_MAX_LOST_BLANKS = 2
_MAX_INDENT = 40  # A line is read once for each less indented diff above it.


@dataclass(frozen=True, slots=True)
class Section:
    """One file's diff, found on the lines `start` to `end` (exclusive)."""

    start: int
    end: int
    header: tuple[str, ...]
    hunks: tuple[str, ...]
    """Their lines, `@@` lines included, with true counts."""
    cut: bool


@dataclass(frozen=True, slots=True)
class _Margins:
    """The text's lines, less the indent and the CR that quoting gave to every line of a diff."""

    lines: Sequence[str]
    indent: str
    ending: str

    def __getitem__(self, at: int) -> str | None:
        if at >= len(self.lines):
            return None
        line = self.lines[at].removesuffix(self.ending)
        if line.startswith(self.indent):
            return line[len(self.indent) :]
        return None if line.strip() else ""

    def starts(self, at: int, prefix: str | tuple[str, ...]) -> bool:
        return (self[at] or "").startswith(prefix)

    def names_files(self, at: int) -> bool:
        return self.starts(at, "--- ") and self.starts(at + 1, "+++ ") and self.starts(at + 2, "@@")


def find_sections(lines: Sequence[str]) -> Iterator[Section]:
    at = 0
    while at < len(lines):
        section = _section(lines, at) if lines[at].lstrip().startswith((GIT_HEADER, "--- ")) else None
        if section:
            yield section
        at = section.end if section else at + 1


def hunk_header(old_start: int, new_start: int, body: Sequence[str], heading: str) -> str:
    old = sum(line.startswith((" ", "-")) for line in body)
    new = sum(line.startswith((" ", "+")) for line in body)
    return f"@@ -{old_start},{old} +{new_start},{new} @@ {heading}".rstrip()


def _section(lines: Sequence[str], start: int) -> Section | None:
    first = lines[start]
    text = _Margins(lines, first[: len(first) - len(first.lstrip())], "\r" if first.endswith("\r") else "")
    end = _header_end(text, start)
    if end == start or len(text.indent) > _MAX_INDENT:
        return None
    header = tuple((text[at] or "")[:_MAX_HEADER_CHARS] for at in range(start, end))
    hunks: list[str] = []
    cut = False
    while text.starts(at := _skip_blanks(text, end), "@@"):
        hunk, end, short = _hunk(text, at)
        hunks += hunk
        cut |= short
    return Section(start, end, header, tuple(hunks), cut)


def _header_end(text: _Margins, at: int) -> int:
    if not text.starts(at, GIT_HEADER):
        return at + 2 if text.names_files(at) else at
    at += 1
    while _GIT_FIELD.match(text[at] or ""):
        at += 1
    if text.starts(at - 1, "GIT binary"):
        while (line := text[at]) is not None and _BINARY_DATA.fullmatch(line):
            at += 1
    return at + 2 if text.starts(at, "--- ") and text.starts(at + 1, "+++ ") else at


def _skip_blanks(text: _Margins, at: int) -> int:
    while text[at] == "":
        at += 1
    return at


def _hunk(text: _Margins, at: int) -> tuple[list[str], int, bool]:
    """The repaired hunk, the line after it, and whether it was cut."""
    opening = text[at] or ""
    run = _hunk_like_lines(text, at + 1)
    if stated := _HUNK_HEADER.match(opening):
        old, new = int(stated[2] or 1), int(stated[4] or 1)
        length = _counted_length(run, old, new)
        body = run[:length] if length is not None else _without_trailer(run)
        cut = length is None and _is_cut(text, at + 1 + len(body), body, old, new)
        old_start, new_start, heading = int(stated[1]), int(stated[3]), stated[5]
    else:
        body, cut = _without_trailer(run), False
        old_start, new_start, heading = 0, 0, opening.rpartition("@@")[2].strip()
    body = [" " + line if line in ("", "\r") else line for line in body]
    changes = any(line.startswith(("+", "-")) for line in body)
    hunk = [hunk_header(old_start, new_start, body, heading), *body] if changes else []
    return hunk, at + 1 + len(body), cut


def _hunk_like_lines(text: _Margins, at: int) -> list[str]:
    run = []
    while (line := text[at]) is not None and (line[:1] in " +-" or line == "\r" or line.startswith("\\ ")):
        if line.startswith("--- ") and text.names_files(at):
            break
        run.append(line)
        at += 1
    # The empty string after the text's last line feed is no line.
    return run[:-1] if at == len(text.lines) and run[-1:] == [""] else run


def _counted_length(run: list[str], old: int, new: int) -> int | None:
    """How many lines of the run the counts cover, or None if the counts are wrong."""
    for length, line in enumerate(run, 1):
        old -= not line.startswith(("+", "\\"))
        new -= not line.startswith(("-", "\\"))
        if old == new == 0:
            rest = run[length:]
            if rest and rest[0].startswith("\\"):
                return length + 1
            goes_on = any(map(str.strip, rest)) and rest[0] and not _LOOKALIKE.match(rest[0][:200])
            return None if goes_on else length
    return None


def _without_trailer(run: list[str]) -> list[str]:
    """Drop blank lines at the end, a mail signature, and a list that follows a blank line."""
    end = len(run) - (run[-1:] == ["-- "])
    end = next((at for at in range(1, end) if not run[at - 1] and _LOOKALIKE.match(run[at][:200])), end)
    while end and not run[end - 1]:
        end -= 1
    return run[:end]


def _is_cut(text: _Margins, end: int, body: list[str], old: int, new: int) -> bool:
    """Whether lines are missing, as opposed to miscounted."""
    old -= sum(not line.startswith(("+", "\\")) for line in body)
    new -= sum(not line.startswith(("-", "\\")) for line in body)
    if (old <= 0 and new <= 0) or text.starts(end, ("@@", GIT_HEADER)) or text.names_files(end):
        return False
    # Stripping a text costs its last hunk the blank context lines, and does no harm.
    stripped = old == new <= _MAX_LOST_BLANKS and bool(body) and body[-1].startswith(" ")
    return not (stripped and (text[end] == "" or text.starts(end, "```")))
