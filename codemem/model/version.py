"""Which code a piece of work was done on. It is stored by field name."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Version:
    repo: str = ""
    commit: str = ""
    branch: str = ""
    release: str = ""

    def filled_from(self, other: "Version") -> "Version":
        return Version(
            self.repo or other.repo,
            self.commit or other.commit,
            self.branch or other.branch,
            self.release or other.release,
        )
