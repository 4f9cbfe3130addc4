"""Whose fault a failure is: the code's, the environment's, or that of the agent's own script."""

import re
from dataclasses import dataclass

from codemem.distill.runs import Run
from codemem.distill.states import State, same_file
from codemem.model import Anchor, Failure
from codemem.parsing.traces import error_kind, error_signature, find_failures

MAX_TASK = 20_000
MIN_QUOTED = 16
"""A shorter message could be in the task by chance."""

_ENVIRONMENT = re.compile(
    r"ModuleNotFoundError|No module named|ImproperlyConfigured|AppRegistryNotReady|no such table"
    r"|explicit app_label|No installed app with label|DistributionNotFound|PackageNotFoundError"
    r"|Connection(?:Refused)?Error|PermissionError|Address already in use|fixture '\w+' not found"
    r"|from 'collections'|module '(?:collections|numpy)' has no attribute|binary incompatibility"
    r"|codec can't encode character '\\u27"
)
_LOADING = ("ImportError", "ModuleNotFoundError", "SyntaxError", "IndentationError", "TabError", "NameError")
_LIBRARY = re.compile(r"site-packages/|dist-packages/|/lib/python|^<frozen")
_ASKS_FOR_GREEN = re.compile(
    r"(?i)\b(?:tests?|ci|suite)\b.{0,30}\b(?:fail|red\b|broke|pass)|(?:fail\w+|broken) tests?"
)


@dataclass(frozen=True, slots=True)
class Task:
    text: str
    failures: tuple[Failure, ...]
    """Those quoted in the text."""

    @classmethod
    def of(cls, text: str) -> "Task":
        return cls(text[:MAX_TASK], tuple(find_failures(text[:MAX_TASK])))

    def quotes(self, failure: Failure) -> bool:
        message = failure.error.partition(": ")[2].strip()[:80]
        if len(message) >= MIN_QUOTED and message in self.text:
            return True
        return ": " in failure.error and any(same_error(failure, quoted) for quoted in self.failures)

    def is_about(self, failure: Failure) -> bool:
        """Whether it quotes the error, names the test, or has a title that says what the test's name does."""
        name = short_name(failure.test).rpartition(".")[2].partition("[")[0]
        if self.quotes(failure) or (name and re.search(rf"\b{re.escape(name)}\b", self.text)):
            return True
        title = self.text.partition("\n")[0].lower()
        words = [word for word in name.lower().split("_") if word != "test" and len(word) > 3]
        return bool(words) and all(word in title for word in words)

    @property
    def asks_for_passing_tests(self) -> bool:
        return bool(_ASKS_FOR_GREEN.search(self.text.partition("\n")[0]))


def short_name(test: str) -> str:
    """`Class.test[case]`: the part of a test's name that every runner and verbosity shows."""
    name, bracket, case = test.partition("[")
    *owners, last = name.removesuffix(".py").replace("::", ".").split(".")
    owner = f"{owners[-1]}." if owners and owners[-1][:1].isupper() else ""
    return owner + last + bracket + case


def same_error(one: Failure, other: Failure) -> bool:
    if error_kind(one.error) != error_kind(other.error):
        return False
    return one.error == other.error or error_signature(one.error) == error_signature(other.error)


def same_failure(one: Failure, other: Failure) -> bool:
    if one.test and other.test:
        return short_name(one.test) == short_name(other.test)
    return same_error(one, other)


def is_real(failure: Failure, run: Run, state: State, task: Task) -> bool:
    """Whether the failure says something about the project's code, as changed in `state`."""
    if task.quotes(failure):
        return True
    frames = [frame for frame in failure.frames if not _LIBRARY.search(frame.path) or state.holds(frame)]
    if error_kind(failure.error) in _LOADING and _broke_loading(failure, frames, state):
        return True
    if _ENVIRONMENT.search(failure.error):
        return False
    touches_change = any(map(state.holds, frames))
    if run.unloaded:
        in_project = bool(frames) and frames[-1] == failure.frames[-1] and not is_own(frames[-1], run)
        return touches_change or (
            in_project and bool(state.lines) and error_kind(failure.error) not in _LOADING
        )
    if not run.scratch or not failure.frames or error_kind(failure.error) in ("AssertionError", "Failed"):
        return True
    # A script that misuses the project fails in itself, or in code far from the change.
    return touches_change and not is_own(failure.frames[-1], run)


def is_own(frame: Anchor, run: Run) -> bool:
    """Whether the frame is in the throwaway code that was run."""
    scripts = (target.partition("::")[0] for target in run.invocation.targets)
    return run.scratch and (frame.path.startswith("<") or any(same_file(frame.path, s) for s in scripts))


def is_intended(failure: Failure, run: Run, state: State) -> bool:
    """A script that ends in the very error which the change raises on purpose shows it at work."""
    raised_here = bool(failure.frames) and state.holds(failure.frames[-1])
    kind = error_kind(failure.error)
    return run.scratch and raised_here and bool(kind) and state.adds(f"raise {kind}")


def _broke_loading(failure: Failure, frames: list[Anchor], state: State) -> bool:
    if "No module named" in failure.error:
        return state.adds(failure.error.rpartition(" ")[2].strip("'\""))
    source = failure.error.rpartition(" (")[2].rstrip(")")  # `cannot import name 'a' from 'b' (b.py)`
    return any(map(state.holds, [*frames[-1:], Anchor(source)]))
