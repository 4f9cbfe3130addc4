"""Cuts a session into pieces of work.

A message joins the work in hand at first. It is weighed again as the agent replies and edits, and once it
is likely enough to have started new work, the events since then are moved to a new piece. Pieces are never
joined again, so a growing session never loses an episode that it has shown.

The message's embedding was tried as a feature. It helped little for messages that lead to edits, where a
cut matters, and would make episodes depend on the embedder.
"""

from dataclasses import dataclass, replace

from codemem.distill.linear_model import model
from codemem.distill.tasks.open_task import Noted, OpenTask
from codemem.distill.tasks.topic import is_question
from codemem.distill.tasks.turns import FILES_WEIGHED, Turn, Utterance
from codemem.distill.tasks.wording import subjects_of
from codemem.model.events import Event
from codemem.model.records import Prompt
from codemem.parsing.prompts import declares_new_work
from codemem.parsing.words import terms

# The less is known of what followed a message, the surer the model must be.
AT_ONCE, ON_A_REPLY, IN_THE_END = 0.9, 0.75, 0.5
# Work that was looked into and has no edit yet is mostly not over, and a cut would part it from its fix.
_IF_UNFINISHED = 0.7
_MAX_OPEN_QUESTIONS, _MAX_BACKLOG = 4, 1_000
_NOTE_CHARS = 400
_SHARED_SUBJECTS = 2


@dataclass(frozen=True)
class _Candidate:
    """A message that may yet turn out to have started new work."""

    turn: Turn
    before: OpenTask
    index: int
    """In the backlog."""


class Pieces:
    """An incremental fold over one source's events."""

    def __init__(self, task: OpenTask) -> None:
        self.task = task
        self._candidates: list[_Candidate] = []
        self._backlog: list[tuple[Event | Noted, int]] = []
        self._has_used_tools = False

    def apply(self, event: Event | Noted, at: int) -> list[tuple[OpenTask, int]]:
        """The pieces that this event closes, each with its end."""
        is_later = at > max([self.task.start, *(each.turn.message.at for each in self._candidates)])
        message = self.task.conversation.utterance(event, at) if isinstance(event, Prompt) else None
        if message and is_later:
            if closed := self._cut(IN_THE_END):
                return closed + self.apply(event, at)
            if self._is_surely_new(message):
                return self._start_at(at, self.task, [(event, at)])
            self._consider(message)
        self.task.apply(event, at)
        self._has_used_tools |= self.task.conversation.topic.has_tools
        if not self._candidates:
            return []
        self._backlog.append((event, at))
        return self._weigh(event, is_heard=message is not None)

    def _is_surely_new(self, message: Utterance) -> bool:
        talk = self.task.conversation
        if not talk.request:
            return bool(self.task.workspace.changes())
        if declares_new_work(message.text) and not _may_be_an_aside(message):
            return True
        if talk.is_answered or self._has_used_tools or (talk.turn and talk.turn.message.is_command):
            return False
        # Short statements in a row, with no reply, are separate notes. One that is sent again is not.
        is_short = max(len(talk.request), len(message.text)) <= _NOTE_CHARS and "\n" not in message.text
        first, second = set(terms(talk.request)), set(terms(message.text))
        is_retyped = len(first & second) > 0.8 * len(first) and message.text.startswith(talk.request[:20])
        return is_short and bool(second) and not (talk.request.endswith(":") or is_retyped)

    def _consider(self, message: Utterance) -> None:
        # After an edit, more talk tells nothing new about where the work began. An aside is over by now.
        undecided = [
            each for each in self._candidates if not (each.turn.edited or _may_be_an_aside(each.turn.message))
        ]
        self._keep(undecided[1 - _MAX_OPEN_QUESTIONS :])
        if self.task.conversation.request and self.task.conversation.is_answered:
            self._candidates.append(_Candidate(Turn(message), self.task.fork(), len(self._backlog)))

    def _weigh(self, event: Event | Noted, is_heard: bool) -> list[tuple[OpenTask, int]]:
        if isinstance(event, Noted):
            return []
        latest = self._candidates[-1].turn
        self._candidates = [replace(each, turn=each.turn.after(event)) for each in self._candidates]
        turn = self._candidates[-1].turn
        is_over = len(turn.edited) == FILES_WEIGHED or len(self._backlog) > _MAX_BACKLOG
        if not (is_heard or is_over or (turn.reply, turn.edited) != (latest.reply, latest.edited)):
            return []
        is_all_known = is_over or turn.edited or (turn.reply and not self._has_used_tools)
        closed = self._cut(IN_THE_END if is_all_known else ON_A_REPLY if turn.reply else AT_ONCE)
        if is_over and not closed:
            self._keep([])
        return closed

    def _cut(self, threshold: float) -> list[tuple[OpenTask, int]]:
        chances = [_chance_of_new_work(each.turn) for each in self._candidates]
        if not chances or max(chances) < threshold:
            return []
        best = self._candidates[chances.index(max(chances))]
        return self._start_at(best.turn.message.at, best.before, self._backlog[best.index :])

    def _start_at(
        self, at: int, before: OpenTask, events: list[tuple[Event | Noted, int]]
    ) -> list[tuple[OpenTask, int]]:
        self.task = before.next_task(at)
        self._keep([])
        return [(before, at), *(piece for event in events for piece in self.apply(*event))]

    def _keep(self, candidates: list[_Candidate]) -> None:
        first = candidates[0].index if candidates else len(self._backlog)
        self._candidates = [replace(each, index=each.index - first) for each in candidates]
        self._backlog = self._backlog[first:]


def _may_be_an_aside(message: Utterance) -> bool:
    """A question in the midst of work. A cut there would give the rest of the work to the question."""
    return is_question(message.text) and message.topic.is_unfinished


def _answers_the_agent(message: Utterance) -> bool:
    asked = message.topic.last_words
    return is_question(asked) and len(subjects_of(message.text) & subjects_of(asked)) >= _SHARED_SUBJECTS


def _chance_of_new_work(turn: Turn) -> float:
    topic = turn.message.topic
    if not turn.edited and (_may_be_an_aside(turn.message) or _answers_the_agent(turn.message)):
        return 0.0
    if turn.message.is_log and topic.edited and not turn.edited:
        return 0.0  # It is a run of the edit, until the next edits show otherwise.
    chance = model("new_work").probability(turn.features)
    return 0.0 if topic.read and not topic.edited and chance < _IF_UNFINISHED else chance
