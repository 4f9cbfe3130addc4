"""What each event leads to, once it is known to matter."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from codemem.agents.hook.call import PROMPT, START, STOP_EVENTS, Call
from codemem.agents.hook.sessions import Session, Sessions
from codemem.checkout import Checkout
from codemem.model.episodes import Version
from codemem.settings import Settings

_WORKER = "codemem.agents.hook.worker"


def respond(call: Call, query: str) -> str:
    """The text for the agent's context, if any."""
    sessions = Sessions(Settings.from_env().home)
    known = sessions.get(call.session_id)
    # The work belongs to the repository that it began in, wherever the agent has gone since.
    began_in = Checkout.at(Path(known.root)) if known and call.event in STOP_EVENTS else None
    if (checkout := began_in or Checkout.at(call.cwd)) is None:
        return ""
    if not checkout.is_enabled:
        if known and known.root == str(checkout.root):
            sessions.drop(known.id)  # Or it would be caught up on once codemem is switched on again.
        return ""
    session = _noted(call, known or _new_session(call, checkout), sessions)
    if call.event in STOP_EVENTS or (call.event == START and any(sessions.due(checkout.user_id))):
        _start_worker(checkout)
    if not query:
        return ""
    from codemem.agents.hook.recall import recall

    # A download takes too long for a hook. The worker does it, and until then words alone are matched.
    os.environ["HF_HUB_OFFLINE"] = "1"
    return recall(query, checkout, session, sessions, call.max_bytes)


def _new_session(call: Call, checkout: Checkout) -> Session:
    is_start = call.event in (START, PROMPT) and not call.is_resumed
    # Later on, HEAD may be the agent's own commit.
    start = checkout.version if is_start else Version(checkout.version.repo)
    return Session(call.session_id, checkout.user_id, str(checkout.root), start)


def _noted(call: Call, session: Session, sessions: Sessions) -> Session:
    def with_transcript(stored: Session) -> Session:
        return replace(stored, transcript=call.transcript or stored.transcript)

    return with_transcript(sessions.update(session, with_transcript))


def _start_worker(checkout: Checkout) -> None:
    """An agent waits for a hook's pipes to close, and may end its process group: the worker has neither."""
    subprocess.Popen(
        [sys.executable, "-P", "-m", _WORKER, str(checkout.root)],  # -P: import nothing from the repository.
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
    )
