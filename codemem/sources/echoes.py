"""codemem's own cards, which an agent's transcript repeats and which must not be remembered again."""

import re

from codemem.parsing.requests import without_spans

OPENING, CLOSING = "<codemem-memory>", "</codemem-memory>"

_SIGNS = ("Past fix (", "Past commit (", "Failed attempt (", "Past note")
_KIND = r"(?:Past fix|Past commit|Failed attempt) \([\w ]{1,40}\)"
_HEADLINE = re.compile(rf"(?:{_KIND}|Past note)(?: · .*)?$")
_SHORT_CARD = re.compile(rf"{_KIND}: .*")
_FIRST_PART = ("Task: ", "Note: ")
_PART = re.compile(r"[A-Z][a-z]{2,12}(?:,? [a-z]{2,12}){0,2}: |\((?:The history shows|Cut to fit)")
_FENCE = re.compile(r"(`{3,})diff$")
_IN_JSON = re.compile(rf'"(?:{_KIND}|Past note(?= ·| \\u00b7|\\n))(?:[^"\\\n]++|\\.)*+("?)')


def without_cards(text: str) -> str:
    """Cards are known by the tags that the plugins put around them, or else by their shape."""
    if OPENING in text:
        text = without_spans(text, OPENING, CLOSING)
    if not any(sign in text for sign in _SIGNS):
        return text
    # An unclosed string matches too, or it would be read again from each escaped quote inside it.
    lines = _IN_JSON.sub(lambda found: '""' if found[1] else found[0], text).split("\n")
    kept, at = [], 0
    while at < len(lines):
        if (start := _card_start(lines, at)) is None:
            kept.append(lines[at])
            at += 1
        else:
            kept += filter(None, [lines[at][:start]])
            at = _card_end(lines, at + 1)
    return "\n".join(kept)


def _card_start(lines: list[str], at: int) -> int | None:
    """The column at which a card begins, since a tool's result may have a prefix."""
    line = lines[at].rstrip("\r")
    if "".join(lines[at + 1 : at + 2]).startswith(_FIRST_PART) and (found := _HEADLINE.search(line)):
        return found.start()
    return 0 if _SHORT_CARD.match(line) else None


def _card_end(lines: list[str], at: int) -> int:
    while at < len(lines):
        if fence := _FENCE.match(lines[at].rstrip("\r")):
            closings = (end for end in range(at + 1, len(lines)) if lines[end].rstrip("\r") == fence[1])
            at = next(closings, len(lines) - 1)
        elif not _PART.match(lines[at]):
            break
        at += 1
    return at
