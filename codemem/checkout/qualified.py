"""An episode's locations, with the classes that only the checkout shows."""

from collections.abc import Sequence

from codemem.checkout.places import Place
from codemem.checkout.source import Source
from codemem.model.episodes import Anchor
from codemem.parsing.fragments import Fragment
from codemem.parsing.languages import language_of
from codemem.parsing.symbols import is_called

_MAX_PLACES = 6
_MAX_LINES = 5
_TELLING_LINE_CHARS = 16


def qualified(places: Sequence[Place]) -> tuple[Anchor, ...]:
    """Empty if the checkout adds nothing. Only the places that a card shows are looked up."""
    anchors = [place.anchor for place in places]
    fuller = [Anchor(place.anchor.path, _name(place)) for place in places[:_MAX_PLACES]]
    return () if fuller == anchors[:_MAX_PLACES] else tuple(dict.fromkeys(fuller + anchors[_MAX_PLACES:]))


def _name(place: Place) -> str:
    symbol, today = place.anchor.symbol, place.tree.file(place.anchor.path)
    if "." in symbol or today is None:
        return symbol
    # A method of the same name may be another class's, so only the lines of the fix itself tell.
    names = {
        name for name in _names_around(today, place.added_lines) if not symbol or is_called(name, symbol)
    }
    name = names.pop() if len(names) == 1 else ""
    return name if "." in name else symbol


def _names_around(today: Source, lines: Sequence[str]) -> set[str]:
    if (language := language_of(today.path)) is None:
        return set()
    telling = [line for line in lines if len(line.strip()) >= _TELLING_LINE_CHARS][:_MAX_LINES]
    fragment = Fragment(language, today.lines)
    places = (today.lines.index(line) for line in telling if today.lines.count(line) == 1)
    return set(map(fragment.symbol_at, places)) - {""}
