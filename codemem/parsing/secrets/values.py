"""How much a value, taken alone, looks like a secret."""

import re
from enum import IntEnum

MARKER = "[REDACTED]"
_JUDGED_CHARS = 120
_MIN_CHARS = 4
_MIN_MIXED_CHARS = 6
_MIN_RANDOM_CHARS = 16
_MIN_RANDOM_DIGITS = 3
_MAX_RANDOM_SHARE_OF_WORDS = 0.55


class Look(IntEnum):
    """The less the place of a value says, the higher the look that it needs to be redacted."""

    HARMLESS = 0
    LITERAL = 1  # swordfish
    MIXED = 2  # hunter2x
    RANDOM = 3  # q7ZxK2mW9fLp4RtB
    NEVER = 4  # No value has this look, so a place that needs it holds no secret.


_PLACEHOLDER = re.compile(
    r"\$[{(]|\$[a-z]+\W\$[a-z]|\$(?:env:\w+|[A-Za-z_]+|[A-Z_][A-Z0-9_]*|\d)$|.*(?:\$\{\w|\{\{|#\{|\{\w*\}|\*\*\*|\[REDACTED)"
    r"|\{.*\}|%(?:\(\w+\))?[srvq]|%\w+%$|<.*>$|\[[\w -]*\]$|[\W_xX]+$|.*(?:\.\.\.|…|[xX]{8}|[_-]xxx+)$"
    r"|(?i:(?:.*[_-])?your[_ -]|(?:none|null|true|false|undefined|redacted)$)"
)
_VERSION = r"(?:[\^~<>=]{1,2} ?v?\d+(?:\.[\dx*]+)*|v?\d+(?:\.[\dx*]+)+)(?:[-+ ,|].*|[a-z]{1,4}\d*)?$"
_NO_SECRET = re.compile(
    rf"{_VERSION}|(?:latest|next)$|(?:workspace|npm|file|link|catalog|github|arn):|0x[0-9a-fA-F]{{1,16}}$"
    r"|[\d.]+(?::\d+)+$|required\||[\u3000-\u9fff]{4}"
    r"|(?:~|\.\.?)?/(?:[a-z\d_.-]+|[A-Z][a-z]{3,})(?:/|$)|[A-Z]:\\|[a-z+]+://|[\w./-]+\.(?:pem|key|crt|json|txt|ya?ml|p12|py|[jt]s)$"
    r"|[A-Z]+\d?(?:_[A-Z]+\d?)+$|-----|-{1,2}[a-z-]+$|\d{4}-\d\d-\d\d(?:T|$)|.*\[\^?(?:A-Z|a-z|0-9)"
)
# The digits of `Ed25519PrivateKey`, `Uint8Array`, `OAuth2Token` and `user_v2` are part of a word.
_DIGITS_OF_A_WORD = re.compile(
    r"(?<=[A-Za-z])(?:(?:8|16|32|64|128|256|384|448|509|512|1305|2048|4096|25519)(?:k1)?(?![a-z\d])"
    r"|(?:(?<=[A-Z])\d{2,4}|\d)(?=[A-Z][a-z]{2}|[_.-][A-Za-z][a-z]{2})|(?<=[_.:/-]v)\d\b)"
)
_MIXED = re.compile(r"(?=.*[A-Za-z])(?:.*\d|.+[!@#$%^&*])")
_CONSONANTS = "[b-df-hj-np-tv-xz]{0,4}+"
_WORD = re.compile(
    rf"(?:[A-Z]|(?<![a-z]))(?=[a-z]{{2}})(?:(?<=[AEIOU])|(?={_CONSONANTS}[aeiouy]))"
    rf"(?:{_CONSONANTS}[aeiouy]++){{0,20}}+{_CONSONANTS}(?![a-z])|(?:A[st]|By|I[fnsD]|O[fnr]|To)(?![a-z])"
)
_RUN = re.compile(r"[A-Za-z0-9]+")
_UUID = re.compile(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def look_of(value: str) -> Look:
    value = value[:_JUDGED_CHARS]
    if len(value) < _MIN_CHARS or _PLACEHOLDER.match(value) or _NO_SECRET.match(value):
        return Look.HARMLESS
    if " " in value:
        return Look.LITERAL
    rest = _DIGITS_OF_A_WORD.sub("", value)
    if len(value) >= _MIN_RANDOM_CHARS and _is_random(value, rest):
        return Look.RANDOM
    return Look.MIXED if len(value) >= _MIN_MIXED_CHARS and _MIXED.match(rest) else Look.LITERAL


def _is_random(value: str, rest: str) -> bool:
    runs = _RUN.findall(rest)
    if _UUID.search(value) or any(
        len(run) >= _MIN_RANDOM_CHARS and _MIN_RANDOM_DIGITS <= sum(map(str.isdigit, run)) < len(run)
        for run in runs
    ):
        return True
    # Short pieces of one case are abbreviations, as in `aes-256-gcm-siv-hkdf`.
    if (value.islower() or value.isupper()) and max(map(len, runs), default=0) < _MIN_RANDOM_CHARS * 0.75:
        return False
    in_words = sum(len(word) for run in runs for word in _WORD.findall(run.lower() if run.isupper() else run))
    return in_words < _MAX_RANDOM_SHARE_OF_WORDS * sum(map(len, runs)) and any(map(str.isalpha, value))
