"""The repository that a user stands in."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from codemem.checkout.discovery import find_root
from codemem.checkout.existing import existing
from codemem.checkout.identity import local_origin, remote_identity, root_commit
from codemem.errors import InvalidInput
from codemem.model.version import Version
from codemem.plumbing.git import Git, GitError

if TYPE_CHECKING:
    from codemem.checkout.tree import Tree
    from codemem.model.episodes import Anchor, Episode, Lead, Line, Standing
    from codemem.sources.exclusions import Exclusions

_SETTINGS = r"^(codemem\.|remote\.(origin|upstream)\.url$|user\.(name|email)$)"
_RELEASE_TAGS = "*[0-9][._][0-9]*", "v[0-9]*"
_MAX_TAGS_PASSED = 6
_MAX_ORIGINS = 8
_FALSE = ("false", "no", "off", "0", "")


@dataclass(frozen=True)
class Checkout:
    """Identity, version and settings are read once. `standings` looks at the code anew on each call."""

    root: Path
    _is_bare: bool = False
    _pinned: str = ""

    @classmethod
    def at(cls, path: str | os.PathLike[str]) -> Checkout | None:
        """As `open`, but None for one that git refuses too. For folders that the user did not name."""
        try:
            return cls.open(path)
        except GitError:
            return None

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> Checkout | None:
        """The repository around a folder or file; None if there is none, or no git to read it.

        Raises GitError, in git's own words, if git refuses it, as when another user owns it.
        """
        found = find_root(path)
        return cls(*found) if found else None

    def as_of(self, revision: str) -> Checkout:
        """The same repository with only that commit's tree and history, and no work tree."""
        commit = self._git.answer("rev-parse", "--verify", "-q", "--end-of-options", f"{revision}^{{commit}}")
        if not commit.isalnum():
            raise InvalidInput(f"{revision!r} is not a commit in {self.root}.")
        return replace(self, _pinned=commit)

    @cached_property
    def user_id(self) -> str:
        if name := next(filter(None, (each._name or each._remote for each in self._origins)), ""):
            return name
        for origin in reversed(self._origins[1:]):
            try:
                return root_commit(origin._git)
            except InvalidInput:
                continue
        return root_commit(self._git)

    @cached_property
    def version(self) -> Version:
        if self._pinned:
            commit, ref = self._pinned, ""
        else:
            head = self._git.answer("rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--").split("\n")
            commit, ref = head[:2] if head[0] else ("", self._git.answer("symbolic-ref", "-q", "HEAD"))
        return Version(
            self.repo_name, commit, ref.partition("refs/heads/")[2], commit and self._release(commit)
        )

    def _release(self, commit: str) -> str:
        """The nearest tag that is a release of the whole project; failing that, of a package."""
        from codemem.parsing.release_tags import release_in

        names = self.repo_name.rpartition("/")[2], self.root.name
        options = [f"--match={pattern}" for pattern in _RELEASE_TAGS]
        of_a_package = ""
        for _ in range(_MAX_TAGS_PASSED):
            if not (tag := self._git.answer("describe", "--tags", "--abbrev=0", *options, commit)):
                break
            release = release_in(tag, names)
            if release and not release.package:
                return tag
            if release and not release.is_dated:
                of_a_package = of_a_package or tag
            options.append(f"--exclude=*{release.package}[-_/@v0-9]*" if release else f"--exclude={tag}")
        return of_a_package

    @property
    def author(self) -> str:
        """Who commits here, as git would name them."""
        name, address = (self._settings.get(f"user.{key}", [""])[-1].strip() for key in ("name", "email"))
        return f"{name} <{address}>" if name and address else name or address

    @property
    def upstream_id(self) -> str:
        """The name of the repository that this one is a fork of, going by its remote `upstream`."""
        return remote_identity(self._settings.get("remote.upstream.url", [""])[0])

    def time_of_tag(self, name: str) -> int | None:
        """When the tagged commit was made, in Unix milliseconds."""
        commit = f"refs/tags/{name}^{{commit}}"
        row = self._git.answer("rev-list", "-1", "--timestamp", "--end-of-options", commit, "--")
        return int(row.split()[0]) * 1000 if row and ".." not in name else None

    def commits_between(self, since_tag: str, until_tag: str) -> list[str]:
        """Those that the first tag lacks and the second has. Either may be empty."""
        ends = [f"refs/tags/{until_tag}"] if until_tag else ["--branches", "HEAD"]
        return self._git.lines("rev-list", *ends, *[f"^refs/tags/{since_tag}"] * bool(since_tag), "--")

    def worktrees(self) -> list[Path]:
        """The folders in which this repository is checked out, this one first."""
        entries = (
            entry.split("\n") for entry in self._git.answer("worktree", "list", "--porcelain").split("\n\n")
        )
        listed = [
            Path(rows[0].removeprefix("worktree ")) for rows in entries if rows[0] and "bare" not in rows
        ]
        return list(dict.fromkeys(listed if self._is_bare else [self.root, *listed]))

    def has_branch(self, name: str) -> bool:
        refs = f"refs/heads/{name}", f"refs/remotes/origin/{name}"
        return bool(name) and any(self._git.answer("show-ref", "--verify", ref) for ref in refs)

    def config(self, name: str) -> list[str]:
        """The values of `git config codemem.NAME`; the last is the one that git would use."""
        return list(self._settings.get(f"codemem.{name.lower()}", ()))

    @property
    def is_enabled(self) -> bool:
        """False after `git config codemem.enabled false`."""
        return self.is_on("enabled")

    def is_on(self, switch: str) -> bool:
        """True unless `git config codemem.SWITCH` is false."""
        return all(value.strip().lower() not in _FALSE for value in self.config(switch)[-1:])

    def relative(self, path: str | os.PathLike[str]) -> str:
        """A path that the user typed, from the root. One that only makes sense from there is unchanged."""
        typed = Path(path)
        # A link keeps its own name, unless only its target is in the repository.
        places = Path(os.path.realpath(typed.parent), typed.name), Path(os.path.realpath(typed))
        inside = [
            place for place in map(Path, map(os.path.normpath, places)) if place.is_relative_to(self.root)
        ]
        is_explicit = typed.is_absolute() or os.fspath(path).partition("/")[0] in (".", "..")
        if inside and (is_explicit or _known_depth(Path(), typed) >= _known_depth(self.root, typed)):
            return inside[0].relative_to(self.root).as_posix()
        return typed.as_posix()

    def freshness(self, episodes: Sequence[Episode]) -> list[Standing]:
        """How each episode stands to the code. Where git fails, the standing is unknown."""
        # A hook that only needs the identity does not pay for the parsers.
        from codemem.checkout.freshness import standings
        from codemem.model.episodes import Standing

        try:
            return standings(self._tree(), episodes, self.repo_name)
        except GitError:
            return [Standing() for _ in episodes]

    def leads(self, names: Sequence[Anchor]) -> list[Lead]:
        """Where today's code defines these names, and what it calls there. Empty where git fails."""
        if not names:
            return []
        from codemem.checkout.leads import leads_from

        try:
            return leads_from(self._tree(), names, self.is_excluded)
        except GitError:
            return []

    def living(self, paths: Collection[str]) -> set[str]:
        """Those of the files and folders that exist today, and are not excluded."""
        allowed = {path for path in paths if not self.is_excluded(path)}
        try:
            return existing(self._git, self._commit_for_files, allowed)
        except GitError:
            return allowed

    def importers(self, place: Anchor) -> list[str]:
        """Today's files that import a file; with a symbol, those of them that name it."""
        from codemem.checkout.importers import importers_of

        try:
            return [path for path in importers_of(self._tree(), place) if not self.is_excluded(path)]
        except GitError:
            return []

    def tests_named_after(self, path: str) -> list[str]:
        from codemem.checkout.importers import tests_named_after

        try:
            return [each for each in tests_named_after(self._tree(), path) if not self.is_excluded(each)]
        except GitError:
            return []

    def naming(self, symbol: str, paths: Sequence[str]) -> list[str]:
        """Those of today's files in which the symbol's name stands."""
        from codemem.checkout.importers import files_naming

        try:
            return files_naming(self._tree(), symbol, paths)
        except GitError:
            return []

    def line(self, path: str, number: int) -> Line:
        """Raises InvalidInput if there is no such line, or the file is excluded."""
        from codemem.checkout.blame import line_in

        if self.is_excluded(path):
            raise InvalidInput(f"{path} is kept out of memory by `git config codemem.exclude`.")
        return line_in(self._tree(), path, number)

    def is_excluded(self, path: str) -> bool:
        return bool(self.exclusions and self.exclusions.covers(path))

    @cached_property
    def exclusions(self) -> Exclusions | None:
        if not (patterns := self.config("exclude")):
            return None
        from codemem.sources.exclusions import Exclusions

        return Exclusions(patterns)

    def _tree(self) -> Tree:
        from codemem.checkout.tree import Tree

        return Tree(self._git, self._commit_for_files)

    @property
    def _commit_for_files(self) -> str:
        """Empty where there is a work tree."""
        return self._pinned or ("HEAD" if self._is_bare else "")

    @property
    def _git(self) -> Git:
        return Git(self.root)

    @cached_property
    def _settings(self) -> dict[str, list[str]]:
        settings: dict[str, list[str]] = {}
        for entry in filter(None, self._git.text("config", "-z", "--get-regexp", _SETTINGS).split("\0")):
            key, has_value, value = entry.partition("\n")
            settings.setdefault(key.lower(), []).append(value if has_value else "true")
        return settings

    @property
    def _name(self) -> str:
        return "".join(self.config("name")[-1:]).strip()

    @property
    def _url(self) -> str:
        return self._settings.get("remote.origin.url", [""])[0]

    @property
    def _remote(self) -> str:
        return remote_identity(self._url)

    @property
    def repo_name(self) -> str:
        return self._origins[-1]._remote.partition("/")[2]

    @cached_property
    def _origins(self) -> list[Checkout]:
        """This repository, the local one that it was cloned from, and so on."""
        chain = [self]
        while len(chain) < _MAX_ORIGINS and (last := chain[-1])._url and not last._remote:
            folder = Path(os.path.realpath(local_origin(last._url, last.root)))
            origin = Checkout.at(folder)
            if not origin or folder not in (origin.root, origin.root / ".git") or origin in chain:
                break
            chain.append(origin)
        return chain


def _known_depth(folder: Path, path: Path) -> int:
    """How many leading parts of a path exist below a folder. A deleted file's folders often still do."""
    return sum(os.path.lexists(folder / part) for part in (path, *path.parents))
