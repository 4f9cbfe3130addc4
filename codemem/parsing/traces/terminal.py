"""What terminals and CI services add to a program's output."""

import re

# Left as strings, for `re` to compile on first use: most texts need none of them.
_COLOUR = r"\x1b\[[0-9;?:]{0,30}[A-Za-z]"
_CLOCK = r"\d\d:\d\d:\d\d"
_MOMENT = rf"\d{{4}}-\d\d-\d\dT{_CLOCK}(?:\.\d{{1,9}})?Z"
_JOB_AND_STEP = r"(?:[^\t\n]{1,200}+\t){2}\ufeff?"  # `gh run view --log`
_STREAM = r" [0-9a-f]{2}[OE](?:[ +]|(?=\n))"  # GitLab
_STAMP = rf"\n(?:(?:{_JOB_AND_STEP})?{_MOMENT}(?:{_STREAM}| |(?=\n))|\[(?:{_MOMENT}|{_CLOCK})\] ?)"
_MARKER = r"\n(?:##\[(?:error|warning|group|endgroup)\]|section_(?:start|end):\d{1,12}:\S{1,200})"


def plain(text: str) -> str:
    """The text without colour codes, carriage returns, and the timestamps and markers of CI."""
    if "\x1b" in text:
        text = re.sub(_COLOUR, "", text)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = "\n" + text.removeprefix("\ufeff") + "\n"
    if re.search(r":\d\d:\d\d", text):
        text = _without_clocks(re.sub(_STAMP, "\n", text))
    if "\n##[" in text or "\nsection_" in text:
        text = re.sub(_MARKER, "\n", text)
    return text[1:-1]


def _without_clocks(text: str) -> str:
    """Jenkins puts one space or two after the time, and any more are the program's own."""
    gap = 1 if re.search(rf"\n{_CLOCK} [^ \n]", text) else 2
    return re.sub(rf"\n{_CLOCK}(?: {{1,{gap}}}|(?=\n))", "\n", text)
