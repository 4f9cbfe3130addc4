"""Where files went, by git's rename detection."""

from collections.abc import Collection, Iterator

from codemem.checkout.tree import Tree

_MAX_RENAMES = 6
_DETECTION = ("-z", "-M", "--name-status", "--diff-filter=R")
_LOG = ("log", "-z", "--format=%x01%H", "--name-only", "--no-renames", "--diff-filter=D")
_DESPITE_SETTINGS = ("--no-follow", "--no-show-signature", "--no-color")


def renamed(tree: Tree, paths: Collection[str]) -> dict[str, str]:
    """Today's path for each of these missing files that has one.

    Each is followed from the commit that removed it, where its two sides are still alike.
    """
    places = {path: path for path in paths}
    steps = _staged(tree) if paths and not tree.pinned else {}
    asked: set[str] = set()
    for _ in range(_MAX_RENAMES):
        lost = {path: place for path, place in places.items() if tree.lacks(place)}
        if unasked := sorted(set(lost.values()) - asked - set(steps)):
            steps |= _committed(tree, unasked)
            asked.update(unasked)
        places |= {path: steps[place] for path, place in lost.items() if place in steps}
    return {path: place for path, place in places.items() if not tree.lacks(place)}


def _staged(tree: Tree) -> dict[str, str]:
    return dict(_pairs(tree.git.answer("diff-index", "--cached", *_DETECTION, "HEAD", "--")))


def _committed(tree: Tree, paths: list[str]) -> dict[str, str]:
    literal = (f":(literal){path}" for path in paths)
    log = tree.git.text(*_LOG, *_DESPITE_SETTINGS, "--ignore-missing", tree.head, "--", *literal)
    removals: dict[str, str] = {}
    for entry in log.split("\x01")[1:]:
        commit, *removed = entry.split("\0")
        for path in set(paths).intersection(name.lstrip("\n") for name in removed):
            removals.setdefault(path, commit)
    if not removals:
        return {}
    commits = sorted(set(removals.values()))
    pairs = _pairs(tree.git.text("diff-tree", "--stdin", "-r", "--no-commit-id", *_DETECTION, lines=commits))
    return {old: new for old, new in pairs if old in removals}


def _pairs(output: str) -> Iterator[tuple[str, str]]:
    fields = output.split("\0")
    return zip(fields[1::3], fields[2::3], strict=False)
