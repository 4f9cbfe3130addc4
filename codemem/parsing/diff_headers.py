"""The lines that open one file's diff: which file it is, and what became of it."""

import codecs
import re
from collections.abc import Sequence
from dataclasses import replace

from codemem.model.episodes import FileChange

NO_FILE = "/dev/null"
GIT_HEADER = "diff --git "
_PREFIXES = ("a/", "b/", "c/", "i/", "o/", "w/", "1/", "2/")
_SCHEME = re.compile(r"^[A-Za-z]{1,20}://")
_SAME_NAME = re.compile(r"([^/ ]{1,40}/{1,2}+(.{1,500})) ([^/ ]{1,40}/{1,2}+\2)")
_MAX_PAIR_CHARS = 1100
_QUOTED = re.compile(r'"((?:[^"\\]|\\[0-3][0-7]{2}|\\[abfnrtv"\\])++)"')
_NEEDS_ESCAPE = re.compile(r'["\\\x00-\x1f\x7f]')
_TIMESTAMP = re.compile(r" (?:\d{4}-\d\d-\d\d|\w{3} \w{3} [ \d]\d) \d\d:\d\d:\d\d")
# `diff -N` dates a missing file to the epoch, in local time.
_EPOCH = re.compile(r"\s(?:1970-01-01|1969-12-31) \d\d:\d\d:00")


def read_header(lines: Sequence[str]) -> FileChange:
    """The change that a header announces, without hunks. Its path is empty if it names no file."""
    old, new = _names(lines)
    if source := _field(lines, "rename from "):
        return FileChange(_name(_field(lines, "rename to ")) or new, (), "renamed", _name(source))
    change = FileChange(new, exact=not any(line.startswith(("Binary file", "GIT binary")) for line in lines))
    if copy := _field(lines, "copy to "):
        return FileChange(_name(copy), status="added", exact=False)
    if new == NO_FILE or _field(lines, "deleted file") or _EPOCH.search(_field(lines, "+++ ")):
        return replace(change, path="" if old == NO_FILE else old, status="deleted")
    if old == NO_FILE or _field(lines, "new file") or _EPOCH.search(_field(lines, "--- ")):
        return replace(change, status="added")
    return change


def quote(path: str) -> str:
    """A path as git reads it in a header."""
    escaped = _NEEDS_ESCAPE.sub(lambda match: f"\\{ord(match[0]):03o}", path)
    return path if escaped == path else f'"{escaped}"'


def _field(lines: Sequence[str], label: str) -> str:
    return next((line[len(label) :] for line in lines if line.startswith(label)), "")


def _names(lines: Sequence[str]) -> tuple[str, str]:
    old, new = _field(lines, "--- "), _field(lines, "+++ ")
    if not new:
        old, new = _halves(_field(lines, GIT_HEADER))
    elif NO_FILE in (old, new) and (
        both := _SAME_NAME.fullmatch(_field(lines, GIT_HEADER)[:_MAX_PAIR_CHARS])
    ):
        # Only git's own line has both prefixes, which is what tells them from folders.
        name = _without_prefixes(both[1], both[3])[1]
        return (old, name) if old == NO_FILE else (name, new)
    return _without_prefixes(_name(old), _name(new))


def _halves(pair: str) -> tuple[str, str]:
    """Split `a/x b/x`. Names may hold spaces, but are equally long unless the file moved."""
    middle = len(pair) // 2
    if pair[middle : middle + 1] == " " and pair[3:middle] == pair[middle + 4 :]:
        return pair[:middle], pair[middle + 1 :]
    if halves := _SAME_NAME.fullmatch(pair[:_MAX_PAIR_CHARS]):
        return halves[1], halves[3]
    old, mark, new = pair.partition(' "b/' if ' "b/' in pair else " b/")
    return old, mark[1:] + new


def _name(field: str) -> str:
    if quoted := _QUOTED.match(field):
        raw = codecs.decode(quoted[1].encode(errors="replace"), "unicode_escape")
        return raw.encode("latin-1").decode(errors="replace")
    return _TIMESTAMP.split(field.partition("\t")[0], maxsplit=1)[0].strip()


def _without_prefixes(old: str, new: str) -> tuple[str, str]:
    schemes = [_SCHEME.match(name) for name in (old, new) if name != NO_FILE]
    if all(schemes):
        return _SCHEME.sub("", old), _SCHEME.sub("", new)
    names = [name for name in (old, new) if name != NO_FILE]
    (old_top, _, old_rest), (new_top, _, new_rest) = old.partition("/"), new.partition("/")
    lettered = old[:2] != new[:2] and all(name.startswith(_PREFIXES) for name in names)
    two_trees = old_top and new_top and old_top != new_top and old_rest and old_rest == new_rest
    if lettered or two_trees:
        return (old if old == NO_FILE else old_rest), (new if new == NO_FILE else new_rest)
    return old.removeprefix("./"), new.removeprefix("./")
