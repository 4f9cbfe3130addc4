"""The sentences of a message that its writer typed, without what they pasted or quoted into it."""

import re
from collections.abc import Iterator

MAX_MESSAGE_CHARS = 1_500
"""More prose than this is a brief, an issue or a review, and seldom written by the one who sends it."""
_SCANNED_CHARS, _SENTENCE_CHARS = 40_000, 320
_BLOCK = re.compile(
    r"(?s)```.*?(?:```|\Z)|~~~.*?(?:~~~|\Z)|\"\"\".*?(?:\"\"\"|\Z)|<([\w-]{1,40})>\n.*?(?:</\1>|\Z)"
)
_MARKER = re.compile(r" {0,3}(?:[-*•]|\d{1,2}[.)]) {1,3}")
_OF_A_MACHINE = re.compile(
    r"\s\s|\t|[>|$#+⎿●❯✓✗✔✖⚠{<=/\[]|--|[A-Z]{1,2} {2}|\d{2,4}[-:/]\d\d|[\w./\\-]{1,200}[:(]\d"
    r"|(?i:(?:npm |\w{0,40})(?:error|exception|warn(?:ing)?|err!|notice)"
    r"|info|debug|fatal|hint|help|remote|panic)"
    r"(?:\[\w{1,20}\])?:|npm "
    r"|(?:ERROR|WARN\w{0,3}|INFO|DEBUG|FAIL\w{0,2}|PASS\w{0,2}|Traceback)\b|commit [0-9a-f]{7}"
)
_HEADING = re.compile(r"#{1,6} |-{3}|={3}")
# What comes after such a colon is someone else's.
_REPORTS = re.compile(
    r"(?i)\b(?:says?|said|wrote|writes|reads|prints?|printed|shows?|got|get|feedback|comments?|review(?:er)?|error"
    r"|output|logs?|message|issue|ticket|readme|docs?|this|following|regarding|re|text"
    r"|translate|from \S{1,40})"
    r"(?: \w{1,20}){0,2} ?[:\uff1a](?:\s|$)"
)
_NAMES_ANOTHER = re.compile(
    r"(?i)\b(?:wrote|said|says|writes)$|\b(?:got|copied|took|found) (?:this|these) (?:from|in|on)\b"
    r"|\b(?:comments?|feedback|review|message|note) (?:from|by) \S{1,40} ?(?:$|[-\u2013\u2014])"
    r"|\bhad a rule\b"
)
_ANNOUNCES_RULES = re.compile(
    r"(?i)\b(?:rules?|conventions?|remember|from now|going forward|in mind|always|never)\b"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!etc\.)(?<! \.)\s{1,9}|(?<=[。！？])")
_QUOTED = re.compile(r"\"[^\"]{1,400}\"|“[^”]{1,400}”|(?<!\w)'[^']{1,400}'(?!\w)")
_HIDDEN_STOPS = str.maketrans(".!?:", "____")


def own_sentences(message: str) -> list[str]:
    lines = list(_own_lines(_BLOCK.sub("\n\n```\n\n", message[:_SCANNED_CHARS].replace("\r\n", "\n"))))
    if sum(map(len, lines)) > MAX_MESSAGE_CHARS:
        return []
    return [each for line in lines for each in _sentences(line) if 0 < len(each) <= _SENTENCE_CHARS]


def without_quotes(sentence: str) -> str:
    return _QUOTED.sub("QUOTE_D", sentence)


def _own_lines(text: str) -> Iterator[str]:
    paragraphs = [each.split("\n") for each in re.split(r"\n\s{0,80}\n", text.strip()) if each.strip()]
    for number, lines in enumerate(paragraphs):
        following = [line for each in paragraphs[number + 1 : number + 2] for line in each]
        # Amid a program's output, a line that reads like prose is output too.
        is_mixed = any(map(_is_pasted, lines))
        for at, line in enumerate(_unwrapped(lines) if not is_mixed else lines[: not number]):
            if _HEADING.match(line) or _NAMES_ANOTHER.search(line[:_SENTENCE_CHARS].rstrip()):
                return
            if _is_pasted(line):
                continue
            line, masked = line.strip(), _masked(line.strip())
            if line.endswith((":", "\uff1a")) and not _ANNOUNCES_RULES.search(line):
                yield line
                if not all(map(_is_set_off, lines[at + 1 :] or following)):
                    return
            elif report := _REPORTS.search(masked.rstrip(": ") if _ANNOUNCES_RULES.search(line) else masked):
                yield line[: report.end()]
                return
            else:
                yield line[marker.end() :] if (marker := _MARKER.match(line)) else line
        if is_mixed and not all(map(_is_set_off, lines[not number :])):
            return  # Where unmarked output ends is not known.


def _is_pasted(line: str) -> bool:
    return line == "```" or (bool(_OF_A_MACHINE.match(line)) and not _MARKER.match(line))


def _is_set_off(line: str) -> bool:
    return line.startswith(("```", ">", "  ", "\t"))


def _unwrapped(lines: list[str]) -> list[str]:
    """A line that breaks off in the midst of a sentence goes on in the next."""
    joined: list[str] = []
    for line in lines:
        if (
            joined
            and (joined[-1].endswith(",") or len(joined[-1]) > 60)
            and line[:1].islower()
            and joined[-1][-1] not in ".!?:"
        ):
            joined[-1] += f" {line}"
        else:
            joined.append(line)
    return joined


def _masked(line: str) -> str:
    """As long as the line, with no stops inside quotes or code."""
    return re.sub(
        rf"{_QUOTED.pattern}|`[^`]{{1,200}}`", lambda found: found[0].translate(_HIDDEN_STOPS), line
    )


def _sentences(line: str) -> Iterator[str]:
    start = 0
    for end in _SENTENCE_END.finditer(_masked(line)):
        yield line[start : end.start()].strip()
        start = end.end()
    yield line[start:].strip()
