"""Find literal values given to names such as `password`, in code, settings, JSON and commands."""

import re
import string
from collections.abc import Iterable, Iterator

from codemem.parsing.secrets.names import MAX_NAME_CHARS, look_needed, snake_case
from codemem.parsing.secrets.plain import Span
from codemem.parsing.secrets.values import Look, look_of

_JUDGED_CHARS = 300
_MIN_NUMBER_CHARS = 6
_NAME_CHARACTERS = string.ascii_letters + string.digits + "_-"
_REST_OF_NAME = re.compile(r"[\w-]{0,60}+")

# With what a diff, `cat -n` or `grep` puts before a line.
_NEXT_LINE = (
    r"[ \t\r]{0,9}\n(?:[\w./-]{0,200}?[ :-]{0,9}\d{1,9}[\t→:|-]|[\w./-]{1,200}+:(?=  ))?[ \t+-]{0,80}+"
)
_VALUE_FIELD = r"""(?:<string>|<?["']?(?:[A-Z][a-z]{1,12})?(?i:value|default)["']?(?: {0,20}[:=] {0,20}|>))"""
_TYPE = r"(?:: ?[\w&'.<>\[\]| ]{1,50}?| string|\[\d{0,4}\])"
_FALLBACK = r" ?(?:\|\|=?|\?\?=?|\?:|or|(?<=\) )\{|\.(?:unwrap_or(?:_else)?|orElse)\((?:\|_?\|)?) ?"
_FROM_ENVIRONMENT = r"""[\w.:]{0,20}?(?i:env)[\w.:]{0,60}+(?:[(\[]["']\w{1,60}["'][)\]]?)?"""
_OTHER_FIELDS = rf"(?:(?:type\b|description\b|sensitive\b|#)[^\n]{{0,200}}+{_NEXT_LINE}){{0,3}}"
_ALONE_ON_ITS_LINE = r"""(?=b?["'`][^"'\n]{1,300}+(?!.:)|[^\s:(]{1,300}+\r?$)"""
# What may stand between a name and its value. The first that fits decides.
_LINKS = {
    # - name: DB_PASSWORD, and then value: x
    "field": rf"""["']?(?:</\w{{1,9}}>|,| \{{)?(?:{_NEXT_LINE}{_OTHER_FIELDS}| {{0,9}}){_VALUE_FIELD}""",
    # env.DB_PASSWORD || "x", or password = getenv("PW", "x")
    "default": rf"""(?:["']?[)\]]{{0,2}}{_FALLBACK}|["']?\]?{_TYPE}? ?[=:] ?{_FROM_ENVIRONMENT}"""
    rf"""(?:{_FALLBACK}|, ?(?:default=)?))(?=["'`])""",
    "block": rf": [|>]-?{_NEXT_LINE}",
    "continued": rf"""(?:["']? ?[=:](?: \()?|>){_NEXT_LINE}{_ALONE_ON_ITS_LINE}""",
    # ${DB_PASSWORD:-x}
    "expansion": r":[-=](?=[^\s}]{1,200}\})",
    "assignment": rf"""["']?\]?(?:{_TYPE}(?= = ?\S|=["']))?[ \t]{{0,40}}"""
    r"(?::=|\?=|=>|=(?![=~>])|:(?!:)(?:\*\*(?= ))?|\*\*:|：)[ \t]{0,40}",
    # get("DB_PASSWORD", "x"), setPassword("x") or password == "x"
    "argument": rf"""(?:["']?,(?:{_NEXT_LINE}| ?)|\(| ?[!=]==? ?)(?=b?["'])""",
    "tag": r"""(?:["']|(?: \w{1,20}="[^"\n]{0,80}"){0,3})>(?:<!\[CDATA\[)?(?=[^<\n]{1,300}(?:</|\]\]>))""",
    # --password x, ENV DB_PASSWORD x, or a sentence
    "space": r"`?(?: is:?| to|,(?= [^\s,\]]{1,200}+(?:\]|, -))| {1,40}\|)?[ \t]{1,40}+(?!-)",
}
_LINK = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _LINKS.items()), re.MULTILINE)
# A diff shows the old value and the new one under one name.
_CHANGED_FIELD = re.compile(rf"""["']?,?{_NEXT_LINE}(?P<field>{_VALUE_FIELD})""")
# The loose links, each with what must stand before the name for any literal to count.
_SURE_AFTER = {
    "field": re.compile(r"""(?i)(?:name|key|variable|env\w{0,20}+)["']?[ :=>(]{1,20}+["']?[\w.:]{0,40}+$"""),
    "argument": re.compile(
        r"""(?i)(?:env|config|define|propert|\b(?:set|put|add|get|fetch))[\w.]{0,40}+\(["'][\w.]{0,40}+$"""
    ),
    "default": re.compile(r"(?<![a-z] )$|\b(?:const|let|va[rl]) $"),
    "continued": re.compile(r"<$"),
    "tag": re.compile(r"""<(?:\w+:)?$|(?:name|key)=["'][\w.]*$"""),
    "space": re.compile(
        r"(?:\bENV|(?i:\bset(?:x|env| -\w+)?)) \S*$"
        rf"|(?:\bmachine \S+ +|\bdefault +|{_NEXT_LINE})login +\S+(?: +|{_NEXT_LINE})$"
        r"|(?i:\b(?:create|alter) (?:user|role) [^;]{0,80}+)$"
    ),
}

