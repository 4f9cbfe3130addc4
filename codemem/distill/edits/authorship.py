"""Whose change it is, when a diff shows one that no edit in the history accounts for."""

import re
from dataclasses import dataclass, replace

from codemem.parsing.path_mentions import file_names, uncommitted_files

_MAX_NAMES = 2000
_MAX_COMMAND_CHARS = 2000
_REWRITES_MANY = re.compile(
    r"\b(?:sed|perl) [^|;&\n]{0,40}?(?<= )-\w{0,3}i|(?<= )--?(?:fix|write|w|in-place)\b"
    r"|\b(?:\w{0,8}fmt|format|black|isort|prettier|generate|codegen|codemod|protoc|tidy)\b"
    r"|\b(?:r?glob|os\.walk)\(|\bgit (?:apply|am|cherry-pick|revert)\b"
)


@dataclass(frozen=True, slots=True)
class Authorship:
    named: frozenset[str] = frozenset()
    """The names of the files that a command or a script spelled out."""
    theirs: frozenset[str] = frozenset()
    """Those of the files that git listed as changed before the work began."""
    rewrote_many: bool = False
    """A formatter, a generator or the like has run, which changes files without naming them."""

    def after_script(self, text: str) -> "Authorship":
        names = file_names(text) - self.named if len(self.named) < _MAX_NAMES else set()
        return replace(self, named=self.named | names) if names else self

    def after_command(self, command: str) -> "Authorship":
        many = self.rewrote_many or bool(_REWRITES_MANY.search(command[:_MAX_COMMAND_CHARS]))
        return replace(self.after_script(command), rewrote_many=many)

    def after_status(self, output: str) -> "Authorship":
        return replace(self, theirs=frozenset(map(_name, uncommitted_files(output))) or self.theirs)

    def was_theirs(self, path: str) -> bool:
        return _name(path) in self.theirs and _name(path) not in self.named

    def may_have_changed(self, path: str) -> bool:
        return self.rewrote_many or _name(path) in self.named


def _name(path: str) -> str:
    return path.rpartition("/")[2]
