"""How a file or a symbol is tied to other files: what changes with it, its tests and its importers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from codemem.checkout import Checkout
from codemem.index.places import Companion, Past, Together
from codemem.knowledge.statements import Statement, citing
from codemem.model.episodes import Anchor
from codemem.parsing.languages import language_of
from codemem.parsing.paths import is_named_after, role

_USUAL_SHARE, _TESTED_SHARE, _USUAL_TIMES = 0.25, 0.1, 2
_HELPER = re.compile(
    r"(?i)(?:^|/)(?:conftest|__init__|setup|(?:test_?)?(?:env|util|helper)s?\.(?!py)|utils?\.|helpers?\.)[^/]*$|(?:fixtures|_apps|testdata|support)/"
)
_MAX_COMPANIONS, _LISTED = 8, 3


@dataclass(frozen=True, slots=True)
class Relations:
    together: Together
    tests: tuple[str, ...]
    importers: tuple[str, ...]
    """Without the tests."""

    def statements(self) -> Iterator[Statement]:
        total = self.together.changes
        usual = [each for each in self.together.companions if _is_usual(each, total)]
        if others := [each for each in usual if each.path not in self.tests][:_LISTED]:
            listed = ", ".join(f"{each.path} ({len(each.episodes)} of {total} changes)" for each in others)
            yield Statement("Changes with", listed, citing(name for each in others for name in each.episodes))
        if self.tests:
            seen = (
                name for each in self.together.companions if each.path in self.tests for name in each.episodes
            )
            yield Statement("Tested in", listed_paths(self.tests), citing(seen))
        if self.importers:
            yield Statement("Imported by", listed_paths(self.importers))


def relations_of(place: Anchor, together: Together, checkout: Checkout | None) -> Relations:
    """The history knows of deleted files only what it was shown, so a checkout has the last word."""
    companions, importers, named = together.companions, list[str](), list[str]()
    if checkout:
        living = checkout.living([each.path for each in companions])
        companions = tuple(each for each in companions if each.path in living)
        importers, named = checkout.importers(place), checkout.tests_named_after(place.path)
    # Tests of many things change with a folder.
    is_file = "." in place.path.rpartition("/")[2]
    often = min(together.changes, max(_USUAL_TIMES, _TESTED_SHARE * together.changes))
    candidates = [
        *(each.path for each in companions if is_named_after(each.path, place.path)),
        *named,
        *(each.path for each in companions if is_file and each.focused >= often),
        *importers,
    ]
    tests = list(filter(_is_a_test, dict.fromkeys(candidates))) if role(place.path) != "test" else []
    others = sorted(
        (path for path in importers if role(path) != "test"), key=lambda path: role(path) != "source"
    )
    return Relations(
        replace(together, companions=companions[:_MAX_COMPANIONS]),
        tuple(checkout.naming(place.symbol, tests) if checkout and place.symbol else tests),
        tuple(others),
    )


def relations_reply(place: Anchor, past: Past, checkout: Checkout | None) -> dict[str, Any]:
    found = relations_of(place, past.together or Together(), checkout)
    companions = found.together.companions
    # An older server gives counts alone.
    counts = [(each.path, len(each.episodes)) for each in companions] if past.together else past.companions
    return {
        "changes_with": [{"path": path, "count": count} for path, count in counts],
        "changes": found.together.changes,
        "changed_together_in": {each.path: list(citing(each.episodes)) for each in companions},
        "tests": list(found.tests),
        "imported_by": list(found.importers),
    }


def listed_paths(paths: Sequence[str]) -> str:
    return ", ".join(paths[:_LISTED]) + (f" and {len(paths) - _LISTED} more" if paths[_LISTED:] else "")


def _is_usual(companion: Companion, changes: int) -> bool:
    return len(companion.episodes) >= max(_USUAL_TIMES, _USUAL_SHARE * changes)


def _is_a_test(path: str) -> bool:
    """Test folders also hold fixtures and helpers."""
    return role(path) == "test" and bool(language_of(path)) and not _HELPER.search(path)
