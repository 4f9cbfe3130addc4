"""Which commits there are, in which order, and the branch and release that each belongs to."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from codemem.model.episodes import Version
from codemem.parsing.versions import release_number
from codemem.plumbing.git import Git

_MAIN_BRANCHES = ("main", "master", "trunk", "develop")
_RELEASE_TAG = re.compile(
    r"(?P<prefix>.{0,80}?)[-_/@]?(?P<number>v?\d{1,9}(?:[._]\d{1,9}){1,3}|(?<![a-z])v\d{1,9})"
    r"(?P<suffix>[-+._]?[a-z][\w.+-]{0,40}|-\d{1,9})?",
    re.IGNORECASE,
)
_PRERELEASE = re.compile(r"[-._]?(?:a|b|c|m|rc|cr|alpha|beta|dev|pre|preview|next|canary)(?![a-z])", re.I)
_OWN_PREFIXES = ("", "r", "rel", "release", "releases", "version")

Parents = dict[str, tuple[str, ...]]
"""Oldest first, and no commit before its parents."""


@dataclass(frozen=True, slots=True, order=True)
class _Release:
    is_own: bool = False
    """False for the tag of one package among several, such as `parser-2.1.0`."""
    number: tuple[int, ...] = ()
    is_final: bool = False
    stage: tuple[str, tuple[int, ...]] = ("", ())
    tag: str = ""


class Graph:
    def __init__(self, git: Git, repo: str, revisions: Sequence[str] = ()) -> None:
        """The commits of `revisions`, by default of HEAD and all local branches."""
        self._git, self._repo = git, repo
        head = git.lines("rev-parse", "--quiet", "--verify", "HEAD")
        self.parents = _parents(git, "--branches", *head)
        whole = self.parents
        if revisions:
            self.parents = _parents(git, "--end-of-options", *revisions)
            inner = {parent for parents in self.parents.values() for parent in parents}
            tips = (sha for sha in self.parents if sha not in inner)
            whole = _parents(git, "--branches", *head, *tips)
        self._branches = _branches(git, whole)
        self._releases = _releases(git, whole, repo)

    def version(self, sha: str) -> Version:
        return Version(self._repo, sha, self._branches.get(sha, ""), self._releases[sha].tag)

    def brought_by(self, sha: str) -> list[str]:
        """The commits that a merge brought in, oldest first; of any other commit, itself."""
        first, *merged = self.parents[sha] or ("",)
        return list(_parents(self._git, *merged, f"^{first}")) if merged else [sha]


def _parents(git: Git, *revisions: str) -> Parents:
    rows = map(str.split, git.lines("rev-list", "--date-order", "--reverse", "--parents", *revisions, "--"))
    return {sha: tuple(parents) for sha, *parents in rows}


def _refs(git: Git, folder: str) -> Iterator[tuple[str, str]]:
    """Each name, with the commit that it leads to."""
    for line in git.lines("for-each-ref", "--format=%(refname:strip=2) %(objectname) %(*objectname)", folder):
        name, *objects = line.rstrip(" ").split(" ")
        yield name, objects[-1]


def _branches(git: Git, graph: Parents) -> dict[str, str]:
    current = [ref.removeprefix("refs/heads/") for ref in git.lines("symbolic-ref", "--quiet", "HEAD")]
    tips = dict(_refs(git, "refs/heads"))
    branches: dict[str, str] = {}
    for name in [*current, *_MAIN_BRANCHES, *tips]:
        waiting = [tips[name]] if name in tips else []
        while waiting:
            if (sha := waiting.pop()) not in branches:
                branches[sha] = name
                waiting += graph.get(sha, ())
    return branches


def _releases(git: Git, graph: Parents, repo: str) -> dict[str, _Release]:
    """The highest number wins, so that a merged maintenance release does not set the clock back."""
    none = _Release()
    releases: dict[str, _Release] = {}
    for tag, sha in _refs(git, "refs/tags"):
        releases[sha] = max(releases.get(sha, none), _release(tag, repo))
    for sha, parents in graph.items():
        releases[sha] = max(releases.get(commit, none) for commit in (sha, *parents))
    return releases


def _release(tag: str, repo: str) -> _Release:
    if not (found := _RELEASE_TAG.fullmatch(tag)):
        return _Release()
    is_own = found["prefix"].lower() in (*_OWN_PREFIXES, repo.rpartition("/")[2].lower())
    suffix = found["suffix"] or ""
    stage = (suffix.strip("-+._0123456789").lower(), release_number(suffix))
    return _Release(is_own, release_number(found["number"]), not _PRERELEASE.match(suffix), stage, tag)
