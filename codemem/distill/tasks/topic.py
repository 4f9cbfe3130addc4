"""What a piece of work has been about so far. A new message is compared with it."""

from dataclasses import dataclass, replace
from functools import cached_property

from codemem.model.events import Event, Patched, Ran, Replaced, Spliced, Viewed, Wrote
from codemem.model.records import Prose
from codemem.parsing.testlogs import TestReport, read_test_log
from codemem.parsing.words import terms

MAX_ANSWER_CHARS = 2_500
_ASKED_CHARS, _SAID_CHARS, _CODE_CHARS, _LAST_CHARS = 2_000, 4_000, 2_000, 3_000
_EDIT_CHARS = 800
_MAX_FILES, _MAX_OUTPUTS = 200, 4


@dataclass(frozen=True)
class Topic:
    """It keeps text, not terms, since most runs have one request and never need them."""

    asked: str = ""
    said: str = ""
    code: str = ""
    last_words: str = ""
    """The agent's, since the person last spoke."""
    last_turn: str = ""
    """All that it said since then."""
    last_answer: str = ""
    """The start of the same message, where `last_words` is its end."""
    edited: frozenset[str] = frozenset()
    read: frozenset[str] = frozenset()
    messages: int = 0
    has_acted: bool = False
    has_tools: bool = False
    """Unlike a chat, in which the agent can only write out a diff."""
    just_edited: bool = False
    """Since the person last spoke."""
    is_committed: bool = False
    outputs: tuple[str, ...] = ()
    """The ends of what the last commands since the last edit printed."""
    time: int | None = None

    def hearing(self, message: str) -> "Topic":
        asked = f"{self.asked}\n{message[: _ASKED_CHARS // 2]}"
        asked = asked[: _ASKED_CHARS // 2] + asked[_ASKED_CHARS // 2 :][-_ASKED_CHARS // 2 :]
        return replace(
            self,
            asked=asked,
            last_words="",
            last_turn="",
            last_answer="",
            messages=self.messages + 1,
            just_edited=False,
        )

    def after(self, event: Event) -> "Topic":
        if isinstance(event, Prose) and event.text.strip():
            words = event.text.strip()[-_LAST_CHARS:]
            answer = event.text.strip()[:MAX_ANSWER_CHARS]
            return replace(
                self,
                said=f"{self.said}\n{words}"[-_SAID_CHARS:],
                last_words=words,
                last_turn=f"{self.last_turn}\n{words}"[-_LAST_CHARS:],
                last_answer=answer,
                time=event.time or self.time,
            )
        if isinstance(event, Viewed):
            return replace(self, read=_with(self.read, [event.path]), has_acted=True, has_tools=True)
        if isinstance(event, Ran):
            is_commit = "git " in event.command and " commit" in event.command and not event.exit_code
            is_committed, outputs = (
                self.is_committed or is_commit,
                (event.output[-_LAST_CHARS:], *self.outputs),
            )
            return replace(
                self,
                has_acted=True,
                has_tools=True,
                is_committed=is_committed,
                outputs=outputs[:_MAX_OUTPUTS],
            )
        if paths := edited_by(event):
            return replace(
                self,
                code=f"{self.code}\n{' '.join(paths)} {written_by(event)}"[-_CODE_CHARS:],
                edited=_with(self.edited, paths),
                has_acted=True,
                has_tools=self.has_tools or not isinstance(event, Patched),
                just_edited=True,
                is_committed=False,
                outputs=(),
            )
        return self

    @cached_property
    def last_report(self) -> TestReport | None:
        return next(filter(None, map(read_test_log, self.outputs)), None)

    @property
    def is_unfinished(self) -> bool:
        """Its tests fail; or code was read for a request that wants more than an answer, and not edited."""
        if self.last_report and self.last_report.failed:
            return True
        return bool(self.read) and not self.edited and not is_question(self.asked.strip().partition("\n")[0])

    @cached_property
    def vocabularies(self) -> dict[str, frozenset[str]]:
        texts = {"asked": self.asked, "said": self.said, "code": self.code, "last": self.last_words}
        found = {name: frozenset(terms(text)) for name, text in texts.items()}
        return found | {"any": frozenset().union(*found.values())}


def is_question(text: str) -> bool:
    return text.rstrip().endswith(("?", "\uff1f"))


def edited_by(event: Event) -> list[str]:
    """Plans and notes that an agent keeps for itself are no work on the project."""
    if isinstance(event, Replaced | Wrote | Spliced):
        is_own_note = event.path.endswith(".md") and any(x in event.path for x in ("/plans/", "/memory/"))
        return [] if is_own_note else [event.path]
    return [change.path for change in event.changes] if isinstance(event, Patched) else []


def written_by(event: Event) -> str:
    match event:
        case Replaced():
            return event.new[:_EDIT_CHARS]
        case Wrote():
            return event.text[:_EDIT_CHARS]
        case Patched():
            hunks = (hunk for change in event.changes[:3] for hunk in change.hunks[:3])
            return "\n".join(line for hunk in hunks for line in hunk.lines[:20])[:_EDIT_CHARS]
    return ""


def file_key(path: str) -> str:
    """The same for a file's absolute and relative path, in most cases."""
    return path.rpartition("/")[2]


def _with(files: frozenset[str], paths: list[str]) -> frozenset[str]:
    return files.union(map(file_key, paths[:_MAX_FILES])) if len(files) < _MAX_FILES else files
