"""An episode as text for an agent: a full card, or a line or two."""

import re
from collections.abc import Iterator, Sequence

from codemem.model.episodes import Anchor, Episode, FileChange, Link, Standing, StoredEpisode
from codemem.parsing.inert import inert_line
from codemem.search.attempt_lines import attempt_lines
from codemem.search.card_text import clip, day_of, failure_text, noted_by, places_text
from codemem.search.decision_lines import decision_lines, ends_in_recap
from codemem.search.hits import Amendment, Hit
from codemem.search.passage_lines import passage_lines
from codemem.search.patches import diff_block, diff_size
from codemem.sources.frame import KNOWLEDGE

_TITLE_CHARS, _TASK_CHARS, _ERROR_CHARS, _LINE_CHARS = 160, 260, 220, 420
_ADVICE_CHARS, _TERSE_TITLE_CHARS = 1_200, 30
_MAX_PLACES, _MAX_LINKS = 6, 3
_RELATIONS = {  # The most telling first.
    "caller": "called from",
    "callee": "calls",
    "test": "tested in",
    "frame": "traceback in",
    "importer": "imported by",
    "imported": "imports",
    "read": "read",
}
_FRESHNESS = {
    "current": "  (current)",
    "changed": "  (changed since)",
    "gone": "  (gone since)",
    "unknown": "",
}
_NO_PROSE = re.compile(r"\s{2}|\t|#|>>>|[-*] \[[ xX]\]|(?:from \S{1,200} )?import |In \[|Traceback ")
# When the diff needs the room, these lines go, in this order.
_DISPENSABLE = ("Related:", "Already failing:", "Also ran:", "Symptom:", "Check with:")
_WHY = {
    *("Task", "Committed as", "Made in", "Reverts", "Symptom", "Root cause", "Lesson"),
    *("Person decided", "Rejected", "Final rule"),
}
_OWN_WORDS = " (the agent's words)"
_ON_A_NOTE = ("Replaces", "Replaced by", "Disagrees with")


