"""Places, failures and long texts, as the lines of a card spell them."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime

from codemem.model.episodes import Anchor, Failure, name_of

_NAME_CHARS, _ERROR_CHARS = 160, 220
_SHOUT = re.compile(
    r"(?i)^[✗❌✘ ]{0,4}(?:(?:test )?fail(?:ed|ure)?|(?:(?:issue|bug) )?(?:reproduced|confirmed|detected"
    r"|found)|issue|bug): (?=.{20})|^[✗❌✘] "
)


def places_text(anchors: Iterable[Anchor]) -> str:
    by_path: dict[str, list[str]] = {}
    for anchor in anchors:
        by_path.setdefault(anchor.path, []).extend([anchor.symbol] if anchor.symbol else [])
    return "; ".join(
        f"{path} · {', '.join(symbols)}" if symbols else path for path, symbols in by_path.items()
    )


def failure_text(failure: Failure | None) -> str:
    if failure is None:
        return ""
    error = clip(_SHOUT.sub("", failure.error), _ERROR_CHARS)
    # An error without a message says something only by where it was raised.
    raised_in = failure.frames[-1].symbol if failure.frames and " " not in error else ""
    return " in ".join(filter(None, [error, clip(failure.test or raised_in, _NAME_CHARS)]))


def day_of(time: int | None) -> str:
    return datetime.fromtimestamp(time / 1000, UTC).date().isoformat() if time else ""


def iso_time(time: int) -> str:
    return datetime.fromtimestamp(time // 1000, UTC).isoformat().replace("+00:00", "Z")


def bracketed(*parts: str) -> str:
    """Those that are not empty, in brackets after a space; or nothing."""
    return f" ({', '.join(filter(None, parts))})" if any(parts) else ""


def noted_by(author: str, agent: str) -> str:
    """An agent's note is not the person's words."""
    return " for ".join(filter(None, [agent and f"an agent ({agent})", name_of(author)]))


def worked_by(author: str, agent: str) -> str:
    return " with ".join(filter(None, [name_of(author), agent]))


def clip(text: str, limit: int) -> str:
    line = " ".join(text[: 4 * limit].split())
    return line if len(line) <= limit and len(text) <= 4 * limit else line[: limit - 1].rstrip() + "…"
