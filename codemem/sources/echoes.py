"""codemem's own cards, which an agent's transcript repeats and which must not be remembered again.

If a frame is cut short and a lone closing tag later begins a line, all text up to that tag is removed.
"""

import re
from collections.abc import Iterable, Iterator

from codemem.sources.frame import CLOSING, FOUND, KNOWLEDGE, OPENING, PAST_WORK

_SIGNS = ("Past fix (", "Past change (", "Past commit", "Failed attempt (", "Past note", KNOWLEDGE)
_KIND = r"(?:Past fix|Past change|Past commit|Failed attempt) \([\w ]{1,40}\)"
_PLAIN_KIND = f"Past note|Past commit|{KNOWLEDGE}"
_HEADLINE = re.compile(rf"(?:{_KIND}|{_PLAIN_KIND})(?: · .*)?$")
_SHORT_CARD = re.compile(rf"(?:{_KIND}|(?:{_KIND}|{_PLAIN_KIND}), possibly related): .*")
_FIRST_PART = (
    *(
        "Task: ",
        "Note: ",
        "Rule: ",
        "Derived rule: ",
        "Pitfall: ",
        "Test: ",
        "Lint: ",
        "Build: ",
        "Generate: ",
    ),
    *("Keeps breaking: ", "Left failing: ", "Changes with: ", "Tested in: ", "Imported by: ", "Fixed: "),
    *("Did not work: ", "Reverted: ", "Person decided: ", "More: "),
)
_PART = re.compile(
    r"[A-Z][a-z]{2,12}(?:,? [a-z]{2,12}){0,2}: |\((?:The history shows|Cut to fit|Line breaks or tags)"
    r"|\[memory \w{1,64}\] "
)
_AFTER_BLANK = re.compile(
    r"\[memory \w{1,64}\](?: |$)|Changed together with: |Tested in: |Imported by: |\(Cut to fit: "
    r"|Tools: codemem's "
)
_HEADING = re.compile(r"\[memory \w{1,64}\]\s*")
_FENCE = re.compile(r"(`{3,})diff$")
_IN_DIFF = re.compile(r"[ +\\-]|@@|diff --git |rename (?:from|to) |(?:new|deleted) file mode ")
_IN_JSON = re.compile(
    rf'"(?:{_KIND}|(?:{_PLAIN_KIND})(?= ·| \\u00b7|\\n|, possibly))(?:[^"\\\n]++|\\.)*+("?)'
)

# JSON may escape the brackets and the slash as well as the line breaks, and may be nested.
_LESS, _MORE = r"(?:<|\\{1,8}u003[cC])", r"(?:>|\\{1,8}u003[eE])"
_OPENING, _CLOSING = f"{_LESS}codemem-memory{_MORE}", rf"{_LESS}\\{{0,8}}/codemem-memory{_MORE}"
_LINE_END = r"[ \t]*+(?:\r*+\n|(?:\\{1,8}r)?(?P<escape>\\{1,8})n)"
_FRAME_START = re.compile(
    rf"(?:(?P<tag>{_OPENING})|\[memory \w{{1,64}}\]){_LINE_END}(?P<margin>[^\n]{{0,100}}?)"
    rf"(?(tag){FOUND}|(?:{_KIND}|{_PLAIN_KIND}))"
)
# What a shell makes of a frame that is passed on without quotes.
_FRAME_ON_ONE_LINE = re.compile(rf"{OPENING} {re.escape(PAST_WORK)} +\[memory .*?(?:{CLOSING}|$)", re.M)
# Gemini CLI escapes all brackets in what a hook says, so the first one ends it.
_ESCAPED_FRAME = re.compile(
    rf"(?:<hook_context>)?&lt;codemem-memory&gt;\s{{1,2}}{FOUND}[^<]*+</hook_context>"
)
# The lines of `codemem notes`, with those indented below them, and of `codemem log`.
_LISTED = re.compile(
    r"(?m)(?<!\S)(?:[0-9a-f]{8}(?:\.\d\d?)? · \d{4}-\d\d-\d\d · (?:derived )?(?:note|rule)\b"
    r"|\d{4}-\d\d-\d\d \d\d:\d\d [0-9a-f]{8} (?:session|commit|note)\b[\w ,]{0,30} · ).*"
    r"(?:\n {4}(?:replaces|replaced by|disagrees with|also said in) .*)*+\n?"
)
_NO_LETTERS = re.compile(r"[\W\d_]+")


def without_cards(text: str) -> str:
    """Cards are known by the frame that the plugins put around them, or else by their shape.

    A tag alone proves nothing, since people write about the tags too.
    """
    if "codemem-memory" in text or "[memory " in text:
        text = _without_frames(_FRAME_ON_ONE_LINE.sub("", _ESCAPED_FRAME.sub("", text)))
    if " · " in text:
        text = _LISTED.sub("", text)
    return _without_bare_cards(text) if any(sign in text for sign in _SIGNS) else text