def full_card(hit: Hit, room: int) -> str:
    fix = () if hit.is_answer else hit.kept.episode.fix
    lines = _lines(hit)
    wanted = min(size_of_diff(hit), room // 2)
    for label in _DISPENSABLE:
        if len("\n".join(lines)) + 1 + wanted > room:
            lines = [line for line in lines if not line.startswith(label)]
    text = "\n".join(lines)
    if len(text) > room:
        return text[: max(0, room - 1)] + "…"
    diff = diff_block(fix, room - len(text) - 1, hit.terms, hit.standing.deleted)
    return f"{text}\n{diff}".rstrip("\n")


def size_of_diff(hit: Hit, with_tests: bool = False) -> int:
    return 0 if hit.is_answer else diff_size(hit.kept.episode.fix, hit.standing.deleted, with_tests)


def size_of_words(hit: Hit) -> int:
    """The room in which all but the diff is whole."""
    return len("\n".join(_lines(hit))) + 1


def short_card(hit: Hit) -> str:
    if hit.is_answer:
        return "\n".join(_lines(hit)[:2])
    episode = hit.kept.episode
    kind = kind_of(episode).replace("Past commit", f"Past commit ({episode.version.commit[:7]})")
    kind += ", possibly related" if hit.is_doubtful else ""
    lines = [f"{kind}: {clip(episode.title if episode.fix else episode.task, _TITLE_CHARS)}"]
    if episode.locations:
        places = clip(places_text(_living(hit)[:2]), _TITLE_CHARS)
        lines.append(f"Where: {places}{_freshness(hit.standing)}")
    if hit.amended_by:
        lines.append(f"Amended by: {hit.amended_by.other.id}")
    lines += (f"{label}: {text}" for label, text in hit.lessons if not episode.fix and label in _ON_A_NOTE)
    if hit.quote and hit.quote.needle.lower() not in "\n".join(lines).lower():
        lines.append(f"Seen: {clip(hit.quote.excerpt, _ERROR_CHARS)}")
    return "\n".join(map(inert_line, lines))


def one_line(hit: Hit) -> str:
    """The first two of a short card."""
    head, *rest = short_card(hit).split("\n")
    return " · ".join([head, *(line.removeprefix("Where: ") for line in rest[:1])])


def _lines(hit: Hit) -> list[str]:
    lessons = [f"{label}: {text}" for label, text in hit.lessons]
    if hit.is_answer:
        return [inert_line(line) for line in (KNOWLEDGE, *lessons)]
    lines = [_headline(hit), *(f"{label}: {text}" for label, text in _parts(hit) if text), *lessons]
    lines += (f"{label}: {text}" for label, text in passage_lines(hit, "\n".join(lines)))
    return [inert_line(line) for line in lines]


def _headline(hit: Hit) -> str:
    episode, version = hit.kept.episode, hit.kept.episode.version
    where = " @ ".join(filter(None, [version.repo, version.commit[:7]]))
    branch = (
        f"{version.branch} (not in this checkout's history)"
        if hit.standing.merged is False
        else version.branch
    )
    parts = [kind_of(episode), where, branch.strip(), version.release, day_of(episode.time)]
    doubt = f" · {round(hit.confidence, 3):.0%} likely to be related" if hit.is_doubtful else ""
    return clip(" · ".join(filter(None, parts)), _LINE_CHARS) + doubt


def _reference(kept: StoredEpisode) -> str:
    return " ".join(filter(None, [kept.id, day_of(kept.episode.time), f'"{clip(kept.episode.title, 80)}"']))


def _amendment(amendment: Amendment | None) -> str:
    if amendment is None:
        return ""
    other = " ".join(filter(None, [amendment.other.id, day_of(amendment.other.episode.time)]))
    return f'{other}, where the person said "{clip(amendment.words, _TASK_CHARS)}"'


def _freshness(standing: Standing) -> str:
    if standing.freshness == "moved":
        return f"  (moved to {clip(places_text(standing.moved_to[:_MAX_LINKS]), _ERROR_CHARS)})"
    if standing.is_missing:
        return "  (changed since: the lines that it replaced are in this code, and the fix is not)"
    return _FRESHNESS[standing.freshness]


def kind_of(episode: Episode) -> str:
    verdict = episode.verdict
    if not episode.fix:
        return "Failed attempt (undone)" if episode.attempts else "Past note"
    if episode.reverted_by:
        return f"Failed attempt (reverted in {episode.reverted_by[:7]})"
    if verdict.outcome == "failed":
        return f"Failed attempt ({'a scratch script' if verdict.scratch_only else 'tests'} failed)"
    kind = "Past change" if episode.kind == "change" else "Past fix"
    if verdict.outcome == "passed":
        return f"{kind} ({'only a scratch script' if verdict.scratch_only else 'tests'} passed)"
    return "Past commit" if episode.is_commit else f"{kind} (unverified)"


def line_card(hit: Hit, change: FileChange, room: int) -> str:
    """Why a line is as it is. `change` has only the hunk that wrote it."""
    lines = [_headline(hit), *(f"{label}: {text}" for label, text in _parts(hit) if text and label in _WHY)]
    lines += (f"{label}: {text}" for label, text in hit.lessons)
    text = "\n".join(map(inert_line, lines))
    return f"{text}\n{diff_block([change], room)}".rstrip("\n")


def _parts(hit: Hit) -> Iterator[tuple[str, str]]:
    episode, verdict = hit.kept.episode, hit.kept.episode.verdict
    if episode.fix or len(episode.decisions) > 1:
        yield "Task", _task(episode)
    else:
        yield "Task" if episode.answer not in episode.task else "Note", clip(episode.task, _ADVICE_CHARS)
    if episode.note:
        yield "Noted by", clip(noted_by(episode.author, episode.agent), _TITLE_CHARS)
        yield (
            "Applies to",
            clip(", ".join(episode.note.paths), _LINE_CHARS) or "all work" * episode.note.always,
        )
    yield "Warning", "this looks like what you propose, and it did not work" if _warns(hit) else ""
    more = len(living := _living(hit)) - _MAX_PLACES
    places = places_text(living[:_MAX_PLACES]) + (f" and {more} more" if more > 0 else "")
    yield "Where", clip(places, _LINE_CHARS) + _freshness(hit.standing)
    yield "Feedback", "marked misleading" if hit.kept.votes < 0 else ""
    yield "Committed as", hit.kept.committed_as[:7]
    yield "Made in", hit.kept.made_in
    yield "Reverts", clip(", ".join(commit[:7] for commit in episode.reverts), _TITLE_CHARS)
    yield "Supersedes", clip("; ".join(map(_reference, hit.supersedes)), _LINE_CHARS)
    yield "Superseded by", clip("; ".join(map(_reference, hit.superseded_by)), _LINE_CHARS)
    yield "Amends", _amendment(hit.amends)
    yield "Amended by", _amendment(hit.amended_by)
    related = "Related", clip(_related(episode.related), _LINE_CHARS)
    decisions = list(decision_lines(episode))
    yield from [] if decisions else [related]
    yield "Symptom", failure_text(episode.symptom)
    is_stated = any(each.text == episode.cause for each in episode.agent_notes)
    yield "Root cause", episode.cause and f'"{clip(episode.cause, 2 * _LINE_CHARS)}"{_OWN_WORDS * is_stated}'
    for note in (each for each in episode.agent_notes if each.kind == "lesson"):
        yield "Lesson", f'"{clip(note.text, 2 * _LINE_CHARS)}"{_OWN_WORDS}'
    yield from [*decisions, related] if decisions else []
    for line in attempt_lines(episode):
        yield "Did not work", line
    if verdict.outcome == "failed":
        yield "Reverted because" if episode.reverted_by else "Failed with", failure_text(verdict.failure)
    elif verdict.failure and not verdict.scratch_only:
        yield "Failing, cause unknown", failure_text(verdict.failure)
    yield "Already failing", clip(", ".join(verdict.already_failing), _TITLE_CHARS)
    yield "Also ran", clip("; ".join(episode.errands), _LINE_CHARS)
    if not verdict.scratch_only:
        yield "Check with", clip(verdict.command, _ERROR_CHARS)
    if not episode.fix and episode.answer not in episode.task and not ends_in_recap(episode):
        is_overruled = any(each.is_firm and each.is_last_word for each in episode.decisions)
        yield "Answer before that" if is_overruled else "Answer", clip(episode.answer, _ADVICE_CHARS)


def _warns(hit: Hit) -> bool:
    """Where a later attempt worked, the lines on what did not are the warning."""
    return hit.is_warning and (hit.kept.episode.verdict.outcome == "failed" or not hit.kept.episode.fix)


def _living(hit: Hit) -> Sequence[Anchor]:
    locations = hit.kept.episode.locations
    return [anchor for anchor in locations if anchor.path not in hit.standing.deleted] or locations


def _task(episode: Episode) -> str:
    """The title; with what follows it, when it is too short to say much or the cause is not known."""
    title, _, body = episode.task.partition("\n")
    prose = (
        line for text in body.split("```")[::2] for line in text.split("\n") if not _NO_PROSE.match(line)
    )
    more = " ".join(prose).strip()
    is_nudge = episode.titled_by != "request" and len(more) < _TERSE_TITLE_CHARS
    if more and not is_nudge and (len(title) < _TERSE_TITLE_CHARS or not episode.cause):
        return clip(f"{title} — {more}", max(_TASK_CHARS, min(len(title), _LINE_CHARS)))
    return clip(title, _LINE_CHARS)


def _related(links: Sequence[Link]) -> str:
    """The closest ties, one for each relation and file. A file that was merely read is the last resort."""
    best: dict[tuple[str, str], Link] = {}
    for link in sorted(links, key=_vagueness):
        best.setdefault((link.relation, "" if link.relation == "test" else link.anchor.path), link)
    ties = [link for link in best.values() if link.relation != "read"] or list(best.values())[:1]
    return "; ".join(
        f"{_RELATIONS[link.relation]} {places_text([link.anchor])}" for link in ties[:_MAX_LINKS]
    )


def _vagueness(link: Link) -> tuple[int, bool]:
    symbol = link.anchor.symbol.lower()
    return list(_RELATIONS).index(link.relation), not (
        "test" in symbol if link.relation == "test" else symbol
    )
