"""Error lines: their class, and what stays the same between runs."""

import re

MAX_LINE = 400
MAX_ERROR = 300
MAX_FRAMES = 40

ERROR_CLASS = re.compile(r"(?P<name>(?:[\w<>]+\.)*_?[A-Z]\w*|(?:\w+\.)+\w*error)(?::(?: |$)|$)")
_VARYING = (
    (re.compile(r"(?:/private)?/(?:tmp|var/folders|var/tmp)/[^\s'\"]*|\S{0,80}\\Temp\\[^\s'\"]*"), "<tmp>"),
    (re.compile(r"(?<![\w.])(?:[A-Za-z]:)?(?:[/\\]+[\w.@~-]+){2,}[/\\]+"), ""),
    (re.compile(r"\b0x[0-9a-fA-F]+|\b(?=[a-f-]{0,8}\d)[0-9a-f][0-9a-f-]{7,}\b"), "0"),
    (re.compile(r"(?<![A-Za-z_\d])\d+(?:\.\d+)*(?:e[-+]?\d+)?"), "0"),
    (re.compile(r"^(?:\w+\.)+(?=\w+(?::|$))"), ""),
    (re.compile(r"[\"`]"), "'"),
    (re.compile(r"\s+"), " "),
)


def error_signature(error: str) -> str:
    """The error less what varies between runs of the same failure: addresses, numbers, folders."""
    signature = error.strip()[:MAX_ERROR]
    for pattern, blank in _VARYING:
        signature = pattern.sub(blank, signature)
    return signature.rstrip(" .:")


def error_kind(error: str) -> str:
    """The unqualified class of an error, such as `KeyError`; empty if the line names none."""
    match = ERROR_CLASS.match(error[:MAX_ERROR])
    return match["name"].rpartition(".")[2] if match else ""
