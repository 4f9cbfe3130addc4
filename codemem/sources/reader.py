"""Records to events, one record at a time."""

from dataclasses import dataclass

from codemem.model.episodes import Version
from codemem.model.events import Event, Ran
from codemem.model.records import Message, Prose, ToolCall, ToolResult, WorkContext
from codemem.sources.attachments import attached_in
from codemem.sources.chat import Chat, Part
from codemem.sources.dialogue import dialogue_in
from codemem.sources.notices import running_session, shown_in
from codemem.sources.pairing import best_fit, shape_of
from codemem.sources.results import unwrap
from codemem.sources.terminal import Terminal
from codemem.sources.tools import kind_of, read_call

_MOST_WAITING = 32
_PATIENCE = 3
"""How many times the agent may speak, with no result at all, before a call is given up."""


@dataclass(slots=True)
class _Exchange:
    call: ToolCall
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

    def feed(self, record: Message | Part | WorkContext) -> list[Event]:
        if not isinstance(record, Message):
            return self._take(record)
        parts = self._chat.read(record, awaited=bool(self._open))
        events = [event for part in parts for event in self._take(part)]
        if record.version or record.metadata:
            events.append(WorkContext(record.version or Version(), metadata=record.metadata))
        return events

    def pending(self) -> list[Event]:
        """What would follow if the source ended here: edits without a result count as applied."""
        exchanges = [*self._open, *map(_Exchange, self._chat.unanswered())]
        return _events(exchanges, self._terminal.copy()) if exchanges else []

    def _take(self, part: Part | WorkContext) -> list[Event]:
        if isinstance(part, ToolResult):
            return self._answer(unwrap(part), running_session(part.text))
        if isinstance(part, ToolCall):
            # A call with an id can still be told from later ones, so it may go on waiting.
            moved_on = self._answered and not part.id
            events = self._close(len(self._open) if moved_on else len(self._open) + 1 - _MOST_WAITING)
            self._answered = False
            self._open.append(_Exchange(part))
            return events
        if isinstance(part, WorkContext):
            if part.cwd:
                self._terminal.start_in(part.cwd)
            return [part]
        if isinstance(part, Prose) and not self._answered:
            for exchange in self._open:
                exchange.age += 1
            return [*self._close(sum(exchange.age >= _PATIENCE for exchange in self._open)), part]
        return [*self._close(len(self._open)), part]

    def _answer(self, result: ToolResult, session: str) -> list[Event]:
        self._answered = True
        waiting = [exchange for exchange in self._open if exchange.result is None]
        index = best_fit([exchange.call for exchange in waiting], result)
        if index is None:
            is_output = result.text.strip() and shape_of(result) in (None, "shell")
            shown = shown_in(result.text)
            return [Ran("", shown.output, result.exit_code, shown.cut_off)] if is_output else []
        waiting[index].result, waiting[index].session = result, session
        return self._release()

    def _release(self) -> list[Event]:
        """Answered calls leave, except behind a waiting edit: a test must not overtake what it tests."""
        ready, kept, blocked = [], [], False
        for exchange in self._open:
            if exchange.result is None or blocked:
                kept.append(exchange)
                blocked |= kind_of(exchange.call) == "edit"
            else:
                ready.append(exchange)
        self._open = kept
        return _events(ready, self._terminal)

    def _close(self, count: int) -> list[Event]:
        if count <= 0:
            return []
        closed, self._open = self._open[:count], self._open[count:]
        return _events(closed, self._terminal) + self._release()


def _events(exchanges: list[_Exchange], terminal: Terminal) -> list[Event]:
    events: list[Event] = []
    for exchange in exchanges:
        events += read_call(exchange.call, exchange.result, terminal, exchange.session)
        events += dialogue_in(exchange.call, exchange.result)
        events += attached_in(exchange.call, exchange.result)
    return events
