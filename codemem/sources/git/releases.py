"""The release that each commit builds on, from tags that may be stray, out of order or of many packages.

Tags are not dated: one that is put on an ancestor later still counts as its release.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from codemem.parsing.release_tags import Release, release_in

_NONE = Release()
_MAX_ROUNDS = 10

_Parents = Mapping[str, Sequence[str]]
_Tags = Mapping[str, Sequence[Release]]
"""By commit."""


class Releases:
    def __init__(self, graph: _Parents, tags: Iterable[tuple[str, str]], own_names: Collection[str]) -> None:
        """`graph` has no commit before its parents, and `tags` are names with their commits."""
        self._graph, self._own_names = graph, own_names
        self._positions = {sha: position for position, sha in enumerate(graph)}
        self._tags: dict[str, dict[str, list[Release]]] = {}
        for tag, sha in tags:
            release = release_in(tag, own_names)
            # A name before a date marks a deployment or a backup.
            if release and sha in graph and not (release.package and release.is_dated):
                self._tags.setdefault(release.package, {}).setdefault(sha, []).append(release)
        # A project may tag its releases with a name that its repository does not have.
        series = [package for package, tagged in self._tags.items() if len(tagged) > 1]
        self._own = series[0] if len(series) == 1 and "" not in self._tags else ""
        self._lines: dict[str, list[str]] = {}

    def of(self, sha: str, paths: Iterable[str] = ()) -> str:
        """The release of the one tagged package that `paths` are in; else the project's."""
        packages = {self._package_of(path) for path in paths} - {""}
        return (len(packages) == 1 and self._of(packages.pop(), sha)) or self._of(self._own, sha)

    def is_outdated(self, sha: str, stored: str) -> bool:
        """Whether tags have changed the project's release since. A clone without them knows no better."""
        release = release_in(stored, self._own_names)
        return (not release or release.package == self._own) and self.of(sha) not in ("", stored)

    def _package_of(self, path: str) -> str:
        folders = reversed(path.lower().split("/")[:-1])
        return next((folder for folder in folders if folder in self._tags), "")

    def _of(self, package: str, sha: str) -> str:
        if package not in self._lines:
            self._lines[package] = _line(self._graph, self._tags.get(package, {}))
        return self._lines[package][self._positions[sha]]


def _line(graph: _Parents, tags: _Tags) -> list[str]:
    """Each commit's tag. Where a lower release follows a higher one, one of the two is out of order."""
    restarts: set[Release] = set()
    for _ in range(_MAX_ROUNDS):
        latest, before = _highest(graph, tags, restarts)
        lower: dict[Release, list[Release]] = defaultdict(list)
        for release, earlier in before.items():
            if release.number < earlier.number and release.is_final and release not in restarts:
                lower[earlier].append(release)
        strays = {high for high in lower if _is_stray(high, before[high], lower[high][0])}
        begun = {low[0] for high, low in lower.items() if high not in strays and len(low) > 1}
        if not (strays or begun):
            break
        restarts |= begun
        tags = {sha: [each for each in own if each not in strays] for sha, own in tags.items()}
    return [release.tag for release in latest]


def _is_stray(high: Release, earlier: Release, later: Release) -> bool:
    """A pre-release that was given up, or a leap after which the old numbers go on."""
    is_leap = earlier != _NONE and earlier < later and high.number[0] > earlier.number[0] + 1
    return is_leap or not high.is_final


def _highest(
    graph: _Parents, tags: _Tags, restarts: Collection[Release]
) -> tuple[list[Release], dict[Release, Release]]:
    """The highest release at each commit, and the highest before each release.

    So a maintenance release that is merged does not set the clock back. Only `restarts` do.
    """
    latest: dict[str, tuple[int, Release]] = {}
    before: dict[Release, Release] = {}
    for sha, parents in graph.items():
        era, release = max([latest[each] for each in parents if each in latest], default=(0, _NONE))
        if own := max(tags.get(sha, ()), default=None):
            before[own] = release
            era, release = (era + 1, own) if own in restarts else (era, max(own, release))
        latest[sha] = era, release
    return [release for _, release in latest.values()], before
