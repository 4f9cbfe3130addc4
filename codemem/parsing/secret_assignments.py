"""Find literal values given to names such as `password`, in code, settings, JSON and commands."""

import re
import string

from codemem.parsing.private_keys import Span

KEYWORDS = ("pass", "pwd", "secret", "token", "key", "credential")
_MAX_NAME_CHARS = 80
_JUDGED_CHARS = 120
_MIN_VALUE_CHARS = 4
_MIN_BARE_VALUE_CHARS = 6

_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|[^A-Za-z0-9]+")
_SECRET_NAME = re.compile(
    r"(?:pass_?(?:word|wd|phrase)|secret|secret_key_base|(?:^|_)(?:pass|pwd|credentials?)|token"
    r"|(?:api|access|secret|private|signing|encryption|master|account|auth|license|subscription|app)_?key"
    r"|^(?:proxy_)?authorization)_?\d?$"
)
_HARMLESS_NAME = re.compile(
    r"^(?:(?:old_?)?pwd|pass)$|^(?:is|has|use|no|ask|show|hide)_|(?:first|second|last|next|to|by|render)_pass$"
    r"|(?:^|_)(?:[be]os|pad|unk|sep|cls|mask|next|page|prev|start|end|stop|last|first|current)_token$"
)
# Lexers have tokens too, and `credentials: "include"` is an option. Here the value must look random.
_DOUBTFUL_NAME = re.compile(r"(?:token|credentials?)_?\d?$")
_CREDENTIAL_TOKEN = re.compile(
    r"(?:access|auth|api|refresh|bearer|secret|session|bot|hub|lab|private)_?token$"
)

_NAME_CHARACTERS = string.ascii_letters + string.digits + "_-"
_OPERATOR = re.compile(
    r"""(?P<name>[\w-]{0,40}+)(?:(?:\\{0,7}["'])?\]?(?:: ?&?(?:str|[Ss]tring)(?= ?=))?"""
    r"""(?P<operator> {0,40}(?::=|=>|=(?![=~>])|:(?!:))[ \t]{0,40})|(?P<flag> )(?=[^\s-])|(?P<tag>>))"""
)
_QUOTED = re.compile(
    r"""[bru]?(?:"((?:[^"\\\n]|\\.){1,2000}+)"|'((?:[^'"\\\n]|\\.){1,2000}+)'"""
    r"""|(?P<quote>\\{1,7}")((?:[^"\\\n]|\\\\|\\[^"\n]){1,2000}?)(?P=quote))"""
)
_BARE = re.compile(r"""[^\s"'`\\,;&<>(){}\[\]]{1,2000}+(?![(\[{]|<(?!/))""")
_PLACEHOLDER = re.compile(
    r"\$[{(]|\$[A-Za-z_]+$|\$[A-Z_][A-Z0-9_]*$|#?\{.*\}|%(?:\(\w+\))?[srv]|%\w+%$|<.*>$|\[REDACTED"
    r"|0x[0-9a-f]{1,16}$|[\W_xX]+$|.*\.\.\.$|(?i:your[_ -]|(?:none|null|true|false|undefined)$)"
)
# What follows the closing quote of `"password=" + value + "`, which looks like an opening one.
_BETWEEN_STRINGS = re.compile(r"[\s,;:)\]}]|\\+n|[+.].*[+.(]$")
_PATH = re.compile(r"(?:~|\.\.?)?/[a-z_.-]+(?:/|$)|https?://")
_ENVIRONMENT_NAME = re.compile(r"[A-Z]+(?:_[A-Z]+)+")
_REFERENCE = re.compile(r"[*@:!$]{0,2}[A-Za-z_]\w*(?:(?:\??\.|::|\|)[A-Za-z_]\w*)*[?!:.-]?")
_TYPE_OR_WORD = re.compile(
    r"string|number|boolean|object|unknown|optional|required|.*(?:Array|Str|[Ii]nt\d+)"
)
_VARIABLE = re.compile(
    r"(?i)[*@:!$].*|(?:[\w.]+[._]|new|old|raw)?(?:pass(?:word|wd)?|pwd|secret|token|key)\d?\W?"
)
_PROSE = re.compile(r" [a-z]+ [a-z]+\b")
_LINE_END = re.compile(r"[ \t]{0,40}(?:\r?\n|\\+[nr]|#|$)")
_LINE_START = re.compile(r"(?:^|\n|\\n|\t|\\t)[ +-]*$")


