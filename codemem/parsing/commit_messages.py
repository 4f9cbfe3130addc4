"""What a commit's message says, less what tools add to it."""

import re

from codemem.parsing.traces import MAX_ERROR

_TRAILER = re.compile(
    r"(?:[a-z]{1,20}(?:-[a-z]{1,20}){0,3}-by|cc|change-id|git-svn-id|reviewed-on|differential revision"
    r"|[a-z-]{1,20}(?:-source-id|-revid)): |\(cherry picked from commit |-{5,80}$"
    r"|[a-z]{1,20}(?:-[a-z]{1,20}){1,3}: [0-9a-f-]{12,64}$",  # Some tool's id for the commit.
    re.IGNORECASE,
)
_BLANK_LINES = re.compile(r"\n{3,}")
_REVERT_FORMULA = re.compile(
    r"\bthis reverts commit [0-9a-f]{7,64}(?:, reversing changes made to [0-9a-f]{7,64})?[.,]?"
    r"|^(?:\w{1,20}(?:\([^()]{1,60}\))?: )?revert"
    r"(?::? \".{1,300}\"|: .{1,300}|(?:s|ed)?(?: commit| pr)? (?:[0-9a-f]{7,64}|#\d{1,9}))"
    r"\.?(?: \(#\d{1,9}\))?$",
    re.IGNORECASE,
)


def without_trailers(message: str) -> str:
    subject, *body = (line.rstrip() for line in message.strip().split("\n"))
    kept = "\n".join([subject, *(line for line in body if not _TRAILER.match(line))])
    return _BLANK_LINES.sub("\n\n", kept).strip()


def revert_reason(message: str) -> str:
    """What a revert's message says beyond git's own formula."""
    subject, _, body = without_trailers(message).partition("\n")
    parts = (_REVERT_FORMULA.sub("", " ".join(part.split())) for part in (subject, body))
    reason = " ".join(" ".join(parts).split())
    return reason if len(reason) <= MAX_ERROR else f"{reason[:MAX_ERROR].rsplit(' ', 1)[0]} …"
