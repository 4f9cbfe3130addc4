"""What one line defines, found by completing it until tree-sitter can parse it alone."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from codemem.parsing.definitions import Definition, definitions, parse
from codemem.parsing.languages import Language

MAX_SIGNATURE_LINES = 25
_MAX_LINE_CHARS = 300
_MAX_SIGNATURE_CHARS = 600
_CLOSER = {"(": ")", "[": "]", "{": "}"}
_BRACKET = re.compile(r"[(\[{}\])]")
_STRING = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)'|(?<![&<\w])(?<![+:] )'(?:[^'\\]|\\.)*'"""
_STRING_OR_COMMENT = {
    "#": re.compile(rf"{_STRING}|(#.*)"),
    "//": re.compile(rf"{_STRING}|(//.*|/\*.*?(?:\*/|$))"),
}
# `if (ready) {` is a well-formed method in a class, and `else if (ready) {` a function in C.
_STATEMENT = re.compile(
    r"(?:if|else|elif|for|foreach|while|do|switch|match|case|try|catch|except|finally|with|return|throw"
    r"|raise|await|yield|assert|new|import|from|using|lock)(?:[ :{]|$)|(?:if|for|while|switch|catch)\("
    r"|(?:async )?function ?\(|synchronized ?\("
)
_STARTS_LIKE_CODE = re.compile(r"[^\W\d]|[$#*~<]")
_CONTINUES = re.compile(r"\{|where\b|throws\b|extends\b|implements\b|: |->|=>|noexcept\b")
_BARE_CALL = re.compile(r"[\w$]+\(")


def defined_by(language: Language, lines: Sequence[str], nested: bool) -> Definition | None:
    """What the first line starts to define. The rest are the lines known to follow it."""
    first = lines[0].strip()
    if _STATEMENT.match(first) or not _STARTS_LIKE_CODE.match(first):
        return None
    signature, whole = _signature(language, lines)
    if nested and not whole and _BARE_CALL.match(signature):
        return None
    found = _parsed(language, signature, whole)
    if found is None and not whole and ") " in signature:
        # git cuts a long heading, often inside the return type.
        found = _parsed(language, signature.partition(") ")[0] + ")", whole)
    return None if found and nested and found.kind == "value" else found


def code_of(language: Language, line: str) -> str:
    """The line without its comment, and with its strings emptied."""
    pattern = _STRING_OR_COMMENT[language.comments[0]]
    return pattern.sub(lambda match: "" if match[1] else '""', line.strip()[:_MAX_LINE_CHARS]).strip()


def _signature(language: Language, lines: Sequence[str]) -> tuple[str, bool]:
    """The first line joined with those that continue it, and whether its end was seen."""
    text = code_of(language, lines[0])
    for line in lines[1:]:
        if text.endswith(("{", ";", "[")):
            return text, not text.endswith("[")
        code = code_of(language, line)
        continues = not language.block_end and (text.endswith(",") or _CONTINUES.match(code))
        if not continues and not (text.count("(") > text.count(")") and "= " not in text.partition("(")[0]):
            return text, not text.endswith(("(", "\\"))
        text += " " + code
        if len(text) > _MAX_SIGNATURE_CHARS:
            break
    return text, text.endswith(("{", ";", "}"))


@lru_cache(maxsize=16384)
def _parsed(language: Language, signature: str, whole: bool) -> Definition | None:
    doubtful = None
    for completed in _completions(language, signature, whole):
        for setting in language.settings:
            root = parse(language, setting % completed + "\n")
            if not root.has_error and (found := definitions(language, root)):
                return found[0]
            if language.has_macros and completed.endswith("{}") and not doubtful:
                doubtful = next(iter(definitions(language, root)), None)
    return doubtful


def _completions(language: Language, signature: str, whole: bool) -> Iterator[str]:
    opened = _open_brackets(signature)
    if opened and not signature.endswith("{"):
        # Whatever was cut inside the brackets has no bearing on the name.
        signature, opened = signature[: opened[0] + 1], opened[:1]
    closed = signature + "".join(_CLOSER[signature[at]] for at in reversed(opened))
    if closed.endswith(("=", "=>", "\\", '"""')):
        yield closed.rstrip('\\"') + " 0;"
    elif language.block_end:
        yield closed.removesuffix(":") + language.block_end
        yield closed
    else:
        in_parentheses = bool(opened) and closed.endswith(")")
        if in_parentheses and signature[: opened[0]].endswith(("= ", "async ")):
            yield closed + " => {}"
        elif in_parentheses or not whole:
            yield closed + " {}"
        yield closed
        if not closed.endswith(";"):
            yield closed + ";"


def _open_brackets(text: str) -> list[int]:
    opened: list[int] = []
    for bracket in _BRACKET.finditer(text):
        if bracket[0] in _CLOSER:
            opened.append(bracket.start())
        elif opened:
            opened.pop()
    return opened
