"""A person's message with what the agent did next. The reply often says more about it than its own words."""

from collections.abc import Set
from dataclasses import dataclass, replace
from functools import cached_property
from math import log1p

from codemem.distill.linear_model import bag_of
from codemem.distill.tasks.topic import Topic, edited_by, file_key, is_question, written_by
from codemem.distill.tasks.wording import OPENING_CHARS, tokens_of, wording_of
from codemem.model.events import Event, Viewed
from codemem.model.records import Prose
from codemem.parsing.paths import role
from codemem.parsing.prompts import command_arguments
from codemem.parsing.testlogs import read_test_log
from codemem.parsing.traces import find_failures
from codemem.parsing.words import terms

FILES_WEIGHED = 3
_MAX_READ = 8
_REPLY_TOKENS = 16
_SCANNED_CHARS = 20_000
_TELLING = 4
_BRIEF_TERMS = 100
_LONGEST_PAUSE = 5.0


@dataclass(frozen=True)
class Utterance:
    at: int
    text: str
    topic: Topic
    """As it was before this message."""
    time: int | None = None
    is_plan: bool = False

    @property
    def is_command(self) -> bool:
        return command_arguments(self.text) is not None

    @cached_property
    def is_log(self) -> bool:
        """Whether it holds a test runner's output or a traceback."""
        text = self.text[-_SCANNED_CHARS:]
        return read_test_log(text) is not None or any(failure.frames for failure in find_failures(text))

    @cached_property
    def features(self) -> dict[str, float]:
        topic, own = self.topic, _terms_of(self.text)
        known = topic.vocabularies
        pause = (self.time - topic.time) / 60_000 if self.time and topic.time else 0
        report = topic.last_report
        return wording_of(self.text) | {
            "after a pass": bool(report and not report.failed and topic.edited),
            "after a failure": bool(report and report.failed),
            "after edits": bool(topic.edited),
            "just after edits": topic.just_edited,
            "after a commit": topic.is_committed,
            "after tools": topic.has_acted,
            "after a question": is_question(topic.last_words),
            "after a question, before edits": is_question(topic.last_words) and not topic.edited,
            "interrupts": not topic.last_words,
            "pause": min(log1p(max(0, pause)), _LONGEST_PAUSE) / 2,
            "is a log": self.is_log,
            "is a plan": self.is_plan,
            "fresh subjects": log1p(len(own - known["any"])),
            "shares nothing": len(own) >= _TELLING and own.isdisjoint(known["any"]),
            "known subjects": log1p(len(own & known["any"])),
            **{f"not in {name}": _novelty(own, each) for name, each in known.items()},
        }


@dataclass(frozen=True)
class Turn:
    message: Utterance
    reply: str = ""
    """The agent's first words."""
    said: str = ""
    read: tuple[str, ...] = ()
    edited: tuple[str, ...] = ()
    code: str = ""

    def after(self, event: Event) -> "Turn":
        """The same object if the event adds nothing that counts."""
        if isinstance(event, Prose) and event.text.strip() and len(self.said) < OPENING_CHARS:
            words = event.text.strip()[:OPENING_CHARS]
            return replace(self, reply=self.reply or words, said=f"{self.said}\n{words}")
        if isinstance(event, Viewed) and len(self.read) < _MAX_READ and file_key(event.path) not in self.read:
            return replace(self, read=(*self.read, file_key(event.path)))
        new = [path for path in edited_by(event) if path not in self.edited]
        if new and len(self.edited) < FILES_WEIGHED:
            edited = (*self.edited, *new)[:FILES_WEIGHED]
            return replace(self, edited=edited, code=f"{self.code}\n{written_by(event)}")
        return self

    @cached_property
    def features(self) -> dict[str, float]:
        """In a brief session most words are still fresh, which means less, so it has weights of its own."""
        features = self._features()
        if len(self.message.topic.vocabularies["any"]) > _BRIEF_TERMS:
            return features
        return features | {f"brief {name}": value for name, value in features.items()} | {"brief": 1.0}

    def _features(self) -> dict[str, float]:
        topic, known = self.message.topic, self.message.topic.vocabularies
        own, said, code = map(_terms_of, (self.message.text, self.said, self.code))
        edited, read = set(map(file_key, self.edited)), set(self.read)
        has_subject, had_edits = min(1, len(own) / _TELLING), bool(topic.edited)
        source = {file_key(path) for path in self.edited if role(path) == "source"}
        elsewhere = bool(source) and had_edits and source.isdisjoint(topic.edited)
        return (
            self.message.features
            | bag_of("reply", tokens_of(self.reply)[:_REPLY_TOKENS], 2.5)
            | {
                "replied": bool(self.reply),
                **{f"reply not in {name}": _novelty(said, each) for name, each in known.items()},
                "code not in any": _novelty(code, known["any"]),
                "echoed": log1p(len(own & said)),
                "fresh and echoed": log1p(len((own & (said | code)) - known["any"])),
                "echoed but not asked before": log1p(len((own & (said | code)) - known["asked"])),
                "reads": log1p(len(read)),
                "reads elsewhere": log1p(len(read - topic.read - topic.edited)),
                "edits": bool(edited),
                "edits first": bool(edited) and not had_edits,
                "edits again": bool(edited & topic.edited),
                "edits elsewhere": elsewhere,
                "edits elsewhere as asked": elsewhere * has_subject,
                "edits elsewhere on a fresh subject": elsewhere * max(0, _novelty(own, known["any"])),
                "edits what was never seen": bool(source) and source.isdisjoint(topic.read | topic.edited),
                "edits what it alone names": not (own - known["any"]).isdisjoint(terms(" ".join(source))),
                "edits no source": bool(edited) and not source,
            }
        )


def _terms_of(text: str) -> set[str]:
    return set(terms(text[:OPENING_CHARS]))


def _novelty(own: Set[str], known: Set[str]) -> float:
    """From -2 if all is known to 2 if nothing is. Few terms tell little, so they give less."""
    return 2 * (len(own - known) - len(own & known)) / (len(own) + 2)
