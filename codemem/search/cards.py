"""An episode as text for an agent: a full card, or a line or two."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from codemem.model import Anchor, Attempt, Episode, Failure
from codemem.search.patches import diff_block, essential, essential_size
from codemem.search.ranking import Hit

_TITLE_CHARS, _TASK_CHARS, _ERROR_CHARS, _LINE_CHARS = 160, 260, 220, 420
_ADVICE_CHARS = 1_200
_MAX_PLACES, _MAX_LINKS, _MAX_ATTEMPTS = 6, 3, 3
_RELATIONS = {
    "caller": "called from",
    "callee": "calls",
    "importer": "imported by",
    "imported": "imports",
    "frame": "traceback in",
    "test": "tested in",
    "read": "read",
}
# When the diff needs the room, these lines go, in this order.
_DISPENSABLE = ("Related:", "Already failing:", "Symptom:", "Check with:")


def full_card(hit: Hit, room: int) -> str:
    episode = hit.kept.episode
    lines = _lines(hit)
    wanted = min(essential_size(episode.fix), room // 2)
    for label in _DISPENSABLE:
        if len("\n".join(lines)) + 1 + wanted > room:
            lines = [line for line in lines if not line.startswith(label)]
    text = "\n".join(lines)
    if len(text) > room:
        return text[: max(0, room - 1)] + "…"
    return f"{text}\n{diff_block(episode.fix, room - len(text) - 1)}".rstrip("\n")


def size_needed(hit: Hit) -> int:
    """The room in which the card is whole, tests aside."""
    return len("\n".join(_lines(hit))) + 1 + essential_size(hit.kept.episode.fix)


def short_card(hit: Hit) -> str:
    episode = hit.kept.episode
    line = f"{_kind(episode)}: {_clip(episode.title if episode.fix else episode.task, _TITLE_CHARS)}"
    if episode.locations:
        line += f"\nWhere: {_clip(_places(episode.locations[:2]), _TITLE_CHARS)}"
    if hit.quote and hit.quote.needle.lower() not in line.lower():
        line += f"\nSeen: {_clip(hit.quote.excerpt, _ERROR_CHARS)}"
    return line


def _lines(hit: Hit) -> list[str]:
    lines = [_headline(hit), *(f"{label}: {text}" for label, text in _parts(hit.kept.episode) if text)]
    if hit.quote and " ".join(hit.quote.needle.lower().split()) not in "\n".join(lines).lower():
        lines.append(f"Seen: {_clip(hit.quote.excerpt, _LINE_CHARS)}")
    return lines


def _headline(hit: Hit) -> str:
    episode, version = hit.kept.episode, hit.kept.episode.version
    where = " @ ".join(filter(None, [version.repo, version.commit[:7]]))
    day = datetime.fromtimestamp(episode.time / 1000, UTC).date().isoformat() if episode.time else ""
    return _clip(
        " · ".join(filter(None, [_kind(episode), where, version.branch, version.release, day])), _LINE_CHARS
    )


def _kind(episode: Episode) -> str:
    verdict = episode.verdict
    if not episode.fix:
        return "Failed attempt (undone)" if episode.attempts else "Past note"
    if verdict.outcome == "failed":
        return f"Failed attempt ({'a scratch script' if verdict.scratch_only else 'tests'} failed)"
    if verdict.outcome == "passed":
        return f"Past fix ({'only a scratch script' if verdict.scratch_only else 'tests'} passed)"
    return "Past fix (unverified)"


def _parts(episode: Episode) -> Iterator[tuple[str, str]]:
    verdict = episode.verdict
    if episode.fix:
        yield "Task", _task(episode)
    else:
        yield "Task" if episode.answer not in episode.task else "Note", _clip(episode.task, _ADVICE_CHARS)
    more = len(episode.locations) - _MAX_PLACES
    places = _places(episode.locations[:_MAX_PLACES]) + (f" and {more} more" if more > 0 else "")
    yield "Where", _clip(places, _LINE_CHARS)
    links = (f"{_RELATIONS[link.relation]} {_places([link.anchor])}" for link in episode.related[:_MAX_LINKS])
    yield "Related", _clip("; ".join(links), _LINE_CHARS)
    yield "Symptom", _failure(episode.symptom)
    yield "Root cause", episode.cause and f'"{_clip(episode.cause, 2 * _LINE_CHARS)}"'
    for attempt in episode.attempts[-_MAX_ATTEMPTS:]:
        yield "Did not work", _attempt(attempt)
    yield "Failed with", _failure(verdict.failure) if verdict.outcome == "failed" else ""
    yield "Already failing", _clip(", ".join(verdict.already_failing), _TITLE_CHARS)
    if not verdict.scratch_only:
        yield "Check with", _clip(verdict.command, _ERROR_CHARS)
    if not episode.fix and episode.answer not in episode.task:
        yield "Answer", _clip(episode.answer, _ADVICE_CHARS)


def _task(episode: Episode) -> str:
    """The title; with what follows it, when it is too short to say much or the cause is not known."""
    title, _, body = episode.task.partition("\n")
    if body.strip() and (len(title) < 40 or not episode.cause):
        return _clip(f"{title} — {body[: 4 * _TASK_CHARS]}", _TASK_CHARS)
    return _clip(title, _LINE_CHARS)


def _places(anchors: Iterable[Anchor]) -> str:
    by_path: dict[str, list[str]] = {}
    for anchor in anchors:
        by_path.setdefault(anchor.path, []).extend([anchor.symbol] if anchor.symbol else [])
    return "; ".join(
        f"{path} · {', '.join(symbols)}" if symbols else path for path, symbols in by_path.items()
    )


def _failure(failure: Failure | None) -> str:
    parts = [_clip(failure.error, _ERROR_CHARS), _clip(failure.test, _TITLE_CHARS)] if failure else []
    return " in ".join(filter(None, parts))


def _attempt(attempt: Attempt) -> str:
    changes = essential(attempt.changes) or attempt.changes
    hunks = [hunk for change in changes for hunk in change.hunks]
    added = _code(line for hunk in hunks for line in hunk.added)
    removed = _code(line for hunk in hunks for line in hunk.removed)
    what = f"`{added}`" if added else f"removing `{removed}`" if removed else "an edit"
    where = _clip(_places([anchor for change in changes for anchor in change.anchors][:2]), _TITLE_CHARS)
    return f"{what} in {where}; then {_failure(attempt.failure) or 'the check failed'}"


def _code(lines: Iterable[str]) -> str:
    code = [
        line.strip() for line in lines if line.strip() and not line.lstrip().startswith(("# ", "//", "* "))
    ]
    return _clip(" ⏎ ".join(code), _TITLE_CHARS)


def _clip(text: str, limit: int) -> str:
    """One line, so that stored text cannot pass for a part of the card."""
    line = " ".join(text[: 4 * limit].split())
    return line if len(line) <= limit and len(text) <= 4 * limit else line[: limit - 1].rstrip() + "…"
