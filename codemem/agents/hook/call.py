"""What an agent hands to its hook and what it gets back, in no agent's dialect."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

Fields = dict[str, Any]
Moment = Literal["start", "compaction", "prompt", "before_tool", "after_tool", "stop"]
"""A `start` is a session's or a subagent's. A `compaction` empties the model's context, and only these two
bring the briefing. A `stop` is the end of a turn, a subagent or a session."""


class Event(NamedTuple):
    """One of an agent's that the hook is registered for."""

    name: str
    moment: Moment
    matcher: str = ""
    timeout: int | None = None
    """Where the agent allows less than usual."""


@dataclass(frozen=True, slots=True)
class Call:
    moment: Moment
    event: str
    """The agent's own name for it."""
    session_id: str
    cwd: Path
    transcripts: tuple[str, ...] = ()
    subagent: str = ""
    """The id of the subagent that the event is in. It has a context of its own, and the session's id."""
    is_resumed: bool = False
    """The session began earlier, so HEAD may be a commit of its own."""
    is_heard: bool = True
    """The agent takes context from this event. If not, what there is to say waits for one that does."""
    prompt: str = ""
    command: str = ""
    """Empty for another tool than the shell."""
    output: str = ""
    """The command's. Empty if the user interrupted it."""
    exit_code: int | None = None
    paths: tuple[str, ...] = ()
    """The files that a tool other than the shell reads or edits, absolute or from `cwd`."""


class Reply(NamedTuple):
    context: str = ""
    """For the model."""
    notice: str = ""
    """One line for the person."""
