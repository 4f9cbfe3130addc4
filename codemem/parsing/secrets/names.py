"""What the name of a variable, key or flag says about its value."""

import re
from functools import lru_cache

from codemem.parsing.secrets.values import Look

MAX_NAME_CHARS = 80
KEYWORD = (
    r"(?:(?i:pass(?:word|wd|phrase|code|in|out)?|pwd?|secret|token|key|cred(?:ential)?s?|auth(?:orization)?"
    r"|salt|psk|dockerconfigjson)|_PAT|sess(?:ion)?id|SESS(?:ION)?ID)(?:[^a-z]|$)"
)
"""For RE2. Every name that `look_needed` accepts holds one."""

_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[^A-Za-z0-9]+")
_STAGE = (
    r"(?:_?\d++|_(?:prod(?:uction)?|dev(?:elopment)?|stag(?:e|ing)|test|live|local|ci|qa|old|new|value))*+$"
)
_ALWAYS_SECRET = (
    r"pass_?(?:word|wd|phrase|code)|secret(?:_key_base)?|(?:_|db|store|key|ssh|require)pass|(?:_|bind|root)pwd?"
    r"|masterauth|psk|dockerconfigjson"
    r"|(?:api|access|secret|private|signing|encryption|master|account|auth|license|subscription|app)_?key"
    r"|(?:access|auth|api|refresh|bearer|secret|session|bot|hub|lab|private)_?token"
)
# The first that is found decides.
_NEEDS = [
    (re.compile(pattern), look)
    for pattern, look in (
        (
            r"^old_?pwd$|^(?:is|has|use|no|ask|show|hide)_|(?:first|second|last|next|to|by|render)_pass$"
            r"|(?:^|_)(?:[be]os|pad|unk|sep|cls|mask|next|page|prev|start|end|stop|last|first|current)_token$"
            r"|(?:pub|public|publishable|cache|sort|foreign|partition|idempotency|object|s3|host)_?key"
            r"|_(?:id|name|file|path|dir|url|uri|field|type|format|ref|arn|sha\d*|digest|fingerprint|method"
            r"|ttl|timeout|expir[a-z]+|seconds|minutes"
            r"|version|env|var|size|length|algorithm|prefix|pattern|regex|label|error|message|user(?:name)?)s?$",
            Look.NEVER,
        ),
        (rf"(?:{_ALWAYS_SECRET}){_STAGE}", Look.LITERAL),
        # Lexers have tokens too, and `credentials: "include"` is an option.
        (rf"(?:token|(?:^|_)(?:pass|pwd?|cred(?:ential)?s?|auth|authorization)){_STAGE}", Look.MIXED),
        (rf"(?:{_ALWAYS_SECRET}|token|(?:^|_)(?:key|salt|pat))(?:_|\d|$)|sess(?:ion)?id$", Look.RANDOM),
    )
]


def snake_case(name: str) -> str:
    return _WORD_BREAK.sub("_", name).strip("_").lower()


def is_secret_name(name: str) -> bool:
    """Whether a literal value under this key or variable is likely to be a secret."""
    return look_needed(name[-MAX_NAME_CHARS:]) <= Look.MIXED


@lru_cache(maxsize=4096)
def look_needed(name: str) -> Look:
    """What a value must look like to be a secret under this name."""
    words = snake_case(name)
    needed = next((look for pattern, look in _NEEDS if pattern.search(words)), Look.NEVER)
    # `STRIPE_KEY` is a setting, where `stripe_key` may be any key of a mapping.
    is_setting = name.isupper() and "_" in words and not words.startswith("key_")
    return Look.MIXED if needed == Look.RANDOM and is_setting else needed
