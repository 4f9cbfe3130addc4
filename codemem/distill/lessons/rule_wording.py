"""The forms in which people state a rule, and the features by which a model tells whether they do."""

import re
from collections.abc import Iterator

from codemem.distill.linear_model import Features, bag_of
from codemem.distill.tasks.wording import tokens_of
from codemem.parsing.own_words import without_quotes
from codemem.parsing.words import terms

_OPENING_TOKENS, _TOPIC_TERMS, _BRIEF_TOKENS, _EARLIER_TOKENS = 4, 6, 24, 14
# A rule says that it lasts, or that it is everyone's. That only nominates a sentence: most with such a word
# describe a bug or a feature. These must open their clause, as in "always add" and not in "it always adds".
_OPENS_A_RULE = (
    r"always(?! (?:good|nice|great|better|best|happy|glad|fun|worth|an?|the)\b)|never"
    r"|(?:(?:every|each|any) ?time|whenever) (?:you|we)"
    r"|next time|in (?:the )?future|as a rule|by convention|for future reference|house style"
    r"|standing (?:rule|request|instruction)|make it a (?:rule|habit)|i (?:always|never) want"
    r"|(?:our|the) (?:convention|rule|policy)(?: here)? is"
    r"|(?:before|after|with|for) (?:every|each) (?:commit|push|pr|pull request|merge|release|change|edit)"
    r"|(?:every|each|all|any) (?:\w{1,20} ){1,3}(?:needs?|must|gets?)"
    r"|in (?:this|our) (?:repo|monorepo|repository|project|code ?base|team)"
    r"|we(?: all| only| now| don'?t| do not| no longer|'re|'ve| are| have| should be)?"
    r" (?:use|using|prefer|switched to|moved to|follow|allow)"
)
_STANDS_ANYWHERE = (
    r"from (?:now|here) on|(?:going|moving) forward"
    r"|(?:must|should|always|never)(?= .{1,120} in (?:this|our) (?:repo|repository|project|code ?base)\b)"
    r"|immer|nie(?:mals)?|ab (?:jetzt|sofort)|wir (?:nutzen|benutzen|verwenden)|siempre|nunca"
    r"|usamos|en adelante"
    r"|a partir de (?:ahora|agora)|toujours|jamais|désormais|on utilise|nous utilisons|sempre"
    r"|всегда|никогда|используем|впредь|отныне"
)
_WITHOUT_SPACES = "总是|永远|始终|一律|以后|我们用|我们使用|必ず|常に|今後|絶対に"
_LASTING = re.compile(rf"(?i)\b(?:(?P<opens>{_OPENS_A_RULE})|{_STANDS_ANYWHERE})\b|{_WITHOUT_SPACES}")
_NEVER = re.compile(r"(?i)\b(?:(?:don'?t|do not) ever|under no circumstances(?: should you)?)\b")
_CLAUSE_BREAK = re.compile(r"(?i)[,;:(\uff0c\u3001]| [-\u2013\u2014] |\b(?:and|so)\b")
_LEAD_IN = frozenset(
    terms(
        "pls plz ok okay oh yes yeah nope btw fyi remember keep mind note make sure need expect record way "
        "important "
        "add put update save write memory CLAUDE.md AGENTS.md GEMINI.md rule general really actually"
    )
)
_NO_LEAD_IN = re.compile(
    r"(?i)\b(?:it|they|if|when|where|which|why|because|is|are|was|does|did|i(?! want| expect|'d| need))\b"
    r"|\)|^\W{0,3}you $"
)


_FOR_NOW = re.compile(
    r"(?i)\b(?:for now|this once|for (?:this|the current) (?:task|one|pr|ticket|session|branch)"
    r"|for today)\b"
)
_TAKEN_BACK = re.compile(
    r"(?i)\W{0,3}(?:just kidding|jk\b|kidding|or (?:is|should|do)\b|that was (?:silly|a joke))"
)
# Without what came before, nobody could follow it.
_LEANS_BACK = re.compile(
    r"(?i)\W{0,3}(?:\w{1,9} )?(?:always|never) \w{1,20} (?:it|them)\b|.{0,200} there\W{0,3}$"
)
_WITHDRAWS = re.compile(
    r"(?i)\b(?:forget (?:what i said|(?:the|that|my) rule) about|(?:stop|no longer|no more) \w{1,20}ing)\b"
)


def is_for_now(sentence: str, following: str) -> bool:
    """Whether its writer limits it or takes it back, or it cannot stand alone."""
    is_asked = sentence.endswith("?") and bool(_LASTING.match(sentence))
    return is_asked or bool(
        _FOR_NOW.search(sentence) or _LEANS_BACK.match(sentence) or _TAKEN_BACK.match(following)
    )


def withdraws(sentence: str) -> bool:
    """It may end an earlier rule, though it would be none by itself."""
    return bool(_WITHDRAWS.search(sentence))


def rule_features(sentence: str) -> Features:
    """Empty for a sentence that has none of the forms."""
    text = _NEVER.sub("never", without_quotes(sentence).replace("\u2019", "'"))
    if not (found := next(_nominations(text), None)):
        return {}
    word, after = found[0].lower(), [*tokens_of(text[found.end() :]), "$", "$"]
    clause = ["^", *tokens_of(_CLAUSE_BREAK.split(text[: found.start()])[-1])]
    around = (
        f"is {word}",
        f"{min(len(terms(text[: found.start()])), _OPENING_TOKENS)} terms before",
        *(f"after {' '.join(clause[-size:])}" for size in (1, 2)),
        f"before {after[0]}",
        f"{word} before {after[0]}",
        f"before an ending {_ending(after[0])}",
        f"second {after[1]}",
        *(f"about {term}" for term in terms(text[found.end() :])[:_TOPIC_TERMS]),
    )
    return _wording(tokens_of(text), sentence) | dict.fromkeys(around, 0.5)


def correction_features(sentence: str) -> Features:
    """Empty for a long sentence, which nobody says twice."""
    tokens = tokens_of(without_quotes(sentence))
    return _wording(tokens, sentence) if len(tokens) <= _BRIEF_TOKENS else {}


def _nominations(text: str) -> Iterator[re.Match[str]]:
    for found in _LASTING.finditer(text):
        before, rest = text[: found.start()], text[found.end() :]
        lead_in = _CLAUSE_BREAK.split(before)[-1]
        opens = _LEAD_IN.issuperset(terms(lead_in)) and not _NO_LEAD_IN.search(lead_in)
        if not found["opens"] or (opens and terms(rest) and len(tokens_of(before)) <= _EARLIER_TOKENS):
            yield found


def _wording(tokens: list[str], sentence: str) -> dict[str, float]:
    shape = {"asks": sentence.endswith(("?", "\uff1f")), "length": len(tokens) ** 0.5 / 4}
    return bag_of("word", tokens, 2.5) | bag_of("first", ["^", *tokens[:_OPENING_TOKENS]], 1.5) | shape


def _ending(word: str) -> str:
    """It tells "always crashes" from "always check"."""
    return next((ending for ending in ("ss", "s", "ed", "ing") if word.endswith(ending)), "")
