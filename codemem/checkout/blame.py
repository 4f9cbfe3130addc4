"""A line of today's code, and the commit that wrote it."""

import re

from codemem.checkout.tree import Tree
from codemem.errors import InvalidInput
from codemem.model.episodes import Line
from codemem.parsing.secrets import redact_lines
from codemem.plumbing.git import GitError

_NEIGHBOURS = 3
_BLAME_SECONDS = 30.0
# White space and moves inside the file are not why a line is as it is.
_BLAME = ("-c", "core.quotePath=false", "blame", "--porcelain", "--no-textconv", "-w", "-M")
_IGNORED_COMMITS = ".git-blame-ignore-revs"
_ANSWER = re.compile(
    r"([0-9a-f]{40,64}) (\d{1,9}) (?s:.*?)\ncommitter-time (\d{1,11})(?s:.*?)\nfilename (.*)"
)


def line_in(tree: Tree, path: str, number: int) -> Line:
    if (source := tree.file(path)) is None:
        raise InvalidInput(f"{path} is not a text file of this checkout, so it has no line {number}.")
    # It may go to a server, and the middle of a private key cannot be told by itself.
    lines = redact_lines(source.text.removesuffix("\n").split("\n"))
    if not 1 <= number <= len(lines):
        raise InvalidInput(f"{path} has no line {number}: its last is {len(lines)}.")
    around = (*lines[max(0, number - 1 - _NEIGHBOURS) : number - 1], *lines[number : number + _NEIGHBOURS])
    ignored = (
        ["--ignore-revs-file", _IGNORED_COMMITS] if tree.file(_IGNORED_COMMITS) and not tree.pinned else []
    )
    scope = (*ignored, f"-L{number},{number}", *filter(None, [tree.pinned]), "--", path)
    try:
        found = _ANSWER.match(tree.git.run(*_BLAME, *scope, timeout=_BLAME_SECONDS).decode(errors="replace"))
    except GitError:  # Such as a file that git does not track yet.
        found = None
    if not (found and found[1].strip("0")):
        return Line(path, lines[number - 1], around=around)
    return Line(found[4], lines[number - 1], int(found[2]), found[1], around, int(found[3]) * 1000)
