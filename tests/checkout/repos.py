"""Real repositories for the checkout tests."""

import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

from codemem.checkout import Checkout
from codemem.model.episodes import Episode, Version
from codemem.parsing.diffs import parse_diffs
from codemem.parsing.symbols import with_symbols


@dataclass
class Repo:
    path: Path

    @classmethod
    def init(cls, path, *options):
        path.mkdir(parents=True)
        repo = cls(path)
        repo.git("init", "-b", "main", "--template=", *options)
        return repo

    @property
    def checkout(self):
        return Checkout.at(self.path)

    def git(self, *arguments):
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org", *map(str, arguments)]
        return subprocess.run(
            command, cwd=self.path, check=True, capture_output=True, text=True
        ).stdout.strip()

    def write(self, files):
        """A text of None deletes the file."""
        for name, text in files.items():
            place = self.path / name
            place.parent.mkdir(parents=True, exist_ok=True)
            place.unlink() if text is None else place.write_bytes(text.encode())

    def commit(self, files):
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "--allow-empty", "-m", f"Change {', '.join(files)}")
        return self.git("rev-parse", "HEAD")

    def fix(self, files):
        """Commit the files, and give that commit's episode."""
        commit = self.commit(files)
        changes = parse_diffs(self.git("show", "--format=") + "\n")
        fix = tuple(with_symbols(each, (files[each.path] or "").split("\n"), True) for each in changes)
        locations = tuple(anchor for change in fix for anchor in change.anchors)
        return Episode(0, 1, "Fix it", fix, locations, version=Version(commit=commit), is_commit=True)

    def standing(self, episode):
        return self.checkout.freshness([episode])[0]


def as_session(episode):
    """The same fix, known only by its lines."""
    return replace(episode, version=Version(), is_commit=False)
