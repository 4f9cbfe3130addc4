"""Whether a prompt starts a new task or belongs to the one in hand."""

import re

from codemem.parsing.words import STOP_WORDS, is_identifier, terms, words

_NUDGE_WORDS = STOP_WORDS | frozenset(
    """yes yeah yep y ok okay k sure fine good great nice perfect cool awesome lgtm right correct sounds looks
    works worked go ahead continue proceed carry keep going next resume finish done try retry apply make
    change changes fix commit push run rerun test tests pass passes passed thank thx hi hello hey nope option
    first second both approved agreed exactly work way plan implement""".split()  # noqa: SIM905
)
_CHINESE_NUDGE = re.compile(r"(?:[好是对行嗯的吧了请\W]|继续|可以|谢谢|没问题){1,20}")
_REACTION = re.compile(
    r"(?:no\b[,.!]|nope\b|wait\b|hmm|actually\b|instead\b|yes\b[,.!]? (?:but|and|please|do|go|use)|try\b"
    r"|(?:please )?(?:revert|undo|continue|go on|keep going)\b|same (?:error|problem|failure)|why did you"
    r"|(?:that|this|it|your \w{1,12})(?:'s| is| did| does| has| was)?(?:n't| not| still| broke| wrong| fail)"
    r"|(?:[\w']{1,20},? ){0,3}still (?:fail|broken|get|see|crash|happen|wrong|not|doesn|the same)|还是|不对)",
    re.IGNORECASE,
)
_HARNESS_NOTICE = re.compile(
    r"exactly one (?:action|command|bash|tool)|format(?:ting)? error|not formatted correctly|no tool calls? found"
    r"|(?:last )?command .{0,300}timed out|continue (?:working )?on (?:the task|whatever)",
    re.IGNORECASE | re.DOTALL,
)
_POINTS_BACK = frozenset({"it", "that", "them", "those", "your", "you"})
_SHORT_WORDS = 12
_OPENING_CHARS = 400
_SHARED_TERMS = 0.5


def is_nudge(prompt: str) -> bool:
    """ "Yes, go on": a prompt that names nothing."""
    if len(prompt) > _OPENING_CHARS:
        return False
    return bool(_CHINESE_NUDGE.fullmatch(prompt.strip())) or all(
        word.lower() in _NUDGE_WORDS or len(word) == 1 for word in words(prompt)
    )


def is_harness_notice(prompt: str) -> bool:
    return bool(_HARNESS_NOTICE.search(prompt[:_OPENING_CHARS]))


def follows_up(prompt: str, context: str) -> bool:
    """Whether `prompt` reacts to the work in hand, of which `context` holds the task and the last words."""
    opening = prompt.strip()[:_OPENING_CHARS]
    if _REACTION.match(opening):
        return True
    said = words(opening)
    if len(said) > _SHORT_WORDS:
        return False
    known = set(terms(context))
    if any(is_identifier(word) and word.lower() not in known for word in said):
        return False
    own = [term for word in said if word.lower() not in _NUDGE_WORDS for term in terms(word)]
    fresh = [term for term in own if term not in known]
    points_back = not _POINTS_BACK.isdisjoint(word.lower() for word in said)
    return points_back and (len(fresh) <= 2 or len(fresh) <= _SHARED_TERMS * len(own))
