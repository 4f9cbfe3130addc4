"""Read unified diffs out of any text, and write ones that `git apply` accepts."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from unidiff.patch import PatchSet

from codemem.model.episodes import FileChange, Hunk
from codemem.parsing.diff_headers import GIT_HEADER, NO_FILE, quote, read_header
from codemem.parsing.diff_repair import Section, find_sections, hunk_header
from codemem.parsing.inert import ACTIVE, inert_line

NO_NEWLINE = "\\ No newline at end of file"
# git pins a hunk at line 0 or 1 to the top of the file, but searches for one at any other line.
_ANYWHERE = 2


def parse_diffs(text: str) -> tuple[FileChange, ...]:
    """Every file's diff in the text, in order. A hunk under a bare `@@` starts at line 0."""
    if not _may_hold_diff(text):
        return ()
    return tuple(change for section in find_sections(text.split("\n")) if (change := _change(section)).path)


def strip_diffs(text: str) -> str:
    """The text around the diffs, without the fences that held nothing else."""
    if not _may_hold_diff(text):
        return text
    lines = text.split("\n")
    kept: list[str] = []
    at = 0
    for section in find_sections(lines):
        if read_header(section.header).path:
            kept += lines[at : section.start]
            at = section.end
            while at < len(lines) and not lines[at].strip():
                at += 1
            if kept and at < len(lines) and "```" in kept[-1] and lines[at].strip() == "```":
                kept.pop()
                at += 1
    return "\n".join(kept + lines[at:])


def format_diff(changes: Iterable[FileChange]) -> str:
    """A patch of the changes. One whose content is unknown, such as a binary file's, is left out."""
    shown = [change for change in changes if change.hunks or _is_told_by_header(change)]
    # After a git header without hunks, git would take the next short header for its remainder.
    as_git = any(change.status == "renamed" or not change.hunks for change in shown)
    return "".join(f"{line}\n" for change in shown for line in _file_lines(change, as_git))


def _may_hold_diff(text: str) -> bool:
    return GIT_HEADER in text or ("+++ " in text and "@@" in text)


def _change(section: Section) -> FileChange:
    change = read_header(section.header)
    if not section.hunks:
        content_lost = any(line.startswith("+++ ") for line in section.header) or change.status == "modified"
        return replace(change, exact=change.exact and not content_lost)
    # unidiff gets stand-in names, as it would keep the quotes and reject some real headers.
    (patched,) = PatchSet(f"{line}\n" for line in ("--- a", "+++ b", *section.hunks))
    hunks = tuple(
        Hunk(
            hunk.source_start,
            hunk.target_start,
            tuple(NO_NEWLINE if line.line_type == "\\" else str(line)[:-1] for line in hunk),
            hunk.section_header,
        )
        for hunk in patched
    )
    return replace(change, hunks=hunks, exact=change.exact and not section.cut)


def _is_told_by_header(change: FileChange) -> bool:
    return change.status == "renamed" or (change.exact and change.status != "modified")


def _file_lines(change: FileChange, as_git: bool) -> Iterator[str]:
    old, new = _quoted(f"a/{change.old_path or change.path}"), _quoted(f"b/{change.path}")
    if as_git:
        yield f"{GIT_HEADER}{old} {new}"
        if change.status == "renamed":
            yield f"rename from {_quoted(change.old_path)}"
            yield f"rename to {_quoted(change.path)}"
        elif change.status != "modified":
            yield f"{'new' if change.status == 'added' else 'deleted'} file mode 100644"
    if change.hunks:
        yield _name_line("---", NO_FILE if change.status == "added" else old)
        yield _name_line("+++", NO_FILE if change.status == "deleted" else new)
    for hunk in change.hunks:
        lines = [_body_line(line) for line in hunk.lines]
        yield hunk_header(*_starts(hunk), lines, inert_line(hunk.heading.rstrip()))
        yield from lines


def _quoted(path: str) -> str:
    """git reads any byte in octal, so a name can be made inert and still apply."""
    quoted = quote(path)
    if not ACTIVE.search(quoted):
        return quoted
    name = path if quoted == path else quoted[1:-1]
    name = ACTIVE.sub(lambda found: "".join(f"\\{byte:03o}" for byte in found[0].encode()), name)
    return f'"{name}"'


def _body_line(line: str) -> str:
    """A client or an export may send a hunk whose lines are not what `Hunk` promises."""
    line = line.replace("\n", "\\n")
    return line if line[:1] in " +-\\" else f" {line}"


def _name_line(mark: str, name: str) -> str:
    """A tab tells `patch` where a name with spaces ends."""
    return f"{mark} {name}\t" if " " in name else f"{mark} {name}"


def _starts(hunk: Hunk) -> tuple[int, int]:
    has_old = any(line.startswith((" ", "-")) for line in hunk.lines)
    has_new = any(line.startswith((" ", "+")) for line in hunk.lines)
    unknown = _ANYWHERE if has_old and has_new else 1
    return hunk.old_start or unknown * has_old, hunk.new_start or unknown * has_new
