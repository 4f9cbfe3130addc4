"""Prose cut into sentences, and sentences joined into a quote that can be read by itself."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from codemem.parsing.words import words

MAX_QUOTE_CHARS = 590
_SCANNED_CHARS, _MAX_SENTENCES = 12_000, 150
_MIN_WORDS = 5
_SHORT_CODE_CHARS, _SHORT_CODE_LINES, _LEAD_CHARS = 110, 2, 60
_JOINS_IN_PARAGRAPH, _JOINS_ACROSS = 0.07, 0.15
"""How likely a neighbour must itself be to state the cause, to be quoted too."""

_FENCE = re.compile(r"^[ \t]{0,12}```.{0,40}$", re.MULTILINE)
_SENTENCE_GAP = re.compile(r" (?<=[.!?] )(?<!e\.g\. )(?<!i\.e\. )(?<!\.\.\. )(?=[A-Z`À-ÞА-Я])")
_WIDE_STOP = re.compile("[。！？]")
_MARKER = re.compile(r"(?:[-*•]|\d{1,2}[.)]) ")
_HEADING = re.compile(r"#{1,6} |\*\*[^*]{1,80}\*\*:?$|-{3,80}$")
_LABEL = re.compile(
    r"(?i)(?:the )?(?:root cause|cause|problem|issue|bug|thought|根本原因|原因)"
    r"(?: analysis| identified| found| is| is that)? ?[:\uff1a] ?"
    r"|(?:(?:ah|aha|oh|ok|okay|so|but|and|wait|actually|now|yes|i see(?=[,!:]))[,!:]? (?:- )?){1,3}"
)
_PRONOUN = re.compile(r"(?:This|That|These|It|They|Which|Here)\b(?! (?:bug|issue|commit|patch|change)\b)|这")
_COLONS = (":", "\uff1a")


class Sentence(NamedTuple):
    text: str
    paragraph: int
    section: int
    """Headings divide sections, and no quote crosses them."""
    heading: str = ""
    lead: str = ""
    """The line that opened the list in which it stands."""
    marker: str = ""
    """The bullet or number before it."""
    code: str = ""
    """The block that follows it, on one line; an ellipsis if that is long."""

    @property
    def is_open(self) -> bool:
        return self.text.endswith(_COLONS)


def sentences_of(prose: str) -> list[Sentence]:
    found: list[Sentence] = []
    section = paragraph = 0
    heading = lead = ""
    for line, code in _lines(prose[:_SCANNED_CHARS]):
        marker = listed[0] if (listed := _MARKER.match(line)) else ""
        plain = line[len(marker) :].lstrip("# ").replace("**", "").strip()
        if not line:
            paragraph += 1
        elif _HEADING.match(line) and (line.startswith(("#", "-")) or len(plain) < _LEAD_CHARS):
            section, heading, lead = section + 1, plain, ""
        elif plain and not plain.startswith((">", "|")):  # Someone else's words, or a table.
            *texts, last = _split(plain)
            lead = lead if marker else ""
            for index, text in enumerate([*texts, last]):
                before, after = "" if index else marker, code if index == len(texts) else ""
                found.append(Sentence(text, paragraph, section, heading, lead, before, after))
            lead = lead if marker else last[-_LEAD_CHARS:]
    return found[:_MAX_SENTENCES]


def leans_back(text: str) -> bool:
    return bool(_PRONOUN.match(_bare(text)))


def passage_around(sentences: Sequence[Sentence], chances: Sequence[float], index: int) -> range:
    """The sentence at `index` and those beside it that explain the same. `chances` are of stating a cause."""
    first = last = index
    room = MAX_QUOTE_CHARS - _length(sentences[index])

    def chance_to_join(inside: int, outside: int) -> float:
        """1 or more if it does."""
        if not 0 <= outside < len(sentences) or _length(sentences[outside]) > room:
            return 0.0
        earlier, later = sentences[min(inside, outside)], sentences[max(inside, outside)]
        if earlier.section != later.section:
            return 0.0
        is_tied = earlier.is_open and not earlier.code if outside > inside else leans_back(later.text)
        is_near = earlier.paragraph == later.paragraph or earlier.is_open
        return chances[outside] / (_JOINS_IN_PARAGRAPH if is_near else _JOINS_ACROSS) * (8 if is_tied else 1)

    while max(before := chance_to_join(first, first - 1), after := chance_to_join(last, last + 1)) >= 1:
        first, last = (first - 1, last) if before > after else (first, last + 1)
        room -= _length(sentences[first if before > after else last])
    while last > index and sentences[last].is_open and sentences[last].code in ("", "…"):
        last -= 1
    return range(first, last + 1)


def quote_of(sentences: Sequence[Sentence]) -> str:
    """On one line; empty if it is too short to explain anything."""
    if len(sentences) > 1 and not (_bare(sentences[0].text) or sentences[0].code):
        return quote_of(sentences[1:])
    first, *rest = sentences
    quote = first.marker * any(each.marker for each in rest) + _bare(first.text)
    if len(words(" ".join([quote, *(each.text for each in rest)]))) < _MIN_WORDS:
        return ""
    for earlier, sentence in zip(sentences, rest, strict=False):
        quote = f"{quote} {earlier.code}".strip()
        is_closed = sentence.marker or quote.endswith((".", "!", "?", "。", "…", *_COLONS))
        quote += f"{'' if is_closed else '.'} {sentence.marker}{sentence.text}"
    if sentences[-1].is_open:
        quote = f"{quote} {sentences[-1].code.strip('…')}".rstrip(": \uff1a")
    quote = quote.replace("。 ", "。").strip()
    return quote if len(quote) <= MAX_QUOTE_CHARS else quote[:MAX_QUOTE_CHARS].rsplit(" ", 1)[0] + " …"


def _split(line: str) -> list[str]:
    """Both patterns begin with a character, which is searched many times faster than a look behind."""
    cut = _SENTENCE_GAP.sub("\n", line)
    return (cut if cut.isascii() else _WIDE_STOP.sub("\\g<0>\n", cut).rstrip("\n")).split("\n")


def _length(sentence: Sentence) -> int:
    return len(sentence.marker) + len(sentence.text) + len(sentence.code) + 2


def _bare(text: str) -> str:
    """Without what the card's own label makes needless."""
    for _ in range(3):
        text = text[found.end() :] if (found := _LABEL.match(text)) else text
    return text


def _lines(prose: str) -> Iterator[tuple[str, str]]:
    """Each line outside code blocks, with the block that it leads to."""
    parts = _FENCE.split(prose) if "```" in prose else [prose]
    for text, block in zip(parts[::2], [*parts[1::2], ""], strict=False):
        *lines, last = _unwrapped(text.strip())
        yield from ((line, "") for line in lines)
        code = " ".join(block.split())
        is_short = len(code) <= _SHORT_CODE_CHARS and block.strip().count("\n") < _SHORT_CODE_LINES
        yield last, code and (f"`{code}`" if is_short else "…")
        yield "", ""


def _unwrapped(text: str) -> list[str]:
    """Some writers break their sentences at a margin."""
    lines: list[str] = []
    for line in map(str.strip, text.split("\n")):
        last = lines[-1] if lines else ""
        is_open = (last[-1:].isalnum() or last[-1:] == ",") and not last.startswith("#")
        goes_on = line[:1].islower() or last.count(" ") > _MIN_WORDS
        if line and is_open and goes_on and not _MARKER.match(line) and not _HEADING.match(line):
            lines[-1] = f"{last} {line}"
        else:
            lines.append(line)
    return lines
