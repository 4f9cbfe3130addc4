"""A fixture's git repository, built from its plain files with the same commit ids every time."""

import os
import re
import shutil
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Self

from codemem.errors import InvalidInput
from codemem.model.episodes import Version
from codemem.plumbing.git import Git, GitRefused
from codemem.replay.tasks.fixtures import read_text

_HEADERS = ("Date", "Branch", "Parent", "Tag")
_DIFF = re.compile(r"^(?=diff --git )", re.MULTILINE)
# Nothing of the user's settings may change a commit's id, or run a hook.
_VARIABLES = {
    "GIT_ALLOW_PROTOCOL": "file",
    "GIT_CONFIG_COUNT": "0",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_PARAMETERS": "",
    "XDG_CONFIG_HOME": os.devnull,
} | {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "Fixture"), ("EMAIL", "fixture@example.invalid"))
}
_BUILD_PRODUCTS = ("__pycache__", "node_modules", "target", ".pytest_cache")


def git(folder: Path, *arguments: str, text: str = "", day: date | None = None) -> str:
    """A command in one of replay's own repositories. Its input and output keep every byte."""
    dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{day}T09:00:00Z") if day else {}
    data = text.encode(errors="surrogateescape")
    result = Git(folder, variables=_VARIABLES | dates).call(*arguments, data=data)
    if result.status:
        raise GitRefused(" ".join(result.complaint.split()))
    return result.output.decode(errors="surrogateescape")


@dataclass(frozen=True, slots=True)
class Repository:
    path: Path
    versions: dict[str, Version]
    """By the name of the patch that made the commit."""

    @classmethod
    def build(cls, fixture: Path, name: str, path: Path) -> Self:
        if not shutil.which("git"):
            raise InvalidInput("replay needs git, which is not on the PATH")
        if not (fixture / "tree").is_dir():
            raise InvalidInput(f"{fixture}: tree/ is missing")
        # Without their modes, which a copy or an archive may have changed.
        ignore = shutil.ignore_patterns(*_BUILD_PRODUCTS)
        shutil.copytree(fixture / "tree", path, ignore=ignore, copy_function=shutil.copyfile)
        git(path, "init", "-q", "--template=", "-b", "main")
        built = cls(path, {})
        for patch in sorted(fixture.glob("history/*.patch")):
            text = read_text(patch)
            try:
                built._commit(patch.stem, text, name)
            except ValueError as error:
                raise InvalidInput(f"{patch}: {error}") from None
        return built

    def check_out(self, base: str, target: Path) -> None:
        """A new repository that has the commit, its ancestors and their tags, and nothing later."""
        version = self.versions[base]
        target.mkdir(parents=True)
        git(target, "init", "-q", "--template=", "-b", version.branch)
        tags = git(self.path, "for-each-ref", "--merged", version.commit, "--format=%(refname)", "refs/tags")
        refs = [
            f"refs/steps/{version.commit}:refs/heads/{version.branch}",
            *(f"{t}:{t}" for t in tags.split()),
        ]
        git(
            target,
            "fetch",
            "-q",
            "--no-tags",
            "--update-head-ok",
            "--no-write-fetch-head",
            str(self.path),
            *refs,
        )
        git(target, "reset", "-q", "--hard")
        shutil.rmtree(
            target / ".git/logs", ignore_errors=True
        )  # They name the repository that has the future.
        (target / ".git/info").mkdir(exist_ok=True)
        (target / ".git/info/exclude").write_bytes("".join(f"{name}/\n" for name in _BUILD_PRODUCTS).encode())

    def _commit(self, step: str, text: str, repo: str) -> None:
        headers, message, diff = _parts(text)
        branch = headers.get("Branch", "main")
        tips = {version.branch: version for version in self.versions.values()}
        parent = tips.get(branch) or self.versions.get(headers.get("Parent", ""))
        if parent:
            git(self.path, "checkout", "-q", "-B", branch, parent.commit)
        elif self.versions or branch != "main":
            raise ValueError(f"the new branch {branch} needs a Parent that names an earlier patch")
        if diff:
            git(self.path, "apply", "--whitespace=nowarn", text=diff)
        git(self.path, "add", "-A")
        git(
            self.path,
            "commit",
            "-q",
            "-F",
            "-",
            text=message,
            day=date.fromisoformat(headers.get("Date", "")),
        )
        commit = git(self.path, "rev-parse", "HEAD").strip()
        git(self.path, "update-ref", f"refs/steps/{commit}", commit)
        if tag := headers.get("Tag", ""):
            git(self.path, "tag", "--", tag)
        self.versions[step] = Version(repo, commit, branch, tag or (parent.release if parent else ""))


def changes_in(checkout: Path, base: str) -> str:
    """All that differs from the commit `base`, whether it was committed or not."""
    git(checkout, "add", "-A")
    return git(checkout, "diff", "--cached", "--binary", "--no-ext-diff", "--no-textconv", base)


def _parts(text: str) -> tuple[dict[str, str], str, str]:
    head, _, rest = text.partition("\n\n")
    message, *diff = _DIFF.split(rest, maxsplit=1)
    headers = {name: value.strip() for name, _, value in (line.partition(":") for line in head.split("\n"))}
    if "Date" not in headers or not headers.keys() <= set(_HEADERS):
        raise ValueError(f"it must begin with a Date line, and may have {', '.join(_HEADERS[1:])}")
    return headers, message, "".join(diff)
