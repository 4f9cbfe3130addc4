"""What each event leads to. Most lead to nothing, and that is found out before git is run."""

import os
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from codemem.agents.hook.call import Call, Reply
from codemem.agents.hook.cues import Cues, cues_in
from codemem.agents.hook.sessions import Context, Session, Sessions, stopped
from codemem.model.version import Version
from codemem.plumbing.meanwhile import meanwhile
from codemem.settings import Settings

if TYPE_CHECKING:
    from codemem.checkout import Checkout

_WORKER = "codemem.agents.hook.worker"
_WAITING_CHARS = 20_000


def respond(
    call: Call, agent: str, speaking: Callable[[], AbstractContextManager[None]] = nullcontext
) -> Reply:
    """Memory is opened only within `speaking`."""
    sessions = Sessions(Settings.from_env().home)
    known = sessions.get(call.session_id)
    cues = cues_in(call, known)
    if call.moment in ("before_tool", "after_tool") and not cues and _is_noted(call, known):
        return Reply()
    if (checkout := _checkout(call, known, sessions)) is None:
        return Reply()
    if is_speaking := bool(cues) and call.is_heard:
        # Git may walk a long history for these, which takes as long as the imports.
        with meanwhile(lambda: (checkout.user_id, (cues.query or not known) and checkout.version)):
            from codemem.agents.hook.speaking import speak
    elif cues.query:
        cues = cues._replace(query=_storable(cues.query, call, checkout))
    session = sessions.update(
        known or _new_session(call, agent, checkout), lambda now: noted(now, call, cues)
    )
    if call.moment == "stop" or (_begins(call) and any(sessions.due(checkout.user_id))):
        _start_worker(checkout)
    if not is_speaking:
        return Reply()
    # A download takes too long for a hook. The worker does it, and until then words alone are matched.
    os.environ["HF_HUB_OFFLINE"] = "1"
    with speaking():
        return speak(cues, checkout, session, call.subagent, sessions)


def noted(session: Session, call: Call, cues: Cues) -> Session:
    """The session as the event leaves it, before anything is said."""
    transcripts = tuple(dict.fromkeys([*session.transcripts, *call.transcripts]))
    session = replace(session, transcripts=transcripts, events=session.events + 1)
    context = session.context(call.subagent)
    if call.moment == "stop":
        return session if call.subagent else stopped(session)
    if call.moment == "compaction":
        context = Context(awaits_briefing=True)
        session = session if call.subagent else replace(session, spent=0)
    elif call.moment == "start":
        context = replace(context, awaits_briefing=cues.is_start)
    elif not call.subagent:  # One in the background may go on after the turn's end.
        session = replace(session, is_working=True)
    if cues.query:
        awaited = "" if call.is_heard else cues.query
        context = replace(context, awaited_query=awaited, awaits_failure=cues.is_failure)
    return session.with_context(call.subagent, context)


def _is_noted(call: Call, known: Session | None) -> bool:
    """A subagent's transcript may be named by its tools' events alone."""
    return known is None or set(call.transcripts) <= set(known.transcripts)


def _begins(call: Call) -> bool:
    """After `/clear`, a compaction is the first event of a new session."""
    return not call.subagent and (call.moment == "start" or (call.moment == "compaction" and call.is_heard))


def _checkout(call: Call, known: Session | None, sessions: Sessions) -> "Checkout | None":
    """None outside a repository, and where codemem is switched off."""
    from codemem.checkout import Checkout

    # The work belongs to the repository that it began in, wherever the agent has gone since.
    began_in = Checkout.at(Path(known.root)) if known and call.moment == "stop" else None
    checkout = began_in or Checkout.open(call.cwd)
    if checkout is None and known and call.paths:  # It has left the repository, but may still edit it.
        checkout = Checkout.at(Path(known.root))
    if checkout is None or checkout.is_enabled:
        return checkout
    if known and known.root == str(checkout.root):
        sessions.drop(known.id)  # Or it would be caught up on once codemem is switched on again.
    return None


def _new_session(call: Call, agent: str, checkout: "Checkout") -> Session:
    is_start = (_begins(call) or call.moment == "prompt") and not call.is_resumed
    # Later on, HEAD may be the agent's own commit.
    start = checkout.version if is_start else Version(checkout.repo_name)
    return Session(call.session_id, checkout.user_id, str(checkout.root), start, agent)


def _storable(query: str, call: Call, checkout: "Checkout") -> str:
    """As much of it as the store would keep."""
    from codemem.model.records import ToolCall, ToolResult, text_of
    from codemem.parsing.secrets import redact

    if checkout.exclusions:
        _, kept = checkout.exclusions.applied(
            [ToolCall("shell", {"command": call.command}), ToolResult(query)]
        )
        query = text_of(kept)
    return redact(query)[:_WAITING_CHARS]


def _start_worker(checkout: "Checkout") -> None:
    """An agent waits for a hook's pipes to close, and may end its process group: the worker has neither."""
    import subprocess

    subprocess.Popen(
        [sys.executable, "-P", "-m", _WORKER, str(checkout.root)],  # -P: import nothing from the repository.
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
    )
