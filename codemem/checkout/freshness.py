"""How a handful of episodes stand to today's code, with git's work done in batches.

White space does not count, so neither does a change of indentation alone. Without the fix's commit, only
its own lines are compared, and an edit elsewhere in the symbol goes unnoticed. A symbol that both moved and
was rewritten is `gone`. In a sparse checkout, a file that is left out counts as missing.
"""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from codemem.checkout.moves import Lost, new_places
from codemem.checkout.places import Place
from codemem.checkout.qualified import qualified
from codemem.checkout.renames import renamed
from codemem.checkout.tree import TODAY, Tree
from codemem.model.episodes import Anchor, Episode, Freshness, Standing

_COMMIT = re.compile(r"[0-9a-f]{7,64}")
_MAX_MOVES = 3
_Finding = tuple[Freshness, Anchor | None]


def standings(tree: Tree, episodes: Sequence[Episode], repo: str) -> list[Standing]:
    """`repo` is the checkout's own `owner/name`, or empty."""
    commits = _commits(tree, episodes)
    # The walk through history runs in git while this thread parses.
    with ThreadPoolExecutor(1) as pool:
        walk = pool.submit(_unmerged, tree, sorted(set(commits.values())))
        if tree.pinned:
            commits = {name: commit for name, commit in commits.items() if commit not in walk.result()}
        cases = [(episode, commits.get(episode.version.commit, "")) for episode in episodes]
        places = [
            [Place(tree, episode, anchor, commit) for anchor in episode.locations]
            if commit or not _is_foreign(episode.version.repo, repo)
            else []
            for episode, commit in cases
        ]
        flat = [place for own in places for place in own]
        tree.load((commit, place.anchor.path) for place in flat for commit in (TODAY, place.commit))
        lacked = {place.anchor.path for place in flat if tree.lacks(place.anchor.path)}
        renames = renamed(tree, lacked)
        findings, lost = _findings(tree, places, renames), lacked - renames.keys()
        unmerged = walk.result()

    results = []
    for (episode, commit), own, found in zip(cases, places, findings, strict=True):
        freshness = _combined([state for state, _ in found])
        # A fork shares its name with strangers, whose files were never here.
        if freshness == "gone" and not commit and episode.version.repo.lower() not in ("", repo.lower()):
            freshness = "unknown"
        merged = (commit not in unmerged or _has_landed(own)) if commit else None
        moves = tuple(dict.fromkeys(to for _, to in found if to))
        is_missing = freshness == "changed" and all(place.is_as_before for place in own)
        deleted = tuple(dict.fromkeys(place.anchor.path for place in own if place.anchor.path in lost))
        results.append(Standing(freshness, moves, merged, is_missing, qualified(own), deleted))
    return results


def _commits(tree: Tree, episodes: Sequence[Episode]) -> dict[str, str]:
    """The full id of each stored commit that the repository has."""
    names = {f"{each.version.commit}^{{commit}}": each.version.commit for each in episodes}
    found = tree.git.objects(name for name, stored in names.items() if _COMMIT.fullmatch(stored))
    return {names[name]: commit.id for name, commit in found.items()}


def _unmerged(tree: Tree, commits: list[str]) -> set[str]:
    if not commits:
        return set()
    return set(
        tree.git.text("rev-list", "--ignore-missing", "--stdin", lines=[*commits, f"^{tree.head}"]).split()
    )


def _is_foreign(theirs: str, ours: str) -> bool:
    """Only the name counts, since a fork has another owner."""
    return bool(theirs and ours) and theirs.lower().rpartition("/")[2] != ours.lower().rpartition("/")[2]


def _findings(tree: Tree, places: list[list[Place]], renames: dict[str, str]) -> list[list[_Finding]]:
    judged = [_judge_enough(own, renames) for own in places]
    moves = new_places(tree, (each for own in judged for each in own if isinstance(each, Lost)))

    def settled(each: _Finding | Lost) -> _Finding:
        if not isinstance(each, Lost):
            return each
        return ("moved", moves[each]) if each in moves else ("gone", None)

    return [list(map(settled, own)) for own in judged]


def _judge_enough(places: Sequence[Place], renames: dict[str, str]) -> list[_Finding | Lost]:
    """Once the episode is neither current nor gone, only a few moves are still worth a parse."""
    judged: list[_Finding | Lost] = []
    for place in places:
        states = [each[0] for each in judged if not isinstance(each, Lost)]
        if states.count("moved") >= _MAX_MOVES:
            break
        if {"changed", "moved"}.isdisjoint(states) or not place.seems_in_place:
            judged.append(_judge(place, renames))
    return judged


def _judge(place: Place, renames: dict[str, str]) -> _Finding | Lost:
    old, symbol = place.anchor.path, place.anchor.symbol
    path = old if place.is_deletion else renames.get(old, old)
    state = place.judge(path)
    if state == "gone":
        return place.lost(path) if symbol else (state, None)
    if path == old:
        return state, None
    today = place.tree.file(path)
    return "moved", Anchor(path, symbol if today and today.find(symbol) else "")


def _combined(states: Sequence[Freshness]) -> Freshness:
    known = set(states) - {"unknown"}
    if "moved" in known:
        return "moved"
    if known == {"gone"} and "unknown" in states:
        return "unknown"
    return "changed" if len(known) > 1 else known.pop() if known else "unknown"


def _has_landed(places: Sequence[Place]) -> bool:
    """A squash or a cherry-pick brings the lines without the commit."""
    return bool(places) and all(place.is_applied for place in places)
