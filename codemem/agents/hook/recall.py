"""What is said on a prompt or a failure: one confident card in full, and a line for each runner-up."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from codemem.agents.framing import framed
from codemem.agents.hook.sessions import key_of
from codemem.agents.hook.telling import Listener, Telling, size_of
from codemem.local.project import Project
from codemem.parsing.inert import inert_line
from codemem.search.card_text import clip
from codemem.search.cards import one_line
from codemem.search.hits import Hit
from codemem.search.reply import items_for
from codemem.search.weights import WORTH_A_WARNING, WORTH_INTERRUPTING
from codemem.settings import Settings

MAX_CARDS, MAX_LINES = 2, 2
CARD_CHARS = 4_000
_FEWEST_CHARS = 600
_LOOKED_AT, _SEARCHES = 15, 4
_NAME_CHARS = 60
_REASONS_FOR_SILENCE = ("misleading", "gone", "chore")


def recalled(
    query: str, is_failure: bool, project: Project, listener: Listener, chars: int, size: int
) -> Telling | None:
    """Its text has at most `chars` characters and `size` bytes."""
    if min(chars, size) < _FEWEST_CHARS or not (hits := worth_saying(query, is_failure, project, listener)):
        return None
    # What knowledge answers does not take the place of a past fix.
    full = hits[: MAX_CARDS if hits[0].is_answer and hits[1:] and _is_confident(hits[1]) else 1]
    others = [each for each in hits[len(full) :] if key_of("brief", each.kept.id) not in listener.told]
    others = others[:MAX_LINES]
    room = min(Settings.from_env().max_chars, CARD_CHARS)
    while (excess := max(len(text := _text(full, others, room)) / chars, size_of(text) / size)) > 1:
        others, room = [], room if others else int(min(room, len(text)) / excess * 0.9)
        if room < _FEWEST_CHARS // 2:
            return None
    keys = [*(key for each in full for key in _keys(each)), *(key_of("brief", o.kept.id) for o in others)]
    return Telling(
        "failure" if is_failure else "prompt",
        keys[0],
        text,
        inert_line(f"recalled {_name(full[0])}"),
        tuple(each.kept.id for each in (*full, *others)),
        tuple(keys[1:]),
    )


def worth_saying(query: str, is_failure: bool, project: Project, listener: Listener) -> list[Hit]:
    """Nothing unless the first is confident. None that the session has been shown or has done itself."""
    passed_over: set[str] = set()
    for _ in range(_SEARCHES):
        found = project.memory.hits(
            user_id=project.user_id,
            query=query,
            count=_LOOKED_AT,
            checkout=project.checkout,
            without=passed_over,
        )
        # These would take the place, and the confidence, of what the session does not know.
        idle = (
            each for each in found if listener.session.owns(each.kept.session_id) or _is_talk(each, query)
        )
        if not (more := {each.kept.id for each in idle if not each.is_answer} - passed_over):
            break
        passed_over |= more
    hits = [
        _without_old_lines(each, listener, "cure" if is_failure and each.is_answer else "line")
        for each in found
        if each.is_answer
        or not (each.kept.id in passed_over or key_of("card", each.kept.id) in listener.told)
    ]
    hits = [each for each in hits if each.lessons or not each.is_answer]
    if not (hits and _is_confident(hits[0])):
        return []
    return [each for each in hits if each.worth >= WORTH_A_WARNING and _is_sound(each)]


def _without_old_lines(hit: Hit, listener: Listener, kind: str) -> Hit:
    if hit.kept.episode.note and not hit.is_answer:  # Its lines say what replaced it.
        return hit
    new = [each for each in hit.lessons if key_of(kind, inert_line(": ".join(each))) not in listener.told]
    return replace(hit, lessons=tuple(new))


def _is_confident(hit: Hit) -> bool:
    return hit.confidence >= WORTH_INTERRUPTING and _is_sound(hit)


def _is_sound(hit: Hit) -> bool:
    return hit.is_answer or hit.shares.keys().isdisjoint(_REASONS_FOR_SILENCE)


def _is_talk(hit: Hit, query: str) -> bool:
    """A chat, an errand, or the same request in a session that was broken off: alike, and no help."""
    episode = hit.kept.episode
    if episode.fix or episode.attempts or episode.note:
        return False
    is_echo = episode.task.strip() in query and not (
        episode.cause or episode.decisions or episode.agent_notes
    )
    return episode.is_idle or is_echo or episode.titled_by == "none"


def _keys(hit: Hit) -> Iterator[str]:
    if not hit.is_answer:
        yield key_of("card", hit.kept.id)
    for line in (inert_line(": ".join(each)) for each in hit.lessons):
        yield from [key_of("cure", line)] * hit.is_answer
        yield key_of("line", line)


def _text(full: Sequence[Hit], others: Sequence[Hit], room: int) -> str:
    lines = [f"[memory {each.kept.id}] {one_line(each)}" for each in others]
    return framed(items_for(full, room), lines=lines)


def _name(hit: Hit) -> str:
    episode = hit.kept.episode
    if hit.is_answer:
        label = hit.lessons[0][0].lower()
        return "a known cure" if label == "pitfall" else "a rule" if "rule" in label else "a working command"
    if not episode.locations:
        return f'"{clip(episode.title, _NAME_CHARS)}"'
    place = clip(episode.locations[0].symbol or episode.locations[0].path, _NAME_CHARS)
    if episode.verdict.outcome == "failed" or not episode.fix:
        return f"a failed attempt at {place}"
    return f"the {'fix' if episode.kind == 'fix' else 'change'} to {place}"
