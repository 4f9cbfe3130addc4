"""The list of episodes, one episode with its evidence, and what can be done to it."""

from functools import partial
from typing import Any

from codemem.errors import InvalidInput
from codemem.inspector.pages import PAGE_SIZE, Page, Visit, redirect
from codemem.knowledge.timeline import FilterArguments
from codemem.memory import Memory
from codemem.model.episodes import StoredEpisode
from codemem.model.filters import KINDS, OUTCOMES
from codemem.parsing.diffs import format_diff
from codemem.search.decision_lines import is_sure, shown_decisions


def listing(visit: Visit, memory: Memory, user: str) -> Page:
    typed = {name: text for name in FilterArguments.__annotations__ if (text := visit.text(name).strip())}
    page = partial(visit.page, "episodes", typed=typed, choices={"outcome": OUTCOMES, "kind": KINDS})
    try:
        filters: dict[str, Any] = typed | {"metadata": _pairs(typed.get("metadata", ""))}
        checkout = visit.project(memory, user).checkout if typed else None
        skip = visit.number("skip")
        found = memory.listing(user_id=user, skip=skip, limit=PAGE_SIZE, checkout=checkout, **filters)
    except InvalidInput as error:
        return page(422, found=None, cause=str(error))
    return page(found=found, cause="")


def episode(visit: Visit, memory: Memory, user: str) -> Page:
    kept = _kept(visit, memory, user)
    return visit.page(
        "episode",
        kept=kept,
        item=memory.get(user_id=user, id=kept.id, checkout=visit.checkout),
        evidence=memory.evidence(user_id=user, id=kept.id),
        decisions=[(each, is_sure(each)) for each in shown_decisions(kept.episode)],
        rules=[each for each in memory.advice(user_id=user) if kept.id in each.episodes and not each.retires],
        format_diff=format_diff,
    )


def messages(visit: Visit, memory: Memory, user: str) -> Page:
    kept = _kept(visit, memory, user)
    start = kept.episode.start
    first = start + max(0, min(visit.number("at"), kept.episode.end - 1) - start) // PAGE_SIZE * PAGE_SIZE
    said = memory.messages(user_id=user, id=kept.id, positions=list(range(first, first + PAGE_SIZE)))
    return visit.page("messages", kept=kept, said=said, first=first)


def ask_to_forget(visit: Visit, memory: Memory, user: str) -> Page:
    return visit.page("forget", kept=_kept(visit, memory, user))


def forget(visit: Visit, memory: Memory, user: str) -> Page:
    memory.forget(user_id=user, id=visit.text("id"))
    return redirect(visit.url("episodes", done="forgotten"))


def vote(visit: Visit, memory: Memory, user: str) -> Page:
    if (verdict := visit.text("verdict")) not in ("helpful", "misleading"):
        raise InvalidInput("verdict must be helpful or misleading")
    voted = memory.feedback(user_id=user, id=visit.text("id"), helpful=verdict == "helpful")
    if row := visit.number("row"):
        return redirect(f"{visit.url('shown', done=verdict)}#row{row}")
    return redirect(visit.url("episode", id=voted["id"], done=verdict))


def _kept(visit: Visit, memory: Memory, user: str) -> StoredEpisode:
    return memory.episode(user_id=user, id=visit.text("id"))


def _pairs(text: str) -> dict[str, str]:
    """One to a line."""
    lines = [line.strip().partition("=") for line in text.split("\n") if line.strip()]
    pairs = {key: value for key, is_pair, value in lines if is_pair}
    if len(pairs) < len(lines):
        raise InvalidInput("metadata must be lines of KEY=VALUE, with each key once")
    return pairs