def _without_frames(text: str) -> str:
    """A frame begins at its tag and preface, or at a card's heading if those were cut off."""
    kept, position = [], 0
    for start in _FRAME_START.finditer(text):
        if start.start() >= position and _has_true_margin(start):
            kept.append(text[position : start.start()])
            position = _frame_end(start)
    return "".join(kept) + text[position:]


def _has_true_margin(start: re.Match[str]) -> bool:
    """A quotation or a log puts a margin before each line. Words before one line only are prose."""
    before = start.string[max(0, start.start() - 2 * len(start["margin"])) : start.start()]
    return _NO_LETTERS.sub("", before).endswith(_NO_LETTERS.sub("", start["margin"]))


def _frame_end(start: re.Match[str]) -> int:
    """After the closing tag; in a frame that was cut short, after the last line that is a card's."""
    text, margin, depth = start.string, _margin_pattern(start["margin"]), len(start["escape"] or "")
    line_break = rf"(?<!\\)(?:\\{{{2 * depth}}})*+\\{{{depth}}}n" if depth else r"\n"
    lines = _frame_lines(text, start.start("margin"), line_break, margin, depth)
    _, end = next(lines, ("", start.end()))
    end = _card_end(lines, end)
    tags = re.compile(rf"(?P<own>{line_break}{margin}[ \t]*+{_CLOSING})|{_OPENING}{_LINE_END}")
    # Between a frame's own two tags anything may stand, such as a mark for a middle that was left out.
    found = tags.search(text, end) if start["tag"] else tags.match(text, end)
    return found.end() if found and found["own"] else end


def _margin_pattern(margin: str) -> str:
    """Numbers, and the padding around them, differ from line to line. A blank line may be trimmed."""
    marks = margin.rstrip(" \t")
    parts = (r"\d++" if part.isdecimal() else re.escape(part) for part in re.findall(r"\d+|[^ \t]", marks))
    return "".join(rf"[ \t]*+{part}" for part in parts) + rf"[ \t]{{0,{len(margin) - len(marks)}}}+"


def _frame_lines(text: str, at: int, line_break: str, margin: str, depth: int) -> Iterator[tuple[str, int]]:
    """Each line without its margin, and where it ends. Escaped lines go no further than their string."""
    quote = rf"(?<!\\)(?:\\{{{2 * depth}}})*+\\{{0,{depth - 1}}}[\"']"
    string_end = rf"|\n|{quote}(?=[,}}\]\r\n]|\Z)" if depth else ""
    ends, margins = re.compile(rf"(?P<more>{line_break}){string_end}|\Z"), re.compile(margin)
    carriage_return = "\\" * depth + "r" if depth else "\r"
    while (indent := margins.match(text, at)) and (end := ends.search(text, indent.end())):
        yield text[indent.end() : end.start()].removesuffix(carriage_return), end.start()
        if not end["more"]:
            return
        at = end.end()


def _without_bare_cards(text: str) -> str:
    # An unclosed string matches too, or it would be read again from each escaped quote inside it.
    lines = _IN_JSON.sub(lambda found: '""' if found[1] else found[0], text).split("\n")
    kept, at = [], 0
    while at < len(lines):
        if (start := _card_start(lines, at)) is None:
            kept.append(lines[at])
        else:
            kept += filter(None, [lines[at][:start]])
            at = _card_end(((lines[n].rstrip("\r"), n) for n in range(at + 1, len(lines))), at)
        at += 1
    return "\n".join(kept)


def _card_start(lines: list[str], at: int) -> int | None:
    """The column at which a card begins, since a tool's result may have a prefix."""
    line = lines[at].rstrip("\r")
    if "".join(lines[at + 1 : at + 2]).startswith(_FIRST_PART) and (found := _HEADLINE.search(line)):
        return found.start()
    return 0 if _SHORT_CARD.match(line) else None


def _card_end(lines: Iterator[tuple[str, int]], end: int) -> int:
    """The place of the last line that belongs to this card or to the next ones of its frame."""
    follows_blank = follows_heading = False
    for line, place in lines:
        if follows_blank:
            if not _AFTER_BLANK.match(line):
                break
            end = place
        elif fence := _FENCE.match(line):
            end, is_closed = _diff_end(lines, fence[1], place)
            if not is_closed:
                break
        elif line.strip():
            if not (_PART.match(line) or follows_heading):
                break
            end = place
        follows_blank, follows_heading = not line.strip(), bool(_HEADING.fullmatch(line))
    return end


def _diff_end(lines: Iterable[tuple[str, int]], fence: str, end: int) -> tuple[int, bool]:
    """The place of the closing fence, or else of the last line before the cut; and which it is."""
    is_unbroken = follows_diff = True
    for line, place in lines:
        if line.startswith("```"):
            return (place, True) if line == fence and follows_diff else (end, False)
        # An empty line may be context that was trimmed, or what parts a cut card from a person's words.
        follows_diff = bool(_IN_DIFF.match(line)) if line else follows_diff
        if is_unbroken := is_unbroken and follows_diff and bool(line):
            end = place
    return end, False
