"""What a request asks, without the harness's or the issue template's boilerplate."""

import re

from codemem.parsing.prompts import without_spans

_TASK_TAGS = ("pr_description", "issue_description", "problem_statement", "issue", "task", "user_query")
_HARNESS_SPANS = (
    *((f"<{tag}>", f"</{tag}>") for tag in ("instructions", "uploaded_files", "environment_context")),
    ("<!--", "-->"),
)
_TASK_LABEL = re.compile(
    r"\bproblem[_ ]statement\"?:[ \t]{0,9}[|>]?|^(?-i:ISSUE):|\AIssue:|^Please solve this issue:"
    r"|^Consider the following (?:PR|issue) description:",
    re.MULTILINE | re.IGNORECASE,
)
_REFERENCE = re.compile(
    r"[ \t]{0,9}(?:[\w./-]{0,80}#\d|\d{1,9}\s{0,9}$|[A-Z]{2,12}-\d|https?://)", re.MULTILINE
)
_SHORTEST_TASK_CHARS = 10
_TRAILER = re.compile(r"^(?:INSTRUCTIONS:|You can execute bash commands and edit files)", re.MULTILINE)
_FIELD = re.compile(
    r"^[ \t]{0,8}(?:instance_id|repo|base_commit):[ \t]{1,4}\S{1,200}[ \t]{0,9}$", re.MULTILINE
)
_TEMPLATE_LINE = re.compile(
    r"^(?:#{1,4} |\*\*)?(?:Description|Describe the (?:bug|issue)|Bug (?:report|summary|description)"
    r"|Summary|Problem|What happened\??):?(?:\*\*)?:?$|^\(last modified by .{1,80}\)$|^[-*] \[[ xX]\] (?:I "
    r"|This issue)",
    re.IGNORECASE,
)


def task_of(request: str) -> str:
    text = request.replace("\r\n", "\n")
    for tag in _TASK_TAGS:
        inner, closed, _ = text.partition(f"<{tag}>\n")[2].partition(f"</{tag}>")
        if not closed:
            inner, closed, _ = text.partition(f"<{tag}>")[2].partition(f"</{tag}>")
        if closed and inner.strip() and _wraps(tag, text):
            text = inner
            break
    for opening, closing in _HARNESS_SPANS:
        text = without_spans(text, opening, closing)
    if (label := _TASK_LABEL.search(text)) and _opens_the_task(text[: label.start()], text[label.end() :]):
        text = _TRAILER.split(text[label.end() :], maxsplit=1)[0]
    lines = (line.rstrip() for line in _FIELD.sub("", text).split("\n"))
    kept = "\n".join(line for line in lines if not _TEMPLATE_LINE.match(line.lstrip()))
    return re.sub(r"\n{3,}", "\n\n", kept).strip() or request.strip()


def _opens_the_task(before: str, after: str) -> bool:
    """In a person's report, a line like `Issue: #4312` is a reference, and what precedes it is the task."""
    is_reference = bool(_REFERENCE.match(after))
    return not is_reference and (not before.strip() or len(after) > _SHORTEST_TASK_CHARS)


def _wraps(tag: str, text: str) -> bool:
    """A harness opens its tag at the start of a line; an issue about XML may quote one anywhere."""
    return text.startswith(f"<{tag}>") or f"\n<{tag}>" in text
