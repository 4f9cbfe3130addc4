"""Prose cut into sentences, and sentences joined into a quote that can be read by itself."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from codemem.parsing.words import words

MAX_QUOTE_CHARS = 520
_ENOUGH_CHARS, _TOO_FEW_CHARS = 300, 90
_MAX_SENTENCES = 8
_MIN_WORDS = 5

_FENCE = re.compile(r"^[ \t]{0,12}```", re.MULTILINE)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!\.\.\.) (?=[A-Z`])|(?<=[。！？])")
_MARKER = re.compile(r"(?:[-*•]|\d{1,2}[.)]) ")
_LABEL = re.compile(
    r"(?i)(?:the )?(?:root cause|cause|problem|issue|bug|根本原因|原因)(?: analysis| identified| found)?"
    r" ?(?:[:\uff1a] ?|$)"
)
_FILLER = re.compile(
    r"(?i)(?:(?:ah|aha|oh|ok|okay|so|but|and|wait|actually|now|yes|i see(?=[,!:]))[,!:]? (?:- )?){1,3}"
)
_ANNOUNCES = re.compile(
    r"(?i).{0,30}\b(?:found|see|spotted|identified|understand|that's|here's|this is|there's) (?:the|it)\b"
    r"(?: \w{1,12}){0,3}[.!:]$|.{0,12}(?:issue|problem|bug|cause) is (?:now )?(?:clear|here)(?: now)?[.!:]$"
)
_LEANS_BACK = re.compile(
    r"(?:This|That|These|It|They|Which|Here)\b(?! (?:bug|issue|commit|patch|change)\b)|这"
)
_DIGRESSES = re.compile(
    r"(?i)\b(?:i|let me|let's|we (?:need|should|can|want|could)|wait|maybe|hmm)\b(?![.`])|[?\uff1f]$"
    r"|^(?:the |my |a |proposed |correct ){0,3}(?:fix|solution|changes?|summary|testing|verification"
    r"|to fix)\b|^(?:now|fixed|added|changed|all (?:\d{1,5} )?tests|signed-off-by|co-authored-by|fixes"
    r"|closes|the goal)\b|^the (?:pr |issue )?(?:description|says|suggests)|^(?:我|让我|修复|现在)"
)


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    paragraph: int
    section: int
    """Headings and code blocks divide sections, and no quote crosses them."""
    marker: str = ""
    """The bullet or number before it."""


def sentences_of(prose: str) -> list[Sentence]:
    return [
        Sentence(text, paragraph, section, "" if index else marker)
        for section, paragraph, marker, line in _lines(prose)
        for index, text in enumerate(filter(None, _SENTENCE_END.split(line)))
    ]


def is_label(text: str) -> bool:
    """Whether the sentence opens with "Root cause:" or the like."""
    return bool(_LABEL.match(text))


def leans_back(quote: str) -> bool:
    return bool(_LEANS_BACK.match(quote))


def quote_from(sentences: Sequence[Sentence], index: int) -> str:
    """The thought that the sentence at `index` states or announces; empty if it is not put into words."""
    first = sentences[index]
    following = [s for s in sentences[index + 1 : index + _MAX_SENTENCES] if s.section == first.section]
    opening = _bare(first.text)
    if not opening or _ANNOUNCES.match(opening):
        if not following or _DIGRESSES.search(following[0].text):
            return ""
        first, *following = following
        opening = _bare(first.text)
    elif leans_back(opening) and index and _sets_up(sentences[index - 1], first):
        opening = f"{_bare(sentences[index - 1].text)} {first.text}"
    kept = _carried_on(opening, first, following)
    while kept and kept[-1].endswith(":") and (len(kept) > 1 or " that " not in kept[0]):
        kept.pop()
    quote = " ".join(kept).replace("。 ", "。").rstrip(":")
    if len(words(quote)) < _MIN_WORDS:
        return ""
    return quote if len(quote) <= MAX_QUOTE_CHARS else quote[:MAX_QUOTE_CHARS].rsplit(" ", 1)[0] + " …"


def _carried_on(opening: str, last: Sentence, following: Sequence[Sentence]) -> list[str]:
    kept = [opening]
    for sentence in following:
        length = len(" ".join(kept))
        is_owed = last.text.endswith(":") or bool(sentence.marker and last.marker and len(kept) > 1)
        is_near = sentence.paragraph == last.paragraph or leans_back(sentence.text) or length < _TOO_FEW_CHARS
        goes_on = is_near and not sentence.marker
        if _DIGRESSES.search(sentence.text) or not (is_owed or (goes_on and length < _ENOUGH_CHARS)):
            break
        if length + len(sentence.text) > MAX_QUOTE_CHARS and not last.text.endswith(":"):
            break
        if not sentence.marker and kept[-1][-1] not in ".:!。":
            kept[-1] += "."
        kept.append(sentence.marker + sentence.text)
        last = sentence
    return kept


def _sets_up(earlier: Sentence, sentence: Sentence) -> bool:
    fits = earlier.section == sentence.section and len(earlier.text) < _ENOUGH_CHARS
    return fits and not (_DIGRESSES.search(earlier.text) or _ANNOUNCES.match(earlier.text))


def _bare(text: str) -> str:
    for prefix in (_FILLER, _LABEL):
        if found := prefix.match(text):
            text = text[found.end() :]
    return text


def _lines(prose: str) -> Iterator[tuple[int, int, str, str]]:
    """Section, paragraph, list marker and text of each line outside code blocks."""
    section = paragraph = 0
    for text in _FENCE.split(prose)[::2]:
        for line in _unwrapped(text):
            section += line.startswith("#")
            paragraph += not line
            marker = found[0] if (found := _MARKER.match(line)) else ""
            plain = line[len(marker) :].lstrip("# ").replace("**", "")
            if plain and not plain.startswith(">"):  # A block quote is someone else's words.
                yield section, paragraph, marker, plain
        section += 1


def _unwrapped(text: str) -> list[str]:
    """Commit messages break their sentences at a margin."""
    lines: list[str] = []
    for line in map(str.strip, text.split("\n")):
        last = lines[-1] if lines else ""
        is_open = (last[-1:].isalnum() or last[-1:] == ",") and not last.startswith("#")
        if (
            line
            and is_open
            and not _MARKER.match(line)
            and (line[0].islower() or last.count(" ") > _MIN_WORDS)
        ):
            lines[-1] = f"{last} {line}"
        else:
            lines.append(line)
    return lines
