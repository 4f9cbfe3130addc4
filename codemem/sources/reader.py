"""Records to events, one record at a time."""

from dataclasses import dataclass
from typing import NamedTuple

from codemem.model.episodes import Version
from codemem.model.events import Event, Ran
from codemem.model.records import Message, Prose, ToolCall, ToolResult, WorkContext
from codemem.sources.attachments import attached_in
from codemem.sources.chat import AGENT_ROLES, FENCED, Chat, Part
from codemem.sources.dialogue import dialogue_in
from codemem.sources.notices import running_session, shown_in
from codemem.sources.pairing import best_fit, shape_of
from codemem.sources.results import unwrap
from codemem.sources.terminal import Terminal
from codemem.sources.tools import kind_of, read_call

_MOST_WAITING = 32
_PATIENCE = 3
"""How many times the agent may speak, with no result at all, before a call is given up."""


Parts = tuple[tuple[int, ToolCall | ToolResult], ...]
"""A call and its result as they were written, each with its record's number among those fed."""


class Step(NamedTuple):
    """Events, and the parts that gave them."""

    events: list[Event]
    parts: Parts = ()


@dataclass(slots=True)
class _Exchange:
    call: ToolCall
    parts: Parts
    result: ToolResult | None = None
    age: int = 0
    session: str = ""


class Reader:
    """An incremental fold over one source. Its state is bounded, whatever the source's length."""

    def __init__(self) -> None:
        self._chat = Chat()
        self._terminal = Terminal()
        self._open: list[_Exchange] = []
        self._answered = False
        self._at = self._agent_at = -1

    def feed(self, record: Message | Part | WorkContext) -> list[Event]:
        return [event for step in self.steps(record) for event in step.events]

    def steps(self, record: Message | Part | WorkContext) -> list[Step]:
        """As `feed`, with where each event comes from."""
        self._at += 1
        if not isinstance(record, Message):
            return self._take(record)
        parts = self._chat.read(record, awaited=bool(self._open))
        steps = [step for part in parts for step in self._take(part)]
        if record.role.strip().lower() in AGENT_ROLES:
            self._agent_at = self._at
        if record.version or record.metadata:
            steps.append(Step([WorkContext(record.version or Version(), metadata=record.metadata)]))
        return steps

    def pending(self) -> list[Event]:
        """What would follow if the source ended here: edits without a result count as applied."""
        return [event for step in self.pending_steps() for event in step.events]

    def pending_steps(self) -> list[Step]:
        exchanges = [*self._open, *map(self._exchange, self._chat.unanswered())]
        return _steps(exchanges, self._terminal.copy()) if exchanges else []

    def _take(self, part: Part | WorkContext) -> list[Step]:
        if isinstance(part, ToolResult):
            return self._answer(part)
        if isinstance(part, ToolCall):
            # A call with an id can still be told from later ones, so it may go on waiting.
            moved_on = self._answered and not part.id
            steps = self._close(len(self._open) if moved_on else len(self._open) + 1 - _MOST_WAITING)
            self._answered = False
            self._open.append(self._exchange(part))
            return steps
        if isinstance(part, WorkContext):
            if part.cwd:
                self._terminal.start_in(part.cwd)
            return [Step([part])]
        if isinstance(part, Prose) and not self._answered:
            for exchange in self._open:
                exchange.age += 1
            return [*self._close(sum(exchange.age >= _PATIENCE for exchange in self._open)), Step([part])]
        return [*self._close(len(self._open)), Step([part])]

    def _exchange(self, call: ToolCall) -> _Exchange:
        return _Exchange(call, ((self._agent_at if call.tool == FENCED else self._at, call),))

    def _answer(self, part: ToolResult) -> list[Step]:
        self._answered, result = True, unwrap(part)
        waiting = [exchange for exchange in self._open if exchange.result is None]
        index = best_fit([exchange.call for exchange in waiting], result)
        if index is None:
            is_output = result.text.strip() and shape_of(result) in (None, "shell")
            shown = shown_in(result.text)
            ran = Ran("", shown.output, result.exit_code, shown.cut_off)
            return [Step([ran], ((self._at, part),))] if is_output else []
        exchange = waiting[index]
        exchange.result, exchange.session = result, running_session(part.text)
        exchange.parts += ((self._at, part),)
        return self._release()

    def _release(self) -> list[Step]:
        """Answered calls leave, except behind a waiting edit: a test must not overtake what it tests."""
        ready, kept, blocked = [], [], False
        for exchange in self._open:
            if exchange.result is None or blocked:
                kept.append(exchange)
                blocked |= kind_of(exchange.call) == "edit"
            else:
                ready.append(exchange)
        self._open = kept
        return _steps(ready, self._terminal)

    def _close(self, count: int) -> list[Step]:
        if count <= 0:
            return []
        closed, self._open = self._open[:count], self._open[count:]
        return _steps(closed, self._terminal) + self._release()


def _steps(exchanges: list[_Exchange], terminal: Terminal) -> list[Step]:
    steps = []
    for exchange in exchanges:
        call, result = exchange.call, exchange.result
        events: list[Event] = [*read_call(call, result, terminal, exchange.session)]
        events += dialogue_in(call, result)
        events += attached_in(call, result)
        steps.append(Step(events, exchange.parts))
    return steps