_VALUE = re.compile(
    r"""(?P<call>(?:new )?[\w.:\[\]]{1,40}\((?:default=)?)?(?:[bruNE@]?(?P<quote>["'`])(?:(?P=quote){2})?"""
    r"""(?P<quoted>(?:(?!(?P=quote))[^"\r\n]|(?<=[\w!#$%*])"(?=\w))++)(?P<closed>(?P=quote))?)"""
    r"""|(?P<bare>(?:[^\s"'`\\,;&<>(){}\[\]|]|[&;,|](?=[^\s"'`\\,;&<>(){}\[\]|=]{1,60}+(?:\s|$)))++)"""
    r"(?![(\[{]|<(?!/))"
)
# What follows the closing quote of `"password=" + value + "`, which looks like an opening one.
_BETWEEN_STRINGS = re.compile(r"[\s,;:)\]}]|[+.].*[+.(]$|\.\w+\(")
_REFERENCE = re.compile(r"[*@:!$]{0,2}[A-Za-z_]\w*(?:(?:[?!]?\.|::|[|,])[A-Za-z_]\w*)*[?!:.-]?")
_TYPE_OR_KEYWORD = re.compile(
    r"str(?:ing)?|bytes?|bytearray|memoryview|bool(?:ean)?|number|bigint|float|object|unknown|never|void|text"
    r"|[ui]size|u?int\d*|list|dict|tuple|error|optional|required|await|lambda|inherit|read|write"
    r"|(?i:n?varchar\d*)|[A-Z]\w*(?:Key|Str|String|Bytes|Type|Array)"
)
_VARIABLE = re.compile(
    r"(?i)[*@:!$]+[a-z_.]+$|[a-z_]\w*(?:\??\.|::)[a-z_][\w.]*\W?$"
    r"|(?:\w+_|new|old|raw)?(?:pass(?:word|wd)?|pwd|secret|token|key)_?\d?\W?$"
)
_OTHER_SENSE = re.compile(r"\bPASS:|/passwd|\b[Pp]ass ")  # A test's verdict, a file and a verb.
_PROSE = re.compile(r" [a-z]+(?: [a-z]+\b|[.,])")
_LINE_END = re.compile(r"""[ \t]{0,40}(?:[\r\n#"']|$)""")
_LINE_START = re.compile(r"""(?:^|[\n\t→"]|\d[:-])[ +-]*(?:\w+\.)*$""")


