"""The tools. An agent reads their docstrings to decide when to call them."""

import time
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field

from codemem.agents.framing import framed, framed_text
from codemem.agents.mcp.scope import Scope
from codemem.errors import InvalidInput
from codemem.local.recalls import Recall, record
from codemem.model.episodes import Outcome
from codemem.model.filters import Kind
from codemem.parsing.inert import inert_line
from codemem.settings import CARDS_FOR_AN_AGENT, Settings

if TYPE_CHECKING:
    from codemem.local.project import Project

_LISTED, _MAX_TIED = 20, 8
_AGENT = "mcp"
_SHOWN_CHARS = 40_000  # Claude Code refuses a result beyond 25,000 tokens.

Id = Annotated[
    str, Field(description="The id in a card's `[memory ID]` line, or an unambiguous start of it.")
]
Symbol = Annotated[str, Field(description="A function, class or `Class.method` in that file.")]
When = Annotated[str | None, Field(description="A date, `yesterday`, `2 weeks ago` or a tag.")]


class Tools:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def search(
        self,
        query: Annotated[
            str, Field(description="The error or traceback as printed, or the task in a sentence or two.")
        ] = "",
        top_k: Annotated[int, Field(description="The most cards to return.", ge=1)] = CARDS_FOR_AN_AGENT,
        path: Annotated[str | None, Field(description="Only work in this file, folder or glob.")] = None,
        since: When = None,
        until: When = None,
        outcome: Outcome | None = None,
        kind: Kind | None = None,
        agent: str | None = None,
        author: str | None = None,
        metadata: dict[str, str] | None = None,
    ) -> str:
        """Find how similar bugs and tasks were handled before in this repository, its rules, and how to run
        its tests. Call it when you begin a bug fix or a feature, and when a test or a build fails for a
        reason that you don't know. Exact error text, test names, paths and symbols match best. Each card
        gives the cause, the patch, the attempts that failed, and whether tests confirmed it. With filters
        and no query, it lists what was done, or with `kind` alone the notes or rules, newest first.
        """
        given: dict[str, Any] = {"path": path, "since": since, "until": until, "outcome": outcome}
        given |= {"kind": kind, "agent": agent, "author": author, "metadata": metadata}
        if not (filters := {name: value for name, value in given.items() if value}):
            _require(query=query)
        project = self._scope.project()
        filters |= {"path": project.pattern_of(path)} if path else {}
        if not query.strip():
            listing = _listing(project, filters, max(top_k, _LISTED))
            return framed_text(listing) or _nothing(project, "Nothing passes those filters.")
        reply = project.memory.search(
            user_id=project.user_id, query=query, top_k=top_k, checkout=project.checkout, **filters
        )
        cards = _noted(project, reply["data"], framed(reply["data"]))
        return cards or _nothing(project, "No memory of this repository fits that query.")

    def brief(
        self,
        path: Annotated[str, Field(description="A file or folder. Without it, the whole repository.")] = "",
        symbol: Symbol = "",
    ) -> str:
        """Get a short briefing. For the repository: its rules, the commands that work, and what is failing.
        For a path: its rules, its tests, what changes with it, and what failed there. Call it first in a
        repository or a file that you don't know.
        """
        project = self._scope.project()
        reply = project.memory.brief(
            user_id=project.user_id,
            path=path and project.path_of(path),
            symbol=symbol,
            checkout=project.checkout,
        )
        return framed_text(reply["content"]) or _nothing(project, "There is nothing to brief you on.")

    def history(
        self,
        path: Annotated[str, Field(description="A file: absolute, or from the repository's root.")],
        symbol: Symbol = "",
        limit: Annotated[int, Field(description="The most cards to return.", ge=1, le=20)] = 8,
        line: Annotated[
            int | None, Field(description="Only the change that wrote this line, and why.", ge=1)
        ] = None,
    ) -> str:
        """List what was fixed and tried in one file or symbol, newest first, and the files that usually
        change with it. Call it before you edit code that you don't know, or to learn why it is as it is.
        """
        _require(path=path)
        project = self._scope.project()
        path = project.path_of(path)
        reply = project.memory.history(
            user_id=project.user_id,
            path=path,
            symbol=symbol,
            limit=limit,
            checkout=project.checkout,
            line=line,
        )
        others = ", ".join(f"{other['path']} ({other['count']}×)" for other in reply["changes_with"])
        tied = {
            "Changed together with": others,
            "Tested in": ", ".join(reply["tests"][:_MAX_TIED]),
            "Imported by": ", ".join(reply["imported_by"][:_MAX_TIED]),
        }
        place = f"{symbol} in {path}" if symbol else f"line {line} of {path}" if line else path
        hint = " Give only the file as `path`, and the rest as `symbol` or `line`." if ":" in path else ""
        after = ". ".join(f"{label}: {paths}" for label, paths in tied.items() if paths)
        return framed(reply["data"], after) or _nothing(
            project, f"Nothing is remembered about {place}.{hint}"
        )

    def show(self, id: Id) -> str:
        """Read one memory in full, by its id or a commit's hash. Call it when a card was cut short."""
        project = self._scope.project()
        item = project.memory.get(user_id=project.user_id, id=id, checkout=project.checkout)
        card = item["content"]
        rest = f"(Cut to fit: `codemem show {item['id']}` prints all.)" if len(card) > _SHOWN_CHARS else ""
        return framed([{**item, "content": card[:_SHOWN_CHARS]}], after=rest)

    def remember(
        self,
        text: Annotated[
            str,
            Field(description="The lesson, in words that stand alone. Name its files, commands and errors."),
        ],
        always: Annotated[bool, Field(description="The user wants it as a rule in every briefing.")] = False,
        path: Annotated[str, Field(description="A glob, if it is a rule for some files only.")] = "",
        replaces: Annotated[str, Field(description="The id of a note or rule that it corrects.")] = "",
        attach: Annotated[
            Literal["cause", "lesson"] | None,
            Field(description="Put it on the card of the work in hand, as its root cause or as a lesson."),
        ] = None,
    ) -> str:
        """Keep a note for later sessions in this repository. Call it when the user asks you to remember
        something, or when you have confirmed a fact that the code does not show: a set-up step, a flaky
        test, why an approach cannot work. Once you know why a bug happened, attach that as its `cause`.
        Don't store guesses or reports of progress.
        """
        project = self._scope.project()
        if attach:
            return _attach(project, text, attach, is_rule=bool(always or path or replaces))
        item = project.remember(text, always, [path] if path else [], replaces or None, _AGENT)
        return f"Remembered as {item['id']}."

    def feedback(
        self,
        id: Id,
        helpful: Annotated[bool, Field(description="True if it helped, false if it misled.")],
    ) -> str:
        """Mark a memory helpful or misleading, which moves its rank a little. Call it once, after you
        have acted on a card and seen the result.
        """
        project = self._scope.project()
        reply = project.memory.feedback(user_id=project.user_id, id=id, helpful=helpful)
        return f"Marked {reply['id']} as {'helpful' if helpful else 'misleading'}."

    def forget(self, id: Id) -> str:
        """Remove one memory for good, for everyone who shares it. Call it when the user asks, or when a
        memory is plainly false. For one that just did not help, use `feedback`.
        """
        _require(id=id)
        project = self._scope.project()
        project.memory.forget(user_id=project.user_id, id=id)
        return f"Forgot {inert_line(id)}."


