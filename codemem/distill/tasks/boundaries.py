"""Whether a prompt starts a new task or belongs to the one in hand."""

import re

from codemem.parsing.testlogs import read_test_log
from codemem.parsing.traces import find_failures
from codemem.parsing.words import STOP_WORDS, is_identifier, terms, words

_NUDGE_WORDS = STOP_WORDS | frozenset(
    """yes yeah yep y ok okay k sure fine good great nice perfect cool awesome lgtm right correct sounds looks
    works worked go ahead continue proceed carry keep going next resume finish done try retry apply make
    change changes fix fixed commit push run rerun test tests pass passes passed thank thx hi hello hey nope
    option first second both approved agreed exactly work way plan implement lot actually wait hmm
    job""".split()  # noqa: SIM905
)
_CHINESE_NUDGE = re.compile(r"(?:[好是对行嗯的吧了请\W]|继续|可以|谢谢|没问题){1,20}")
_GREETING = re.compile(
    r"(?i)(?:\W{0,4}(?:hi|hello|hey|there|good (?:morning|afternoon|evening)|are you there"
    r"|how are you(?: doing)?(?: today)?|thanks|thank you|你好)){1,4}\W{0,9}"
)
_ABOUT_TESTS = re.compile(r"(?i)\b(?:fix|make|run|why)\b.{0,40}\btests?\b")
_NEW_TOPIC = re.compile(
    r"(?i)\b(?:new|next|another|different|separate|second|unrelated) (?:task|bug|issue|thing|question"
    r"|topic)\b|(?:^|[.!] )(?:unrelated|separately|moving on|next)[,:]|另一个|另外|新任务"
)
_REACTION = re.compile(
    r"no\b[,.!]|nope\b|instead\b|yes\b[,.!]? (?:but|and|please|do|go|use)|why did you|did you\b"
    r"|(?:please )?(?:revert|undo) (?:that|it|this|your|the (?:last|change))|(?:please )?(?:go on"
    r"|keep going)\b|(?:\w{1,9},? ){0,3}same (?:error|problem|failure|result)|your (?:fix|change|patch"
    r"|edit)\b|(?:\w{1,9}[,.] )?(?:that|this|it)(?:(?: did| does)(?:n't| not) (?:work|help|fix|compile"
    r"|build|change)|(?:'s| is| was)(?:n't| not) (?:right|it|what|work|fix|enough|the|quite)|(?:'s"
    r"| is) wrong| broke| made)|(?:(?:i|i'm|it|it's|that|this|they|the|tests?|but|is|are"
    r"|hmm),? ){0,3}still\b|还是|不对|不行|没用|仍然",
    re.IGNORECASE,
)
_STEERS = re.compile(r"(?i)\b(?:instead|again|still|rather|as well|too)\b|^(?:wait|hmm|actually|don't|but)\b")
_HARNESS_NOTICE = re.compile(
    r"exactly one (?:action|command|bash|tool)|\A\W{0,3}format(?:ting)? error[:.!\n]|no tool calls? found"
    r"|(?:output|response|reply) was not formatted correctly|(?:last command .{0,300}|\Acommand )timed out"
    r"|continue (?:working )?on (?:the task|whatever)|\A\[request interrupted"
    r"|\Athis session is being continued",
    re.IGNORECASE | re.DOTALL,
)
_POINTS_BACK = frozenset({"it", "that", "this", "them", "those"})
_SHORT_WORDS = 20
_OPENING_CHARS = 400
_SCANNED_CHARS = 20_000
_FEW_TERMS = 2
_FRESH_SHARE = 0.5


def is_nudge(prompt: str) -> bool:
    """Whether the prompt names nothing, like "Yes, go on"."""
    if len(prompt) > _OPENING_CHARS:
        return False
    return bool(_CHINESE_NUDGE.fullmatch(prompt.strip())) or all(
        word.lower() in _NUDGE_WORDS or len(word) == 1 for word in words(prompt)
    )


def is_greeting(prompt: str) -> bool:
    return bool(_GREETING.fullmatch(prompt))


def states_a_task(prompt: str) -> bool:
    """Whether it can open an episode. "Fix the tests" can, though later on it would only be a nudge."""
    return not is_nudge(prompt) or bool(_ABOUT_TESTS.search(prompt))


def is_harness_notice(prompt: str) -> bool:
    return bool(_HARNESS_NOTICE.search(prompt[:_OPENING_CHARS]))


def changes_topic(prompt: str) -> bool:
    return bool(_NEW_TOPIC.search(prompt[:_OPENING_CHARS].partition("\n")[0]))


def is_log(prompt: str) -> bool:
    """Whether it holds a test runner's output or a traceback."""
    text = prompt[-_SCANNED_CHARS:]
    return read_test_log(text) is not None or any(failure.frames for failure in find_failures(text))


def follows_up(prompt: str, context: str, stuck: bool) -> bool:
    """Whether `prompt` reacts to the work that `context` describes; `stuck` if its last check failed."""
    opening = prompt.strip()[:_OPENING_CHARS].replace("\u2019", "'")
    if _REACTION.match(opening) or (stuck and opening.lower().startswith(("try ", "maybe ", "what about "))):
        return True
    said = words(opening)
    if len(said) > _SHORT_WORDS:
        return False
    known = set(terms(context))
    own = [word for word in said if word.lower() not in _NUDGE_WORDS and terms(word)]
    fresh = [word for word in own if not known.issuperset(terms(word))]
    names_little = len(fresh) <= _FEW_TERMS or len(fresh) <= _FRESH_SHARE * len(own)
    if _STEERS.search(opening) and (names_little or "instead" in said[-1:]):
        return True
    return names_little and _points_back(said, fresh)


def _points_back(said: list[str], fresh: list[str]) -> bool:
    """In "The logo is blurry, fix it" the pronoun has its own noun; in "Rename it" only a verb precedes."""
    for index, word in enumerate(said):
        if word.lower() in _POINTS_BACK:
            before = [earlier for earlier in said[:index] if earlier in fresh]
            return len(before) <= 1 and not any(map(is_identifier, before))
    return False