def assigned_secrets(text: str, keywords: Iterable[int]) -> Iterator[Span]:
    """The literal secrets among the values of the names that hold a keyword at these places."""
    done = 0
    for at in keywords:
        if at < done or not (rest := _REST_OF_NAME.match(text, at)):
            continue
        before = text[max(at - MAX_NAME_CHARS, 0) : at]
        head = before[len(before.rstrip(_NAME_CHARACTERS)) :]
        name, done = head + rest[0], rest.end()
        link = _LINK.match(text, done) if look_needed(name) < Look.NEVER else None
        while link and (value := _VALUE.match(text, link.end(), link.end() + _JUDGED_CHARS)):
            if _is_secret(name, before.removesuffix(head), link, value):
                value = _VALUE.match(text, link.end()) or value
                start, done = value.span("bare" if value["bare"] else "quoted")
                yield start, done
            elif value["bare"] and value.end() == value.endpos:
                done = value.end()  # Or `key=key=…` would be judged anew at every fourth character.
            is_first_field = link.re is _LINK and link.lastgroup == "field"
            link = _CHANGED_FIELD.match(text, value.end()) if is_first_field else None


def is_secret_value(name: str, value: str) -> bool:
    """Whether a string that is known to be a literal, and the whole value of this name, is a secret."""
    value, needed = value[:_JUDGED_CHARS], look_needed(name)
    if needed == Look.NEVER or look_of(value) < needed:
        return False
    if f"_{snake_case(name)}".endswith(f"_{snake_case(value)}"):
        return False
    is_sentence = " " in value and (value[0].isupper() or value.endswith((".", ":", " ")))
    return not is_sentence or (any(map(str.isdigit, value)) and value.count(" ") < 3 and value[-1] != ".")


def _is_secret(name: str, before: str, link: re.Match[str], value: re.Match[str]) -> bool:
    literal, kind = value["bare"] or value["quoted"], link.lastgroup or ""
    if not is_secret_value(name, literal) or _OTHER_SENSE.search(f"{before[-1:]}{name}{link[0][:1]}"):
        return False
    is_flag = name.startswith("--") or (name[0] == "-" and name[1:].isalpha() and name.islower())
    is_loose = kind in _SURE_AFTER and not is_flag and not _SURE_AFTER[kind].search(before)
    if is_loose or value["call"] or (value["quoted"] and not value["closed"]):
        needed = Look.MIXED if look_needed(name) == Look.LITERAL else Look.RANDOM
        # In `form.get("password2")` the string is another name.
        if look_of(literal) < needed or (value["quoted"] and _VARIABLE.match(literal.replace("-", "_"))):
            return False
    if value["quoted"]:
        # In `ready ? "password" : "text"` the colon assigns nothing.
        return not _BETWEEN_STRINGS.match(literal) and not before.endswith(('? "', "? '"))
    return _is_data(name, before, link, value)


def _is_data(name: str, before: str, link: re.Match[str], bare: re.Match[str]) -> bool:
    """Without quotes, a value is data in a setting or a command, and a variable or a type in code."""
    value, after = bare[0], bare.string[bare.end() : bare.end() + MAX_NAME_CHARS]
    look, operator = look_of(value), link[0].lstrip("\"']")
    if link[0].rstrip().endswith('":') and value[0] in "-0123456789":
        return False  # A JSON number, which the marker would make invalid.
    if value.isdigit():
        return len(value) >= _MIN_NUMBER_CHARS
    if (look < Look.RANDOM and operator != "=" and _TYPE_OR_KEYWORD.fullmatch(value)) or (
        look == Look.LITERAL and _PROSE.match(after) and operator != "="
    ):
        return False
    in_arguments = after.startswith((",", ")")) or before.endswith("(")
    is_shell = operator == "=" and (name.isupper() or name.startswith("-")) and not in_arguments
    if is_shell or link.lastgroup != "assignment":
        return look > Look.LITERAL or not (value.isupper() or "." in value)
    ends_line = bool(_LINE_END.match(after))
    if not _REFERENCE.fullmatch(value):
        return operator == "=" or look > Look.LITERAL or ends_line
    if look == Look.RANDOM:
        return True
    is_setting = operator == ": " and ends_line and bool(_LINE_START.search(before))
    if is_setting and name.isupper() and not value.isupper() and "." not in value:
        return True
    if _VARIABLE.match(value):
        return False
    if look == Look.MIXED:
        return not in_arguments or sum(map(str.isdigit, value)) > 2
    if in_arguments or not value.isalpha():
        return False
    # `Secret` after a colon is a type, and `newSecret` anywhere is a variable.
    return (operator == "=" and value[0].isupper()) or (value.islower() and (operator == "=" or is_setting))
