"""Judge one location of an episode against today's file."""

from dataclasses import dataclass
from functools import cached_property

from codemem.checkout.edits import hunks_at, is_applied, net_definition, side
from codemem.checkout.moves import Lost
from codemem.checkout.source import Source, defines, squeeze
from codemem.checkout.tree import Tree
from codemem.model.episodes import Anchor, Episode, FileChange, Freshness, Hunk
from codemem.parsing.languages import language_of
from codemem.parsing.symbols import Definition


@dataclass(frozen=True)
class Place:
    """`commit` is the episode's own or the one it began at, and empty if the repository lacks it."""

    tree: Tree
    episode: Episode
    anchor: Anchor
    commit: str

    @property
    def is_attempt(self) -> bool:
        return self.episode.verdict.outcome == "failed" or bool(self.episode.reverted_by)

    @property
    def is_deletion(self) -> bool:
        return any(change.status == "deleted" for change in self._changes)

    @property
    def seems_in_place(self) -> bool:
        today = self.tree.file(self.anchor.path)
        return today is not None and all(name in today.text for name in self.anchor.symbol.split("."))

    @property
    def added_lines(self) -> list[str]:
        return [line for hunk in self._hunks for line in hunk.added]

    @property
    def is_applied(self) -> bool:
        """Whether today's file shows the edit. Without lines to look for, it does not."""
        today = self.tree.file(self.anchor.path)
        if self.is_deletion:
            return self.tree.lacks(self.anchor.path)
        return bool(today and self._hunks and self._shows_lines(today))

    @property
    def is_as_before(self) -> bool:
        """Whether today's file has the lines that each hunk started from."""
        today = self.tree.file(self.anchor.path)
        befores = [squeeze(side(hunk, "-")) for hunk in self._hunks]
        if today is None or not befores or self.is_applied:
            return False
        return all(before and before in today.squeezed for before in befores)

    def judge(self, path: str) -> Freshness:
        """How the place stands, now that its file is at `path`. `gone` may yet turn out to be a move."""
        today, symbol = self.tree.file(path), self.anchor.symbol
        if today is None:
            return self._without_file() if self.tree.lacks(path) else "unknown"
        if self.is_deletion and not self.is_attempt:
            return "changed"
        if self._left and self._left.text == today.text:
            return "current"
        found = today.find(symbol)
        if symbol and not found and self._is_lost(today):
            return "gone"
        if self.is_attempt:
            return "current"
        if found and self._left:
            return "current" if self._is_as_left(today, found, self._left) else "changed"
        if not self._hunks:
            return "changed" if self._left else "current" if found else "unknown"
        return "current" if self._shows_lines(today) else "changed"

    def lost(self, path: str) -> Lost:
        anchor = Anchor(path, self.anchor.symbol)
        if self._then and (found := self._then.find(anchor.symbol)):
            return Lost(anchor, tuple(self._then.body(found[0])), True, self.commit)
        lines = tuple(line for hunk in self._hunks for line in self._own_lines(hunk))
        return Lost(anchor, lines, False, self.commit)

    def _without_file(self) -> Freshness:
        if self.is_attempt:
            return "unknown" if any(change.status == "added" for change in self._changes) else "gone"
        return "current" if self.is_deletion else "gone"

    def _is_lost(self, today: Source) -> bool:
        """Whether a symbol that the outline lacks should be there, and is not."""
        if not language_of(today.path) or today.hides(self.anchor.symbol):
            return False
        if self._left:
            return bool(self._left.find(self.anchor.symbol))
        net = net_definition(self.anchor.path, self._hunks, self.anchor.symbol)
        return net <= 0 if self.is_attempt else net >= 0

    def _is_as_left(self, today: Source, found: list[Definition], left: Source) -> bool:
        if all(each.kind == "function" and today.own_text(each) not in left.squeezed for each in found):
            return False  # Settled without parsing the old file.
        before = left.find(self.anchor.symbol)
        before = [each for each in before if each.name == self.anchor.symbol] or before
        return bool(before) and {*map(left.own_text, before)} <= {*map(today.own_text, found)}

    def _shows_lines(self, today: Source) -> bool:
        symbol = self.anchor.symbol if today.find(self.anchor.symbol) else ""
        return is_applied(self._hunks, today, symbol, all(change.exact for change in self._changes))

    def _own_lines(self, hunk: Hunk) -> list[str]:
        """A hunk's lines from the symbol's own first line, if it shows that: the ones above are another's."""
        lines = side(hunk, "-" if self.is_attempt else "+")
        starts = (
            at for at, line in enumerate(lines) if defines(self.anchor.path, [line], self.anchor.symbol)
        )
        return lines[next(starts, 0) :]

    @cached_property
    def _changes(self) -> list[FileChange]:
        return [change for change in self.episode.fix if change.path == self.anchor.path]

    @cached_property
    def _hunks(self) -> list[Hunk]:
        return hunks_at(self._changes, self.anchor.symbol)

    @property
    def _then(self) -> Source | None:
        return self.tree.file(self.anchor.path, self.commit) if self.commit else None

    @property
    def _left(self) -> Source | None:
        """The file as the fix left it."""
        return self._then if self.episode.is_commit and not self.is_attempt else None
