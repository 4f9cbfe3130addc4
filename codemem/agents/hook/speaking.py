"""Saying each thing once, within what the agent takes at a time and what the session may be given."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

from codemem.agents.hook.call import Reply
from codemem.agents.hook.cues import Cues
from codemem.agents.hook.reminders import briefing, command_cure, file_lines
from codemem.agents.hook.sessions import Session, Sessions
from codemem.agents.hook.telling import Listener, Telling, size_of
from codemem.checkout import Checkout
from codemem.knowledge.cautions import program_of
from codemem.local import recalls
from codemem.local.project import Project, open_memory
from codemem.settings import Settings

# Claude Code takes 10,000 characters, and Codex about 2,500 tokens. Bytes bound both in any script.
REPLY_BYTES = 7_000
_KEPT_FOR_CARDS = 0.3
_SERVER_SECONDS = 3.0


def speak(cues: Cues, checkout: Checkout, session: Session, subagent: str, sessions: Sessions) -> Reply:
    with Project(open_memory(timeout=_SERVER_SECONDS, retries=0), checkout.user_id, checkout) as project:
        told = tell(cues, project, session, subagent, sessions, time.time_ns() // 1_000_000)
    notices = (each.notice for each in told if each.notice and checkout.is_on("notices"))
    notice = "; ".join(dict.fromkeys(notices))
    return Reply("\n".join(each.text for each in told), notice and f"codemem: {notice}")


def tell(
    cues: Cues, project: Project, session: Session, subagent: str, sessions: Sessions, now: int
) -> list[Telling]:
    """What is to be said at the time `now`. It is noted as said."""
    budget = Settings.from_env().session_chars
    listener = Listener(session, frozenset(session.context(subagent).told), bool(subagent))
    risky, found = session.risky, list(_tellings(cues, project, listener, budget, now))
    if cues.is_start or cues.command or risky is None:
        pitfalls = project.memory.pitfalls(user_id=project.user_id, repo=session.start.repo)
        risky = tuple(dict.fromkeys(map(program_of, pitfalls)))
        found += filter(None, [command_cure(cues, pitfalls, project)])
    said: list[Telling] = []

    def noted(stored: Session) -> Session:
        """A parallel hook of this session may have said some of it meanwhile."""
        context = stored.context(subagent)
        said[:] = _admitted(found, context.told, stored.spent, budget)
        keys = (*(each.key for each in found if not each.text), *(key for each in said for key in each.keys))
        told = tuple(dict.fromkeys([*context.told, *keys]))
        context = replace(context, told=told, awaits_briefing=context.awaits_briefing and not cues.is_start)
        spent = stored.spent + sum(len(each.text) for each in said)
        return replace(stored.with_context(subagent, context), spent=spent, risky=risky)

    sessions.update(session, noted)
    for each in said:
        recall = recalls.Recall(now, session.agent, each.occasion, list(each.episodes), len(each.text))
        recalls.record(sessions.home, project.user_id, recall)
    return said


def _tellings(cues: Cues, project: Project, listener: Listener, budget: int, now: int) -> Iterator[Telling]:
    """Each is fitted to what those before it leave, and repeats none of them."""
    chars, size = budget - listener.session.spent, REPLY_BYTES
    if cues.is_start:
        yield (opening := briefing(project, listener))
        listener = listener.after(opening)
        chars, size = chars - len(opening.text), size - size_of(opening.text)
    if cues.query:
        project.memory.expect_search(user_id=project.user_id)
        from codemem.agents.hook.recall import recalled  # It brings numpy, and all of the search.

        if cards := recalled(cues.query, cues.is_failure, project, listener, chars, size):
            yield cards
            listener = listener.after(cards)
    for path in cues.files:
        yield (lines := file_lines(path, project, listener, now))
        listener = listener.after(lines)


def _admitted(found: Sequence[Telling], told: Sequence[str], spent: int, budget: int) -> Iterator[Telling]:
    size = 0
    for each in found:
        limit = budget * (1 - _KEPT_FOR_CARDS * each.is_minor)
        fits = spent + len(each.text) <= limit and size + size_of(each.text) <= REPLY_BYTES
        # Files in one folder share its rules, and an agent may read several at once.
        is_new = each.key not in told and (each.occasion != "file" or set(told).isdisjoint(each.parts))
        if each.text and fits and is_new:
            spent, size = spent + len(each.text), size + size_of(each.text)
            yield each
