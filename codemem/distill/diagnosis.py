"""The root cause, quoted from the agent's or the author's own words."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from codemem.model import FileChange
from codemem.parsing.words import is_identifier, words

MAX_QUOTE_CHARS = 480
_SCANNED_CHARS = 12_000
_MIN_WORDS = 5
_MIN_SCORE = 2.0
_HEDGE_COST, _ASIDE_COST, _PLAN_COST = 1.5, 3.0, 1.5
_NAME_GAIN, _MAX_NAMES, _LATENESS_GAIN = 0.6, 3, 1.5

_FAULT = r"(?:issue|problem|bug|error|failure|crash|regression|culprit|reason|cause)"
_CUES = (
    (4.0, re.compile(r"\broot cause\b|根本原因|原因是|原因在于|问题在于")),
    (3.0, re.compile(rf"^(?:the )?(?:actual |real )?{_FAULT}(?: identified| found| analysis)?(?::|$)")),
    (3.0, re.compile(rf"\bthe (?:\w{{1,12}} )?{_FAULT}(?: here)? (?:is|was|lies|comes|stems|arises)\b")),
    (3.0, re.compile(r"\b(?:is|was|are|were) caused by\b|\b(?:occur|happen|fail|crash)\w{0,3} because\b")),
    (2.0, re.compile(rf"\b(?:found|see|spotted|identified|understand) the (?:\w{{1,12}} )?{_FAULT}\b")),
    (2.0, re.compile(rf"\b{_FAULT} (?:occur|happen)\w{{0,3}} (?:when|in)\b|\bturns out\b|\bthat's why\b")),
    (1.5, re.compile(r"\b(?:because|which causes|causing|was missing|never (?:gets|checks|calls))\b|因为")),
)
_ANY_CUE = re.compile(
    r"caus|issue|problem|bug|error|fail|crash|regress|culprit|reason|turns out|why|miss|never|因|问题"
)
_HEDGE = re.compile(
    r"\b(?:likely|might|may be|maybe|perhaps|probably|possibly|seems?|suspect|could be|must be|guess|suggests?"
    r"|hypothesis|wonder|whether|if the (?:issue|problem|bug))\b|\?$"
)
_ASIDE = re.compile(
    r"\b(?:my (?:test|script|repro\w{0,9}|sed|edit|change|fix|previous|patch|command|implementation)"
    r"|(?:repro\w{0,9}|test|verification) script|(?:test|python|conda) environment|environment (?:issue|problem)"
    r"|not installed|unrelated|not related|pre-?existing|sed\b|pip\b|python version|testbed|i (?:forgot|made|used)"
    r"|(?:is|was) (?:now )?(?:fixed|resolved|reproduced|confirmed|solved|gone)|indentation ?error)"
)
_PLAN = re.compile(
    r"^(?:\w{1,9}[,!] )?(?:now,? )?(?:let me|let's|i'll|i will|i need|i should|i want|we need|next,)"
)
_FENCE = re.compile(r"^[ \t]{0,12}```", re.MULTILINE)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.) (?=[A-Z`])|(?<=[。！])")
_MARKUP = re.compile(r"^(?:#{1,6}|[-*•]|\d{1,2}\.) ")
_REMEDY = re.compile(r"(?:the |my |proposed )?(?:fix|solution|change|summary|testing|verification|to fix)")


@dataclass(frozen=True, slots=True)
class Diagnosis:
    quote: str
    strength: float
    at: int


def diagnoses(prose: str, at: int) -> Iterator[Diagnosis]:
    """Each passage of `prose` that reads as the explanation of a fault."""
    prose = prose[:_SCANNED_CHARS]
    if not _ANY_CUE.search(prose.lower()):
        return
    sentences = list(_sentences(prose))
    for index, sentence in enumerate(sentences):
        lower = sentence.lower()
        if not _ANY_CUE.search(lower) or _PLAN.match(lower):
            continue
        strength = next((strength for strength, cue in _CUES if cue.search(lower)), 0.0)
        if strength and (quote := _quote(sentences[index : index + 8])):
            said = f"{sentence} {quote}".lower()
            doubt = _HEDGE_COST * bool(_HEDGE.search(said)) + _ASIDE_COST * bool(_ASIDE.search(said))
            yield Diagnosis(quote, strength - doubt, at)


def root_cause(found: Iterable[Diagnosis], fix: Iterable[FileChange]) -> Diagnosis | None:
    """The diagnosis that is firmest, latest and most about the code that was changed."""
    found = [diagnosis for diagnosis in found if diagnosis.strength > 0]
    names = _names(fix)

    def score(order: int) -> float:
        shared = len(names.intersection(words(found[order].quote)))
        lateness = _LATENESS_GAIN * (order + 1) / len(found)
        return found[order].strength + _NAME_GAIN * min(shared, _MAX_NAMES) + lateness

    best = max(range(len(found)), key=score, default=None)
    return found[best] if best is not None and score(best) >= _MIN_SCORE else None


def _names(fix: Iterable[FileChange]) -> set[str]:
    names: set[str] = set()
    for change in fix:
        names.update(words(change.path.rpartition("/")[2].partition(".")[0]))
        for hunk in change.hunks:
            names.update(words(" ".join(hunk.symbols)))
            names.update(filter(is_identifier, words(" ".join(hunk.removed[:40] + hunk.added[:40]))))
    return names


def _sentences(prose: str) -> Iterator[str]:
    """Sentences and list items outside code blocks; an empty string marks a heading or a code block."""
    for text in _FENCE.split(prose)[::2]:
        for line in text.split("\n"):
            if line.startswith("#"):
                yield ""
            plain = _MARKUP.sub("", line.strip()).replace("**", "")
            yield from (sentence for sentence in _SENTENCE_END.split(plain) if sentence)
        yield ""


def _quote(sentences: list[str]) -> str:
    """The first sentence, unless it only announces the cause, and those that carry its thought on."""
    first, *rest = sentences
    announces = len(words(first)) < _MIN_WORDS + 3 and not re.search(r"`|because|\bthat\b|: \w", first)
    kept = [] if announces else [first]
    for sentence in rest:
        lower = sentence.lower()
        if not sentence or _PLAN.match(lower) or _REMEDY.match(lower):
            break
        if kept and len(" ".join([*kept, sentence])) > MAX_QUOTE_CHARS:
            break
        kept.append(sentence)
    while len(kept) > 1 and kept[-1].endswith(":"):
        kept.pop()
    quote = " ".join(kept)
    if len(words(quote)) < _MIN_WORDS or (quote.endswith(":") and " that " not in quote):
        return ""
    return quote if len(quote) <= MAX_QUOTE_CHARS else quote[:MAX_QUOTE_CHARS].rsplit(" ", 1)[0] + " …"
