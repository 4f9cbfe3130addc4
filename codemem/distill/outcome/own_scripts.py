"""What the agent's Python scripts import. One that only acts the fix out says nothing of the real code."""

import re
from dataclasses import dataclass

from codemem.distill.outcome.code_state import CodeState, file_name
from codemem.distill.outcome.runs import Run
from codemem.model.events import FileEvent, Replaced, Spliced, Wrote

_MAX_SCRIPTS, _MAX_CHARS = 16, 40_000
_IMPORT = re.compile(r"(?m)^[ \t]{0,24}(?:from ([\w.]{1,200}) import|import ([\w., ]{1,200}))")
_REACHES_OUT = re.compile(r"subprocess|importlib|runpy|pytest|exec\(|os\.system|__import__|https?://")


@dataclass(frozen=True, slots=True)
class OwnScripts:
    imports: tuple[tuple[str, frozenset[str]], ...] = ()
    """By file name, for the latest scripts whose whole text is known and that run no other code."""

    def after(self, event: FileEvent) -> "OwnScripts":
        if not (isinstance(event, Wrote | Replaced | Spliced) and event.path.endswith(".py")):
            return self
        name = file_name(event.path)
        others = tuple(entry for entry in self.imports if entry[0] != name)
        is_whole = isinstance(event, Wrote) and not event.append
        text = event.text if isinstance(event, Wrote) and is_whole else ""
        if not 0 < len(text) <= _MAX_CHARS or _REACHES_OUT.search(text):
            return OwnScripts(others)
        names = frozenset(re.findall(r"\w+", " ".join(map("".join, _IMPORT.findall(text)))))
        return OwnScripts((*others, (name, names))[-_MAX_SCRIPTS:])

    def stand_apart(self, run: Run, state: CodeState) -> bool:
        """Whether the script that ran imports no package or module that was changed."""
        if not (run.scratch and state.changes and len(run.invocation.targets) == 1):
            return False
        imported = dict(self.imports).get(file_name(run.invocation.targets[0]))
        return imported is not None and all(
            change.path.endswith(".py") and imported.isdisjoint(change.path.removesuffix(".py").split("/"))
            for change in state.changes
        )
