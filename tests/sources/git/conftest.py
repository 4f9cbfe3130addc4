import os
import subprocess

import pytest

from codemem.model.records import History, KnownCommit, Skipped
from codemem.sources.git import read_repository


class Repository:
    """A real repository, whose clock moves a minute with each command."""

    def __init__(self, path):
        self.path, self.clock = path, 1_700_000_000

    def git(self, *arguments):
        self.clock += 60
        who = {"NAME": "Test", "EMAIL": "test@example.com", "DATE": f"{self.clock} +0000"}
        env = {f"GIT_{part}_{key}": value for part in ("AUTHOR", "COMMITTER") for key, value in who.items()}
        done = subprocess.run(
            ["git", *arguments], cwd=self.path, env=os.environ | env, check=True, capture_output=True
        )
        return done.stdout.decode(errors="replace").strip()

    def commit(self, message, files=None):
        """A file whose content is None is deleted."""
        for name, content in (files or {}).items():
            file = self.path / name
            file.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                file.unlink()
            else:
                file.write_bytes(content.encode() if isinstance(content, str) else content)
        self.git("add", "-A")
        self.git("commit", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def revert(self, sha, *options):
        self.git("revert", "--no-edit", *options, sha)
        return self.git("rev-parse", "HEAD")

    def clone(self, *options):
        target = self.path.with_name("clone")
        self.git("clone", *options, self.path.as_uri(), str(target))
        return Repository(target)

    def read(self, **options):
        return list(read_repository(self.path, "acme/shop", **options))

    def records(self, **options):
        return {item.id: item.records for item in self.read(**options) if isinstance(item, History)}

    def known(self):
        """What a store has after an ingest of the repository as it is now."""
        return {
            sha: KnownCommit(1 + len(reverts), commit.version.release, commit.undoes)
            for sha, (commit, *reverts) in self.records().items()
        }

    def skips(self, **options):
        return {item.name: item.reason for item in self.read(**options) if isinstance(item, Skipped)}

    def changes(self, sha):
        return {change.path: change for change in self.records()[sha][0].changes}


@pytest.fixture
def repo(tmp_path):
    made = Repository(tmp_path / "shop")
    made.path.mkdir()
    made.git("init", "-b", "main")
    return made
