"""The tools. An agent reads their docstrings to decide when to call them."""

from typing import Annotated

from pydantic import Field

from codemem.agents.framing import framed
from codemem.agents.mcp.scope import Scope
from codemem.errors import InvalidInput
from codemem.parsing.inert import inert_line

_SHOWN_CHARS = 40_000  # Claude Code refuses a result beyond 25,000 tokens.

Id = Annotated[
    str, Field(description="The id in a card's `[memory ID]` line, or an unambiguous start of it.")
]


class Tools:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def search(
        self,
        query: Annotated[
            str, Field(description="The error or traceback as printed, or the task in a sentence or two.")
        ],
        top_k: Annotated[int, Field(description="The most cards to return.", ge=1)] = 5,
    ) -> str:
        """Find how similar bugs and tasks were handled before in this repository. Call it when you begin
        a bug fix or a feature, and when a test or a build fails for a reason that you don't know. Exact
        error text, test names, paths and symbols match best. Each card gives the cause, the patch, the
        attempts that failed, whether tests confirmed it, and whether that code has changed since.
        """
        _require(query=query)
        project = self._scope.project()
        reply = project.memory.search(
            user_id=project.user_id, query=query, top_k=top_k, checkout=project.checkout
        )
        return framed(reply["data"]) or "No memory of this repository fits that query."

    def history(
        self,
        path: Annotated[str, Field(description="A file: absolute, or from the repository's root.")],
        symbol: Annotated[str, Field(description="A function, class or `Class.method` in that file.")] = "",
        limit: Annotated[int, Field(description="The most cards to return.", ge=1, le=20)] = 8,
    ) -> str:
        """List what was fixed and tried in one file or symbol, newest first, and the files that usually
        change with it. Call it before you edit code that you don't know, or to learn why it is as it is.
        """
        _require(path=path)
        project = self._scope.project()
        path = project.path_of(path)
        reply = project.memory.history(
            user_id=project.user_id, path=path, symbol=symbol, limit=limit, checkout=project.checkout
        )
        others = ", ".join(f"{other['path']} ({other['count']}×)" for other in reply["changes_with"])
        place = f"{symbol} in {path}" if symbol else path
        hint = " Give only the file as `path`, and a name in it as `symbol`." if ":" in path else ""
        return framed(reply["data"], after=others and f"Changed together with: {others}") or (
            f"Nothing is remembered about {inert_line(place)}.{hint}"
        )

    def show(self, id: Id) -> str:
        """Read one memory in full. Call it when a card looks relevant but was cut short."""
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
    ) -> str:
        """Keep a note for later sessions in this repository. Call it when the user asks you to remember
        something, or when you have confirmed a fact that the code does not show: a set-up step, a flaky
        test, why an approach cannot work. Don't store guesses or reports of progress.
        """
        return f"Remembered as {self._scope.project().remember(text)['id']}."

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


def _require(**texts: str) -> None:
    for name, text in texts.items():
        if not text.strip():
            raise InvalidInput(f"{name} is empty.")
