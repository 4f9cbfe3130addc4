"""From the names in a query to today's code: where they are defined, and what that code calls."""

import re
from collections.abc import Callable, Sequence

from codemem.checkout.tree import TODAY, Tree
from codemem.model.episodes import Anchor, Lead
from codemem.parsing.languages import SUFFIXES
from codemem.parsing.paths import role
from codemem.parsing.symbols import last_name

_MAX_FILES = 12  # For one name, and for all. A name that is in more files singles out no code.
_MAX_LINES, _MAX_CALLS = 200, 60
_CALL = re.compile(r"\b([A-Za-z_]\w{2,79})\(")


def leads_from(tree: Tree, names: Sequence[Anchor], is_excluded: Callable[[str], bool]) -> list[Lead]:
    """`names` have a path where the query gives one. It may be absolute, or only the file's name."""
    holders = tree.grep({last_name(name.symbol) for name in names}, SUFFIXES)
    # The leads may go to a server.
    holders = {name: [path for path in paths if not is_excluded(path)] for name, paths in holders.items()}
    wanted: list[Anchor] = []
    for name in names:
        paths = [path for path in holders.get(last_name(name.symbol), []) if _may_be(name.path, path)]
        if len(paths) <= _MAX_FILES:
            wanted += [Anchor(path, name.symbol) for path in paths]
    files = list(dict.fromkeys(anchor.path for anchor in wanted))[:_MAX_FILES]
    tree.load((TODAY, path) for path in files)
    named: list[Lead] = []
    called: list[Lead] = []
    for anchor in (anchor for anchor in wanted if anchor.path in files):
        if source := tree.file(anchor.path):
            for found in source.find(anchor.symbol) or source.find(last_name(anchor.symbol)):
                named.append(Lead(Anchor(anchor.path, found.name)))
                if found.kind == "function":
                    calls = _CALL.findall("\n".join(source.body(found)[:_MAX_LINES]))
                    called += (Lead(Anchor("", name), True, role(anchor.path) == "test") for name in calls)
    own = {last_name(lead.anchor.symbol) for lead in named}
    further = [lead for lead in dict.fromkeys(called) if lead.anchor.symbol not in own]
    return [*dict.fromkeys(named), *further[:_MAX_CALLS]]


def _may_be(given: str, path: str) -> bool:
    return not given or f"/{given}".endswith(f"/{path}") or path.endswith(f"/{given}")
