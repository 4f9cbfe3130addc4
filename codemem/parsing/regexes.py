"""Regular expressions taken from history. They run on RE2, so that none can take more than linear time."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

Dialect = Literal["basic", "extended", "perl", "python"]

_POSIX_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\[:\w{1,9}:\]|[^\]]){0,200}+\]|.", re.DOTALL)
_SWAPPED = frozenset("(){}|+?")
_LITERAL_TOKEN = re.compile(r"\\([^A-Za-z0-9]|n|t)|([^\\\[\](){}|*+?^$])", re.DOTALL)
_SED_REFERENCE = re.compile(r"\\(?P<group>[0-9])|\\(?P<escape>x[0-9a-fA-F]{2}|.)|&", re.DOTALL)
_REFERENCES: dict[Dialect, re.Pattern[str]] = {
    "basic": _SED_REFERENCE,
    "extended": _SED_REFERENCE,
    "perl": re.compile(r"(?:\\|\$\{?)(?P<group>[0-9])\}?|\\(?P<escape>x[0-9a-fA-F]{2}|.)|\$&", re.DOTALL),
    "python": re.compile(r"\\(?:g<)?(?P<group>[0-9])(?:(?<=<.)>)?|\\(?P<escape>[ntr\\])"),
}
_CONTROLS = {"n": "\n", "t": "\t", "r": "\r"}
_LONGEST_PATTERN = 4000


def translate(pattern: str, dialect: Dialect) -> str:
    """The same expression in RE2's syntax."""
    if dialect in ("perl", "python"):
        return pattern
    tokens = _POSIX_TOKEN.findall(pattern[:_LONGEST_PATTERN])
    out: list[str] = []
    for index, token in enumerate(tokens):
        if token in (r"\<", r"\>"):
            token = r"\b"
        elif token.startswith("[") and len(token) > 1:
            token = re.sub(r"\\(?![nt])|(?<!^)\[(?!:)", r"\\\g<0>", token)
        elif dialect == "basic":
            token = _from_basic(token, out[-1] if out else "(", "".join(tokens[index + 1 : index + 2]))
        out.append(token)
    return "".join(out)


def _from_basic(token: str, before: str, after: str) -> str:
    if token[-1] in _SWAPPED:
        return token[-1] if len(token) == 2 else "\\" + token
    is_plain = (
        (token == "*" and before in ("(", "|", "^"))
        or (token == "^" and before not in ("(", "|"))
        or (token == "$" and after not in ("", r"\)", r"\|"))
    )
    return "\\" + token if is_plain else token


@lru_cache(maxsize=256)
def compiled(pattern: str) -> Any:
    """The RE2 object, or None for what RE2 cannot express (back-references, look-around)."""
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options) if len(pattern) < _LONGEST_PATTERN else None
    except (re2.error, UnicodeError):
        return None


def literal(pattern: str) -> str | None:
    """The text that a pattern stands for, if it is plain. A bare dot is taken to mean a dot."""
    pattern = pattern.removeprefix("^")
    pattern = pattern if pattern.endswith(r"\$") else pattern.removesuffix("$")
    if _LITERAL_TOKEN.sub("", pattern):
        return None
    return _LITERAL_TOKEN.sub(lambda m: m[2] or _CONTROLS.get(m[1], m[1]), pattern)


def escaped(code: str) -> str:
    """The character that `code` stands for after a backslash."""
    return chr(int(code[1:], 16)) if code[1:] else _CONTROLS.get(code, code)


def template(replacement: str, dialect: Dialect) -> tuple[str | int, ...]:
    """A replacement as texts and group numbers."""
    parts: list[str | int] = []
    at = 0
    for match in _REFERENCES[dialect].finditer(replacement):
        parts.append(replacement[at : match.start()])
        parts.append(escaped(match["escape"]) if match["escape"] else int(match["group"] or 0))
        at = match.end()
    return (*parts, replacement[at:])


@dataclass(frozen=True, slots=True)
class Substitution:
    """Replace the match numbered `first` (from 1) and, with `everywhere`, all later ones."""

    pattern: str
    parts: tuple[str | int, ...]
    everywhere: bool = False
    first: int = 1

    def apply(self, text: str) -> str:
        pieces, at = [], 0
        for number, match in enumerate(matches(self.pattern, text), 1):
            if number >= self.first:
                groups = (match.group(0), *match.groups(), *[""] * 9)
                pieces.append(text[at : match.start()])
                pieces += [part if isinstance(part, str) else groups[part] or "" for part in self.parts]
                at = match.end()
                if not self.everywhere:
                    break
        return "".join(pieces) + text[at:]

    def as_texts(self) -> tuple[str, str] | None:
        """The old and the new text, where the pattern is plain."""
        old = literal(self.pattern)
        if not old or any(isinstance(part, int) and part for part in self.parts):
            return None
        return old, "".join(part if isinstance(part, str) else old for part in self.parts)


@lru_cache(maxsize=256)
def _required(pattern: str) -> str:
    """Text that every match holds. Testing for it is far cheaper than a call into RE2."""
    return max((literal(pattern) or "").split("."), key=len)


def matches(pattern: str, text: str) -> list[Any]:
    if _required(pattern) not in text or (regex := compiled(pattern)) is None:
        return []
    try:
        found = list(regex.finditer(text))
    except UnicodeError:
        return []
    # As in sed, an empty match right after another match does not count.
    return [m for i, m in enumerate(found) if not i or m.end() > found[i - 1].end()]
