"""The root cause, quoted from the agent's or the author's own words."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from codemem.distill.cause.passages import is_label, leans_back, quote_from, sentences_of
from codemem.model.episodes import Episode, FileChange
from codemem.parsing.words import is_identifier, terms, words

MAX_KEPT = 24
_PER_MESSAGE = 3
_SCANNED_CHARS = 12_000
_SCANNED_LINES = 40

_MIN_SCORE = 2.5
_LABELLED, _NAMES_A_DEFECT = 3.0, 1.2
_FEW = 4
_HEDGE_COST, _FRAGMENT_COST, _MUSING_COST, _SUPERSEDED_COST = 1.5, 1.5, 1.5, 1.0
_ECHO_COST, _OFF_TOPIC_COST, _AFTERTHOUGHT_COST = 1.0, 1.5, 1.0
_NAME_GAIN, _MAX_NAMES, _MECHANISM_GAIN, _LATENESS_GAIN, _ACTED_ON_GAIN = 0.5, 3, 0.7, 1.0, 1.0
_ACTED_ON_WITHIN = 2  # Records between a diagnosis and the edit that follows from it.
_ECHO_SHARE = 0.85

_FAULT = r"(?:issue|problem|bug|error|failure|crash|regression|culprit|reason|cause)"
_DEFECT = re.compile(
    r"\b(?:instead of|(?:is|was|were) missing|never|hard-?cod\w{1,3}|fail(?:s|ed) to|ignore[sd]|incorrectly"
    r"|(?:does|did|was|were)(?:n't| not) (?:\w{1,12}ly )?(?:check|handl|pass|call|account|conver|preserv"
    r"|updat|clos|clear|reset|restor|escap|copy|copi|includ|consider|set|defin|implement|await)\w{0,6}"
    r"|wrongly|unconditionally|overwrites|assume[sd]|lacks|off[- ]by[- ]one|causes the (?:bug|issue"
    r"|error))\b|没有"
)
_CONSEQUENCE = re.compile(
    r"\b(?:because|caus(?:es|ed|ing)|prevents|without \w{2,12}ing)\b|, so (?!i\b|we\b|let|that\b)|因为|导致"
    r"|由于|所以"
)
_CUES = (
    (4.0, re.compile(rf"\broot cause\b|\b(?:real|actual|underlying) {_FAULT} (?:is|was)\b|根本原因|根因")),
    (3.0, re.compile(rf"\bthe (?:\w{{1,12}} )?{_FAULT}(?: here)? (?:is|was|lies|comes|stems|arises)\b")),
    (3.0, re.compile(r"\b(?:is|was|are|were) caused by\b|\b(?:occur|happen|crash)\w{0,3} because\b")),
    (3.0, re.compile(r"\bturns out\b|\bis the culprit\b|原因是|原因在于|问题在于|问题出在|问题是|是因为")),
    (2.5, re.compile(rf"\b(?:found|see|spotted|identified) (?:the (?:\w{{1,12}} )?{_FAULT}\b|it[.!:])")),
    (
        2.0,
        re.compile(
            rf"\b{_FAULT} (?:occur|happen)\w{{0,3}} (?:when|in)\b|\bthat's why\b|\bfail\w{{0,3}} because"
        ),
    ),
    (_NAMES_A_DEFECT, _DEFECT),
    (1.0, _CONSEQUENCE),
)
_HEDGE = re.compile(
    r"\b(?:likely|might|may be|maybe|perhaps|probably|possibly|seems?|suspect|could be|must be|guess"
    r"|suggests?|hypothesis|wonder|would have)\b|可能|也许"
)
_NO_STATEMENT = re.compile(
    r"^(?:\w{1,9}[,!] )?(?:now,? |but |so |and )?(?:let me|let's|i'll|i will|i need|i should|i want|we need"
    r"|next,|if (?:i|we)\b|to (?:fix|find|understand)|i (?:also |have |did |can |could )?(?:add|implement"
    r"|chang|writ|updat|creat|not)|(?:the|my|this) (?:fix|solution|change|patch)\b|(?:add|chang|updat"
    r"|modifi|verifi)ed\b|让我|(?:add|change|update|use|modify|remove) |the goal|this (?:allows|ensures"
    r"|makes)|the error is `)|[?\uff1f]$"
)
# Remarks on the agent's own work or machine, on the request's wording, and on the bug being gone.
_ASIDE = re.compile(
    r"\b(?:my\b|our (?:\w{1,12} )?(?:test|script|repro|edit|change|fix|patch)|verified that|(?:this"
    r"|fix) is (?:also )?(?:fine|correct)|when i\b|i'm not|(?:repro\w{0,9}|test|verification) (?:script"
    r"|case|setup)|(?:test|python|conda|this) environment|environment (?:issue|problem)|not installed"
    r"|unrelated to|not related|pre-?existing|sed\b|pip\b|python version|i (?:forgot|made|used|created"
    r"|added|wrote|removed|changed|missed|introduced)|(?:is|was) (?:now )?(?:fixed|resolved|reproduced"
    r"|confirmed|solved|gone)|indentation ?error|(?:issue|problem) (?:is|was) (?:about|asking|request|to\b"
    r"|\"|titled|described|specifically about)|the known|issue (?:reported|requested|is reported)"
    r"|error is (?:the )?(?:same|expected)|the mock\b|(?:issue|pr)(?: description)? (?:says|mentions|states"
    r"|suggests|describes|asks)|tests? (?:expects?|asserts?)|tests? (?:is "
    r"|are )?(?:still )?fail\w{0,3} because|(?:should|will) now|now (?:correctly|properly|works))"
)
_MUSING = re.compile(r"\b(?:i|we (?:need|should|can|want)|should be (?:fine|safe|enough))\b(?![.`])")


@dataclass(frozen=True, slots=True)
class Diagnosis:
    quote: str
    cue: float
    """How plainly it is put forward as the cause."""
    strength: float
    at: int


def with_diagnoses(kept: tuple[Diagnosis, ...], prose: str, at: int) -> tuple[Diagnosis, ...]:
    """`kept` and the passages of `prose` that explain a fault; when there are too many, the firmest."""
    sentences = sentences_of(prose[:_SCANNED_CHARS])
    found = []
    for index, sentence in enumerate(sentences):
        if (cue := _cue(sentence.text)) and (quote := quote_from(sentences, index)):
            strength = 0.0 if _ASIDE.search(f"{sentence.text} {quote}".lower()) else cue + _clarity(quote)
            found += [Diagnosis(quote, cue, strength, at)] if strength > 0 else []
    return _firmest((*kept, *_firmest(found, _PER_MESSAGE)), MAX_KEPT)


def root_cause(found: Sequence[Diagnosis], episode: Episode) -> Diagnosis | None:
    """The diagnosis that is firmest, latest and most about the code that was changed."""
    if len(found) > _FEW:
        # An agent that thinks aloud says "because" of everything, above all while it checks its own edit.
        edited = min(episode.edits_at, default=episode.end)
        found = [d for d in found if d.cue > _NAMES_A_DEFECT or (d.cue == _NAMES_A_DEFECT and d.at <= edited)]
    if not found:
        return None
    names, asked = _names(episode.fix), set(terms(episode.task))

    def score(diagnosis: Diagnosis) -> float:
        return diagnosis.strength + _relevance(diagnosis.quote, names, asked) + _timing(diagnosis.at, episode)

    best = max((d for d in found if not _is_detour(d, episode, names, asked)), key=score, default=None)
    return best if best and score(best) >= _MIN_SCORE else None


def _is_detour(diagnosis: Diagnosis, episode: Episode, names: set[str], asked: set[str]) -> bool:
    """Trouble met on the way from the first edit to the end, which shares no word with task or fix."""
    on_the_way = (
        min(episode.edits_at, default=episode.end) < diagnosis.at < episode.end - 1 - _ACTED_ON_WITHIN
    )
    topic = set(terms(diagnosis.quote)).difference(terms("issue problem bug error"))
    return on_the_way and names.isdisjoint(words(diagnosis.quote)) and asked.isdisjoint(topic)


def _cue(sentence: str) -> float:
    lower = sentence.lower()
    if _NO_STATEMENT.search(lower):
        return 0.0
    cues = () if lower.isascii() and not _any_cue().search(lower.encode()) else _CUES
    strength = next((strength for strength, cue in cues if cue.search(lower)), 0.0)
    if strength <= _NAMES_A_DEFECT and lower.startswith(("if ", "`test_", "test_")):
        return 0.0
    return max(strength, _LABELLED * is_label(sentence))


@cache
def _any_cue() -> Any:
    """Most sentences have none, which RE2 finds out in one pass."""
    import re2

    union = "|".join(cue.pattern for _, cue in _CUES)
    return re2.compile(re.sub(r"\(\?![^()]*\)", "", union).encode())  # RE2 has no look-ahead.


def _clarity(quote: str) -> float:
    lower = quote.lower()
    return (
        _MECHANISM_GAIN * bool(_DEFECT.search(lower) or _CONSEQUENCE.search(lower))
        - _HEDGE_COST * bool(_HEDGE.search(lower))
        - _MUSING_COST * bool(_MUSING.search(lower))
        - _FRAGMENT_COST * leans_back(quote)
    )


def _firmest(found: Sequence[Diagnosis], count: int) -> tuple[Diagnosis, ...]:
    return tuple(sorted(found, key=lambda each: (-each.strength, -each.at))[:count])


def _relevance(quote: str, names: set[str], asked: set[str]) -> float:
    said, own = set(words(quote)), set(terms(quote))
    shared = len(names & said)
    is_off_topic = bool(names) and not shared and any(map(is_identifier, said))
    is_echo = len(own & asked) >= _ECHO_SHARE * len(own)
    return _NAME_GAIN * min(shared, _MAX_NAMES) - _OFF_TOPIC_COST * is_off_topic - _ECHO_COST * is_echo


def _timing(at: int, episode: Episode) -> float:
    """What led to an edit, or sums the work up, counts for more than what is said while checking it."""
    edits = episode.edits_at
    is_acted_on = any(0 <= edit - at <= _ACTED_ON_WITHIN for edit in edits)
    is_closing = bool(edits) and at >= episode.end - 1 - _ACTED_ON_WITHIN
    is_afterthought = bool(edits) and at > max(edits) and not is_closing
    is_superseded = any(at < (attempt.failure.at or 0) for attempt in episode.attempts)
    return (
        _LATENESS_GAIN * (at - episode.start) / max(1, episode.end - episode.start)
        + _ACTED_ON_GAIN * (is_acted_on or is_closing)
        - _AFTERTHOUGHT_COST * is_afterthought
        - _SUPERSEDED_COST * is_superseded
    )


def _names(fix: Iterable[FileChange]) -> set[str]:
    names: set[str] = set()
    for change in fix:
        names.update(words(change.path.rpartition("/")[2].partition(".")[0]))
        for hunk in change.hunks:
            names.update(words(" ".join(hunk.symbols)))
            names.update(filter(is_identifier, words(" ".join(hunk.lines[:_SCANNED_LINES]))))
    return names