def is_secret_name(name: str) -> bool:
    """Whether a literal value under this key or variable is likely to be a secret."""
    words = _snake_case(name[-_MAX_NAME_CHARS:])
    return bool(_SECRET_NAME.search(words)) and not _HARMLESS_NAME.search(words)


def assigned_secret(text: str, keyword_at: int) -> Span | None:
    """The value given to the name that holds a keyword, if it is a literal secret."""
    if not (assignment := _OPERATOR.match(text, keyword_at)):
        return None
    before = text[max(keyword_at - _MAX_NAME_CHARS, 0) : keyword_at]
    head = before[len(before.rstrip(_NAME_CHARACTERS)) :]
    if before.endswith("\\" + head):
        head = head[1:]
    name, before = head + assignment["name"], before.removesuffix(head)
    if (assignment["flag"] and not name.startswith("--")) or (assignment["tag"] and not before.endswith("<")):
        return None
    if not is_secret_name(name):
        return None
    if quoted := _QUOTED.match(text, assignment.end()):
        span = quoted.span(quoted.lastindex or 0)
        # In `ready ? "password" : "text"` the colon assigns nothing.
        is_choice = before.endswith(('? "', "? '", '? \\"'))
        return span if _is_literal(name, text[slice(*span)]) and not is_choice else None
    bare = _BARE.match(text, assignment.end())
    if bare and _is_literal(name, bare[0]) and _is_data(name, before, assignment["operator"] or "", bare):
        return bare.span()
    return None


def _snake_case(name: str) -> str:
    return _WORD_BREAK.sub("_", name).strip("_").lower()


def _is_literal(name: str, value: str) -> bool:
    words, value = _snake_case(name), value[:_JUDGED_CHARS]
    if len(value) < _MIN_VALUE_CHARS or any(p.match(value) for p in (_PLACEHOLDER, _BETWEEN_STRINGS, _PATH)):
        return False
    if f"_{words}".endswith(f"_{_snake_case(value)}") or _ENVIRONMENT_NAME.fullmatch(value):
        return False
    if _DOUBTFUL_NAME.search(words) and not _CREDENTIAL_TOKEN.search(words):
        return _looks_random(value) and " " not in value
    is_sentence = " " in value and (value[0].isupper() or value.endswith((".", ":", " ")))
    return not is_sentence or (_looks_random(value) and value.count(" ") < 3 and not value.endswith("."))


def _looks_random(value: str) -> bool:
    has_digit, has_letter = any(map(str.isdigit, value)), any(map(str.isalpha, value))
    is_long_jumble = len(value) >= 20 and value.isalpha() and sum(map(str.isupper, value)) > len(value) / 4
    return (has_digit and has_letter and len(value) >= _MIN_BARE_VALUE_CHARS) or is_long_jumble


def _is_data(name: str, before: str, operator: str, bare: re.Match[str]) -> bool:
    """Without quotes, a value is data in a setting or a command, and a variable or a type in code."""
    value, after = bare[0][:_JUDGED_CHARS], bare.string[bare.end() : bare.end() + _MAX_NAME_CHARS]
    if value.isdigit():
        # After a quoted key it is a JSON number, which the marker would make invalid.
        return len(value) >= _MIN_BARE_VALUE_CHARS and bare.string[bare.start() - len(operator) - 1] != '"'
    if not _REFERENCE.fullmatch(value):
        return operator in ("=", "") or _looks_random(value) or bool(_LINE_END.match(after))
    if _TYPE_OR_WORD.fullmatch(value) or _VARIABLE.fullmatch(value):
        return False
    if not operator and value.isalpha() and _PROSE.match(after):
        return False
    in_arguments = after.startswith((",", ")")) or before.endswith(("(", "."))
    if operator in ("=", "") and not in_arguments and (name.isupper() or name.startswith("-")):
        return not value.isupper() or _looks_random(value)
    if "." in value.rstrip(".") or "_" in value or "::" in value:
        return False
    if _looks_random(value):
        return not in_arguments or sum(map(str.isdigit, value)) > 2
    is_setting = operator == ": " and _LINE_START.search(before) and _LINE_END.match(after)
    return value.islower() and not in_arguments and (operator == "=" or bool(is_setting))
