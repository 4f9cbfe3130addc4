"""The state of the source code, told by what was changed in it rather than by how the diff was cut."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from keyword import iskeyword

from codemem.model.episodes import Anchor, FileChange
from codemem.parsing.paths import role

_COMMENT = re.compile(
    r"#(?!\[|!|include|define|if|else|endif|pragma|undef)|//|/\*|\*(?: |/|$)|r?\"\"\"|'''|>>> |:\w+"
)
_SENTENCE = re.compile(r"[-\w`(][^=;{\"]*")
_PLAIN_WORDS_IN_PROSE = 4
_DEBUGGING = re.compile(
    r"print\(|console\.log|fmt\.Print|e?println!|dbg!|import (?:sys|pdb|traceback)\b|traceback\.print|.*DEBUG"
)
_NO_IDEA = re.compile(r"""\W*|(?:import|package|use|using|from \S+ import) .*|"[\w./-]+"|else:|\} else \{""")


@dataclass(frozen=True, slots=True)
class CodeState:
    changes: tuple[FileChange, ...] = ()
    """The changed source files; where there are none, the changed configuration."""
    lines: frozenset[tuple[str, str, int]] = frozenset()
    """File name, line of code, and how many more or fewer of it there are. Empty for untouched code."""
    added_to_tests: str = ""

    @classmethod
    def of(cls, changes: tuple[FileChange, ...]) -> "CodeState":
        roles = [(change, role(change.path)) for change in changes]
        source = tuple(change for change, kind in roles if kind == "source")
        source = source or tuple(change for change, kind in roles if kind not in ("test", "doc"))
        hunks = [hunk for change, kind in roles if kind == "test" for hunk in change.hunks]
        lines = frozenset(line for change in source for line in _net_lines(change))
        return cls(source, lines, "\n".join(line for hunk in hunks for line in hunk.added))

    def may_be(self, other: "CodeState") -> bool:
        """Whether the two differ only by print statements, unknown edits, or scaffolding that is gone."""
        # Edits of unknown place are still told apart by their text, until a diff shows more than they did.
        unplaced = {change.path for change in other.changes if change.hunks and not change.exact}
        unknown = {
            file_name(change.path)
            for change in self.changes
            if not (change.exact or (change.hunks and change.path in unplaced))
            or (change.status == "added" and not other.holds(Anchor(change.path)) and self.shares_file(other))
        }
        return all(
            name in unknown or _DEBUGGING.match(line.lstrip()) for name, line, _ in self.lines ^ other.lines
        )

    @property
    def has_debugging(self) -> bool:
        return any(count > 0 and _DEBUGGING.match(line.lstrip()) for _, line, count in self.lines)

    def holds(self, frame: Anchor) -> bool:
        return any(same_file(frame.path, change.path) for change in self.changes)

    def shares_file(self, other: "CodeState") -> bool:
        return any(self.holds(Anchor(change.path)) for change in other.changes)

    def is_scaffolding_for(self, final: "CodeState") -> bool:
        """Whether it only adds files, none of which stayed."""
        return all(change.status == "added" for change in self.changes) and not self.shares_file(final)

    def adds(self, text: str) -> bool:
        return any(count > 0 and text in line for _, line, count in self.lines)

    def imports(self, module: str) -> bool:
        return any(self.adds(f"{keyword} {module}") for keyword in ("import", "from"))

    def dropped_from(self, *others: "CodeState") -> tuple[tuple[FileChange, ...], tuple[str, ...]]:
        """The hunks and the diff's lines that none of `others` has, indentation, prints and imports aside."""
        # A line that moved to another file was kept.
        kept = {(line.strip(), count > 0) for other in others for _, line, count in other.lines}
        unknown = {file_name(change.path) for other in others for change in other.changes if not change.hunks}
        gone = {
            (name, "-+"[count > 0] + line)
            for name, line, count in self.lines
            if count
            and (line.strip(), count > 0) not in kept
            and name not in unknown
            and not (_DEBUGGING.match(line.lstrip()) or _NO_IDEA.fullmatch(line.strip()))
        }
        changes, lines = [], []
        for change in self.changes:
            name = file_name(change.path)
            found = {h: [line for line in h.lines if (name, line.rstrip()) in gone] for h in change.hunks}
            if hunks := tuple(hunk for hunk in change.hunks if found[hunk]):
                changes.append(replace(change, hunks=hunks))
                lines += [line[0] + line[1:].strip() for hunk in hunks for line in found[hunk]]
        return tuple(changes), tuple(dict.fromkeys(lines))


def same_file(one: str, other: str) -> bool:
    """Paths may be relative to different roots, so the shorter need only end the longer."""
    one, other = (f"/{path.removeprefix('./').lstrip('/')}" for path in (one, other))
    return one.endswith(other) or other.endswith(one)


def file_name(path: str) -> str:
    return path.rpartition("/")[2]


def _net_lines(change: FileChange) -> list[tuple[str, str, int]]:
    name = file_name(change.path)
    if not change.hunks:
        return [(name, change.status, 0)]
    added = Counter(line.rstrip() for hunk in change.hunks for line in hunk.added)
    net = added.copy()
    net.subtract(line.rstrip() for hunk in change.hunks for line in hunk.removed)
    lines = [(name, line, count) for line, count in net.items() if count and _is_code(line)]
    # Code that only moved has no net lines, yet it is a change.
    return lines or [(name, line, 0) for line in added if _is_code(line)]


def _is_code(line: str) -> bool:
    text = line.strip()
    if not text or _COMMENT.match(text):
        return False
    # A hunk seldom shows where a docstring opens, so its lines are told by reading like a sentence.
    if not _SENTENCE.fullmatch(text) or iskeyword(text.partition(" ")[0]) or "#" in text or "//" in text:
        return True
    words = sum(word.isalpha() and not iskeyword(word) for word in text.rstrip(".").split())
    return words < _PLAIN_WORDS_IN_PROSE or "('" in text