def _attach(project: "Project", text: str, kind: str, is_rule: bool) -> str:
    """The call reaches the card through the transcript. Where no hook will store that, it is a note."""
    from codemem.agents.hook.sessions import Sessions
    from codemem.sources.attachments import ATTACHED, MAX_CHARS

    _require(text=text)
    if is_rule:
        raise InvalidInput("attach cannot go with always, path or replaces: those are for notes and rules.")
    if len(text) > MAX_CHARS:
        raise InvalidInput(
            f"An attached {kind} has at most {MAX_CHARS} characters, and this has {len(text)}."
        )
    if Sessions(Settings.from_env().home).is_watching(project.user_id):
        return f"{ATTACHED}: the {kind} goes on this work's card once this session is stored."
    item = project.remember(text, agent=_AGENT)
    return f"{ATTACHED}, as the note {item['id']}, since no hook is recording this session."


def _noted(project: "Project", items: Sequence[Mapping[str, Any]], text: str) -> str:
    """For `codemem status`."""
    if items:
        recall = Recall(
            time.time_ns() // 1_000_000, _AGENT, "search", [each["id"] for each in items], len(text)
        )
        record(Settings.from_env().home, project.user_id, recall)
    return text


def _listing(project: "Project", filters: dict[str, Any], limit: int) -> str:
    from codemem.knowledge.advice_lines import listed
    from codemem.knowledge.timeline import entry_line

    if filters.keys() == {"kind"} and filters["kind"] in ("note", "rule"):
        notes = project.memory.notes(user_id=project.user_id)["data"]
        return "\n".join(
            listed([each for each in notes if filters["kind"] in ("note", each["kind"])][:limit])
        )[:_SHOWN_CHARS]
    entries = project.memory.log(user_id=project.user_id, limit=limit, checkout=project.checkout, **filters)[
        "data"
    ]
    return "\n".join(map(entry_line, entries))[:_SHOWN_CHARS]


def _nothing(project: "Project", words: str) -> str:
    return inert_line(f"{words} {project.fork_advice()}".rstrip())


def _require(**texts: str) -> None:
    for name, text in texts.items():
        if not text.strip():
            raise InvalidInput(f"{name} is empty.")
