"""The state of the tests, by which a failure is known to come from a test that has since been rewritten."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from codemem.distill.outcome.code_state import same_file
from codemem.model.episodes import Failure, FileChange
from codemem.model.fingerprints import hash_of
from codemem.parsing.paths import role

_TEST_FUNCTION = re.compile(r"\b([Tt]est\w{1,200}+)\(")
_OPENS_A_TEST = re.compile(
    r"(?:async )?def test|func Test(?!Main)|(?:it|test)[( ]['\"`]|#\[(?:\w{1,20}::)?test\]|@Test\b|\[Fact\]"
)


@dataclass(frozen=True, slots=True)
class EditedTests:
    files: frozenset[tuple[str, int]] = frozenset()
    """Each changed test file, with a hash of its changed lines."""
    added: frozenset[str] = frozenset()
    removed: frozenset[str] = frozenset()
    """The names of the test functions that came and went."""
    blocks: frozenset[tuple[int, bool]] = frozenset()
    """A hash of each stretch of changed lines, and whether it is only a new test."""

    @classmethod
    def of(cls, changes: tuple[FileChange, ...]) -> "EditedTests":
        tests = [change for change in changes if role(change.path) == "test"]
        hunks = [hunk for change in tests for hunk in change.hunks]
        added = _names(line for hunk in hunks for line in hunk.added)
        removed = _names(line for hunk in hunks for line in hunk.removed)
        files = frozenset((change.path, _digest(change)) for change in tests)
        blocks = frozenset(block for change in tests for block in _blocks(change))
        return cls(files, added - removed, removed - added, blocks)

    def only_grew_since(self, earlier: "EditedTests") -> bool:
        """Whether new tests were added, and the others left as they were."""
        return earlier.blocks < self.blocks and all(is_new for _, is_new in self.blocks - earlier.blocks)

    def dropped(self, name: str, earlier: "EditedTests") -> bool:
        """Whether a test was renamed or deleted since."""
        return name in self.removed or (name in earlier.added and name not in self.added)

    def changed_since(self, earlier: "EditedTests") -> set[str]:
        """A file may get a shorter path once the repository's root is known."""
        return {
            path
            for one, other in ((self, earlier), (earlier, self))
            for path, digest in one.files - other.files
            if not any(digest == known and same_file(path, name) for name, known in other.files)
        }

    def outdate(self, failure: Failure, earlier: "EditedTests") -> bool:
        """Whether the failing test was edited since; any test counts if the log named no test's file."""
        changed = self.changed_since(earlier) if self.files != earlier.files else ()
        places = _test_files(failure) if changed else []
        return any(not places or any(same_file(place, path) for place in places) for path in changed)

    def hold(self, failure: Failure) -> bool:
        """Whether the failing test is in a file that the agent wrote or edited."""
        return self.outdate(failure, EditedTests())


def _test_files(failure: Failure) -> list[str]:
    named = failure.test.partition("::")[0].partition(" > ")[0]
    places = [named, *(frame.path for frame in failure.frames)]
    return [place for place in places if " " not in place and role(place) == "test"]


def _names(lines: Iterable[str]) -> frozenset[str]:
    return frozenset(_TEST_FUNCTION.findall("\n".join(lines)))


def _blocks(change: FileChange) -> list[tuple[int, bool]]:
    blocks = []
    for hunk in change.hunks:
        above = ""
        for is_changed, group in groupby(hunk.lines, key=lambda line: line.startswith(("+", "-"))):
            lines = tuple(group)
            if is_changed:
                blocks.append((hash_of(*lines), _is_new_test(lines, above)))
            above = lines[-1][1:].strip()
    return blocks or [(hash_of(change.status), False)]


def _is_new_test(lines: tuple[str, ...], above: str) -> bool:
    """A diff may take the next test's attribute for the new one's, and so end with it."""
    code = [text for line in lines if (text := line[1:].strip())]
    if not code or any(line.startswith("-") for line in lines):
        return False
    return bool(_OPENS_A_TEST.match(code[0]) or (code[-1] == above and _OPENS_A_TEST.match(above)))


def _digest(change: FileChange) -> int:
    """Sorted, since a diff printed later may cut the same edit into other hunks."""
    lines = (line for hunk in change.hunks for line in hunk.lines if line.startswith(("+", "-")))
    return hash_of(*sorted(lines))
