"""What the person and the agent said to each other in one piece of work: its request, title and decisions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from codemem.distill.tasks.decisions import decision_in, with_decision
from codemem.distill.tasks.titles import (
    MAY_SAY_WHAT,
    SAYS_WHAT,
    SURELY_SAYS_WHAT,
    chance_of_title,
    describes_the_change,
    first_line,
    heading_of,
    is_a_request,
    is_mere_reaction,
    names_the_change,
    request_among,
    subject_among,
    summary_of,
    terms_changed_by,
)
from codemem.distill.tasks.topic import Topic, edited_by, is_question
from codemem.distill.tasks.turns import Turn, Utterance
from codemem.model.episodes import Decision, FileChange, TitleSource
from codemem.model.events import Event, Interjected, Planned
from codemem.model.records import Prompt
from codemem.parsing.prompts import command_arguments, is_greeting, is_harness_notice, plan_in, typed_in
from codemem.parsing.requests import task_of

MAX_TASK_CHARS = 12_000
_PLEASANTRY_CHARS = 40
_MAX_CLOSINGS, _MAX_REQUESTS, _TITLE_CHARS = 3, 2, 400


@dataclass(frozen=True)
class Conversation:
    request: str = ""
    topic: Topic = field(default_factory=Topic)
    turn: Turn | None = None
    """The one under way. Its decision is settled when the next begins."""
    interjection: Interjected | None = None
    settled: tuple[Decision, ...] = ()
    later_requests: tuple[str, ...] = ()
    """The first lines of the last messages before the first edit, the latest first."""
    heading: str = ""
    is_plan: bool = False
    closings: tuple[str, ...] = ()
    earlier_answer: str = ""

    @property
    def is_answered(self) -> bool:
        return self.topic.has_acted or bool(self.topic.said)

    def utterance(self, prompt: Prompt, at: int) -> Utterance | None:
        """None if no person wrote it, or it asks nothing."""
        text = typed_in(prompt.text)
        if not text or (is_harness_notice(text) if self.request else is_greeting(text)):
            return None
        return Utterance(at, plan_in(text) or task_of(text), self.topic, prompt.time, bool(plan_in(text)))

    def hearing(self, message: Utterance, interjection: Interjected | None = None) -> "Conversation":
        text = command_arguments(message.text) or message.text
        heard = replace(
            self,
            topic=self.topic.hearing(message.text),
            turn=Turn(message),
            interjection=interjection,
            settled=self.decisions(),
            closings=self._closings(),
            earlier_answer=self.answer(),
            heading=self.heading or (heading_of(text) if message.is_plan else ""),
        )
        if interjection:
            return heard
        if not self.request or self._is_unanswered_command():
            opening = Turn(replace(message, topic=Topic()))
            return replace(heard, request=text[:MAX_TASK_CHARS], is_plan=message.is_plan, turn=opening)
        if not self.is_answered:  # One request may come in several messages.
            return replace(heard, request=f"{self.request}\n\n{text}"[:MAX_TASK_CHARS], turn=self.turn)
        if not (self.topic.edited or message.is_log or is_mere_reaction(text)):
            later = (first_line(text)[:_TITLE_CHARS], *self.later_requests)
            return replace(heard, later_requests=later[:_MAX_REQUESTS])
        return heard

    def after(self, event: Event, at: int) -> "Conversation":
        """For all but prompts."""
        if isinstance(event, Interjected):
            return self.hearing(Utterance(at, event.text, self.topic), event) if event.text else self
        if isinstance(event, Planned):
            return replace(self, heading=self.heading or heading_of(event.text))
        topic, turn = self.topic.after(event), self.turn and self.turn.after(event)
        if topic is self.topic and turn is self.turn:
            return self
        settled = self.settled
        if edited_by(event) and any(each.is_unheeded for each in settled):
            settled = tuple(replace(each, is_unheeded=False) for each in settled)
        if topic.last_words and any(each.is_last_word for each in settled):
            settled = tuple(replace(each, is_last_word=False) for each in settled)
        return replace(self, topic=topic, turn=turn, settled=settled)

    def decisions(self) -> tuple[Decision, ...]:
        if self.turn is None or self.turn.message.is_plan or self.turn.message.is_log:
            return self.settled
        decision = decision_in(self.turn, self.topic, self.interjection)
        if decision:
            is_unheeded = decision.is_unheeded and not self.turn.edited
            decision = replace(decision, is_unheeded=is_unheeded, is_last_word=not self.turn.reply)
        return with_decision(self.settled, decision)

    def answer(self) -> str:
        """The agent's closing words on the request, and not those on a side question or on thanks."""
        words, earlier = self.topic.last_answer, self.earlier_answer
        if not (words and earlier and self.turn) or is_question(earlier):
            return words or earlier
        message = self.turn.message
        if self.turn.edited or any(each.at == message.at and each.is_firm for each in self.decisions()):
            return words
        is_aside = is_question(message.text) or is_a_request(message.text)
        return earlier if is_aside or len(words) < _PLEASANTRY_CHARS else words

    def task(self, commits: Iterable[str], fix: Sequence[FileChange]) -> tuple[str, TitleSource]:
        """The request under its title, and where that is from. `commits` are the subjects of those made."""
        if self.is_plan and self.heading:
            return f"{self.heading}\n{self.request.partition(self.heading)[2].strip()}".strip(), "plan"
        chance, is_request = chance_of_title(self.request), is_a_request(self.request)
        if not (fix or self.heading) or (is_request and chance >= MAY_SAY_WHAT and self.topic.messages < 2):
            return self.request, "request"
        # A conversation may drift from its opening, so a doubtful request must be borne out by the diff.
        changed = terms_changed_by(fix)
        line = first_line(self.request)
        says_what = is_request and chance >= (SAYS_WHAT if "?" in line else MAY_SAY_WHAT)
        later = request_among(self.later_requests, changed, line)
        if says_what and chance >= SURELY_SAYS_WHAT:
            return self.request, "request"
        if not later and (
            (says_what and names_the_change(line, changed)) or describes_the_change(line, changed)
        ):
            return self.request, "request"
        titles: dict[TitleSource, str] = {
            "plan": self.heading,
            "commit": subject_among(commits, changed),
            "request": later,
            "summary": summary_of(self._closings(), changed),
        }
        for source, title in titles.items():
            if title:
                return f"{title}\n{self.request}".strip()[:MAX_TASK_CHARS], source
        return self.request, "request" if says_what else "none"

    def _closings(self) -> tuple[str, ...]:
        """The words that closed the first turns with an edit."""
        is_closed = self.topic.just_edited and self.topic.last_words
        return (*self.closings, self.topic.last_words)[:_MAX_CLOSINGS] if is_closed else self.closings

    def _is_unanswered_command(self) -> bool:
        """Such as `/model opus`, which sets the agent up and asks nothing of it."""
        return not self.is_answered and self.turn is not None and self.turn.message.is_command
