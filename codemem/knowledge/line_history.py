"""The session or the commit that wrote a line, and the one hunk in which it did."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

from codemem.checkout import Checkout
from codemem.errors import InvalidInput
from codemem.index.catalog import Catalog
from codemem.index.joins import CLOCK_SLACK, COMMITTED_WITHIN, joined
from codemem.index.places import Past, Place
from codemem.knowledge.relations import relations_reply
from codemem.knowledge.troubles import is_focused
from codemem.model.episodes import Anchor, Episode, FileChange, Hunk, Line, StoredEpisode
from codemem.parsing.words import is_identifier, words
from codemem.search.card_text import clip, worked_by
from codemem.search.cards import line_card
from codemem.search.hits import Hit
from codemem.search.reply import item_for
from codemem.sources.cleaning import cleaned

_READ_EPISODES, _READ_SESSIONS = 300, 40
_TELLING_CHARS, _NEIGHBOURS_NEEDED = 12, 2
_AROUND, _CARD_CHARS, _LINE_CHARS = 12, 6_000, 200


@dataclass(frozen=True, slots=True)
class Writing:
    kept: StoredEpisode
    change: FileChange
    """With no more than the hunk, and of a long one the part around the line."""

    def card(self, line: Line) -> str:
        episode = self.kept.episode
        if not is_focused(self.kept):
            episode = self._on_this_hunk(episode)
        lines = (("Written by", worked_by(episode.author, episode.agent)), ("Line", line.text))
        shown = tuple((label, clip(text, _LINE_CHARS)) for label, text in lines if text.strip())
        return line_card(Hit(replace(self.kept, episode=episode), lessons=shown), self.change, _CARD_CHARS)

    def _on_this_hunk(self, episode: Episode) -> Episode:
        """In work on many files, a cause or a decision must name something of the hunk."""
        written = " ".join(text for hunk in self.change.hunks for text in (*hunk.added, *hunk.symbols))
        names = {*filter(is_identifier, words(written)), self.change.path.rpartition("/")[2]}

        def bears(text: str) -> bool:
            return any(name in text for name in names)

        decisions = tuple(each for each in episode.decisions if bears(each.words))
        return replace(episode, cause=episode.cause * bears(episode.cause), symptom=None, decisions=decisions)


def line_at(place: Anchor, number: int | None, code: str | None, checkout: Checkout | None) -> Line:
    if place.symbol:
        raise InvalidInput("give a symbol or a line, not both")
    if number is not None and (isinstance(number, bool) or not isinstance(number, int) or number < 1):
        raise InvalidInput("line must be a number from 1 up")
    if checkout and number:
        return checkout.line(place.path, number)
    if not isinstance(code, str) or not code.strip() or "\n" in code.strip():
        raise InvalidInput(
            "code must be the text of the one line, since there is no checkout to read it from"
        )
    return Line(place.path, code.strip())


def line_reply(line: Line, writing: Writing | None) -> dict[str, Any]:
    """`commit` is git's own word on who wrote it, which memory may lack."""
    items = [item_for(Hit(writing.kept), writing.card(cleaned(line)))] if writing else []
    return {"data": items, **relations_reply(Anchor(line.path), Past(), None), "commit": line.commit}


def writing_of(catalog: Catalog, line: Line) -> Writing | None:
    """A session knows more than its commit, so it is preferred where it wrote the same line."""
    with catalog.transaction():
        place = Place(catalog, line.path)
        by_text = (
            each for kept in _suspects(catalog, place, line) for each in _writings(kept, line, place.names)
        )
        best = max(by_text, key=lambda each: _neighbours(each.change.hunks[0], line), default=None)
        for commit in (
            catalog.numbered(catalog.commits_named(line.commit)) if line.commit and not best else ()
        ):
            # Git's alignment may differ from the stored diff's, and of a huge commit not all hunks are kept.
            ways = (
                each
                for asked in (line, replace(line, commit=""))
                for each in _writings(commit, asked, [line.path])
            )
            best = next(ways, Writing(commit, FileChange(line.path)))
        return best and replace(best, kept=joined(catalog, [best.kept])[0])


def _suspects(catalog: Catalog, place: Place, line: Line) -> list[StoredEpisode]:
    """Newest first. Where git has spoken, only a session can have written it, and before it was committed."""
    if not line.commit:
        return [each for each in place.latest(_READ_EPISODES) if not (line.around and each.episode.is_commit)]
    near = catalog.changing_near(place.names, False, line.time, COMMITTED_WITHIN, _READ_SESSIONS)
    sessions = catalog.numbered(near)
    earlier = (each for each in sessions if (each.episode.time or 0) <= line.time + CLOCK_SLACK)
    return sorted(earlier, key=lambda each: -each.time)


def _writings(kept: StoredEpisode, line: Line, paths: Collection[str]) -> Iterator[Writing]:
    """In its own commit by its number, else by its text. A line such as `}` needs its neighbours too."""
    wanted, is_blamed = (
        _bare(line.text),
        kept.episode.is_commit and kept.episode.version.commit == line.commit,
    )
    for change in (each for each in kept.episode.fix if each.path in paths):
        for hunk in change.hunks:
            is_moved, number = wanted in map(_bare, hunk.removed), hunk.new_start
            for at, text in enumerate(hunk.lines):
                if text[:1] == "+" and (number == line.number if is_blamed else _bare(text[1:]) == wanted):
                    part = _around(hunk, at)
                    is_telling = (
                        len(wanted) >= _TELLING_CHARS or _neighbours(part, line) >= _NEIGHBOURS_NEEDED
                    )
                    if is_blamed or (is_telling and not is_moved):
                        yield Writing(kept, replace(change, hunks=(part,)))
                number += text[:1] in " +"


def _around(hunk: Hunk, at: int) -> Hunk:
    if len(hunk.lines) <= 3 * _AROUND:
        return hunk
    before = hunk.lines[: max(0, at - _AROUND)]
    old, new = (sum(text[:1] in signs for text in before) for signs in (" -", " +"))
    lines = hunk.lines[len(before) : at + _AROUND + 1]
    return replace(hunk, old_start=hunk.old_start + old, new_start=hunk.new_start + new, lines=lines)


def _neighbours(hunk: Hunk, line: Line) -> int:
    shown = {_bare(text[1:]) for text in hunk.lines if not text.startswith("-")}
    return sum(len(text) >= _TELLING_CHARS // 2 and text in shown for text in map(_bare, line.around))


def _bare(text: str) -> str:
    return "".join(text.split())
