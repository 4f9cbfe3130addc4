"""The pages of the manual, and the parts of them that tests read."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent
PAGES = {path.stem: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
FENCE = re.compile(r"^(`{3,})(\w*)\n(.*?)^\1$", re.M | re.S)
HEADING = re.compile(r"^#+ (.+)$", re.M)


@dataclass(frozen=True)
class Block:
    heading: str
    language: str
    text: str


def text_of(page):
    return PAGES[page].read_text()


def prose(page):
    return FENCE.sub("", text_of(page))


def spans(page):
    return [span.replace("\\|", "|") for span in re.findall(r"`([^`\n]+)`", prose(page))]


def blocks(page):
    text = text_of(page)
    return [
        Block(HEADING.findall(FENCE.sub("", text[: fence.start()]))[-1], fence[2], fence[3])
        for fence in FENCE.finditer(text)
    ]


def example(page, heading, language="sh"):
    """The first block of a section."""
    return next(b.text for b in blocks(page) if (b.heading, b.language) == (heading, language))


def listed(page, heading):
    """The code that opens the items of a section's lists, up to their colons."""
    section = HEADING.split(prose(page).partition(f"# {heading}\n")[2])[0]
    return [
        name for head in re.findall(r"^- (`.+?`):", section, re.M) for name in re.findall("`(.+?)`", head)
    ]
