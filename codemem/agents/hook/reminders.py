"""What is said without a search: the briefing, the lines on a file, and the cure for a command."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from codemem.agents.framing import framed_lines, framed_text
from codemem.agents.hook.cues import Cues
from codemem.agents.hook.sessions import BRIEFED, key_of
from codemem.agents.hook.telling import Listener, Telling
from codemem.checkout import Checkout
from codemem.errors import OlderServer
from codemem.knowledge.pitfalls import KnownPitfall
from codemem.knowledge.statements import Statement
from codemem.local.project import Project
from codemem.model.lessons import PURPOSES
from codemem.search.card_text import clip

WHEN_TO_ASK = (
    "Tools: codemem's `search` finds past fixes for a task or an error, `history` says why code is as it is, "
    "and `remember` keeps a root cause or a lesson."
)
MAX_FILE_LINES = 3
RECENT_DAYS = 14
_NAME_CHARS = 80
_DERIVED = "Derived rule"
_IN_A_FILE = {
    "Person decided": "a decision",
    "Did not work": "a failed attempt",
    "Reverted": "a reverted change",
    "Fixed": "a recent fix",
}


def briefing(project: Project, listener: Listener) -> Telling:
    """Nothing where nothing is remembered."""
    memory, user_id = project.memory, project.user_id
    try:
        reply = memory.brief(user_id=user_id, checkout=project.checkout)
    except OlderServer:
        reply = {"content": "", "data": []}
    if not (reply["content"] or memory.latest(user_id=user_id, skip=0, limit=1)):
        return Telling("briefing", BRIEFED)
    statements = [Statement(each["label"], each["text"], tuple(each["episodes"])) for each in reply["data"]]
    kinds = Counter(_kind(each.label) for each in statements)
    counted = ", ".join(f"{count} {kind}{'s' * (count > 1)}" for kind, count in kinds.items())
    return Telling(
        "briefing",
        BRIEFED,
        framed_text(reply["content"], WHEN_TO_ASK),
        counted and f"briefed the {'subagent' if listener.is_subagent else 'agent'} on {counted}",
        tuple(each.episodes[0] for each in statements if each.episodes),
        tuple(key for each in statements for key in _keys(each)),
        is_minor=listener.is_subagent,
    )


def file_lines(file: Path, project: Project, listener: Listener, now: int) -> Telling:
    key = key_of("file", str(file))
    if not (path := _path_in(project, file)):
        return Telling("file", key)
    since = now - RECENT_DAYS * 86_400_000
    cautions = project.memory.cautions(user_id=project.user_id, path=path, fixed_since=since)
    new: dict[tuple[str, str], Statement] = {}
    for each in (each.statement for each in cautions if not listener.session.owns(each.session_id)):
        is_on_a_card = each.label != _DERIVED and key_of("card", each.episodes[0]) in listener.told
        if not is_on_a_card and key_of("line", each.line) not in listener.told:
            new.setdefault((each.label, "" if each.label == "Fixed" else each.text), each)
    if not (shown := list(new.values())[:MAX_FILE_LINES]):
        return Telling("file", key)
    return Telling(
        "file",
        key,
        framed_lines(f"earlier work on {path}", (each.line for each in shown)),
        f"recalled {_IN_A_FILE.get(shown[0].label, 'a rule')} in {clip(path, _NAME_CHARS)}",
        tuple(dict.fromkeys(each.episodes[0] for each in shown)),
        tuple(key for each in shown for key in _keys(each)),
        is_minor=True,
    )


def command_cure(cues: Cues, pitfalls: Sequence[KnownPitfall], project: Project) -> Telling | None:
    """It comes even if the briefing had it, since the agent has not heeded that."""
    if not (cues.command and pitfalls):
        return None
    from codemem.knowledge.pitfalls_ahead import pitfall_ahead  # It brings the shell's parser.

    if not (known := pitfall_ahead(cues.command, cues.cwd, project.path_of, pitfalls)):
        return None
    line = known.statement.line
    return Telling(
        "command",
        key_of("cure", line),
        framed_lines("this command", [line]),
        f"recalled that `{clip(known.pitfall.form, _NAME_CHARS)}` has failed here",
        known.episodes[:1],
        (key_of("line", line),),
    )


def _path_in(project: Project, file: Path) -> str:
    """Empty outside the repository. The file may be in another of its work trees than the agent is."""
    if project.checkout is None:
        return file.as_posix()
    top = next((each for each in file.parents if os.path.lexists(each / ".git")), None)
    own = Checkout.at(top) if top and top != project.checkout.root else project.checkout
    if not (own and own.is_enabled and own.user_id == project.user_id):
        return ""
    return "" if Path(path := own.relative(file)).is_absolute() else path


def _keys(statement: Statement) -> Iterator[str]:
    """A note's line is all that its card would say, unless it was cut."""
    yield key_of("line", statement.line)
    if statement.label == "Rule" and "…" not in statement.text:
        yield key_of("card", statement.episodes[0])


def _kind(label: str) -> str:
    return "command" if label.lower() in PURPOSES else "rule" if "rule" in label.lower() else "warning"
