"""Whose fault a failure is: the code's, the environment's, or that of the agent's own script."""

import re
from dataclasses import dataclass

from codemem.distill.outcome.code_state import CodeState, file_name, same_file
from codemem.distill.outcome.runs import EXIT_CODE, Run
from codemem.model.episodes import Anchor, Failure
from codemem.parsing.traces import error_kind, error_signature, find_failures

MAX_TASK = 20_000
MIN_QUOTED = 16
"""A shorter message could be in the task by chance."""

_ENVIRONMENT = re.compile(
    r"ModuleNotFoundError|ImproperlyConfigured|AppRegistryNotReady|no such table"
    r"|explicit app_label|No installed app with label|DistributionNotFound|PackageNotFoundError"
    r"|Connection(?:Refused)?Error|PermissionError|Address already in use|fixture '\w+' not found"
    r"|from 'collections'|module '(?:collections|numpy)' has no attribute|binary incompatibility"
    r"|codec can't encode character '\\u27|attempted relative import|required field \"\w+\" missing"
    r"|Name node can't be used|Non-ASCII character|Settings already configured|Conflicting '\w+' models"
)
# These come of a wrong version or locale, unless it is the changed code that raises them.
_MISMATCH = re.compile(
    r"module '[\w.]+' has no attr|'module' object has no attr"
    r"|'ascii' codec can't|cannot import name '\w+' from .{0,300}(?:/lib/python|site-packages)"
)
_DEPRECATION = re.compile(r"[\w.]*(?:Deprecat|Removed|Future)\w{0,100}Warning")
_LOADING = ("ImportError", "ModuleNotFoundError", "SyntaxError", "IndentationError", "TabError", "NameError")
_LIBRARY = re.compile(r"site-packages/|dist-packages/|/lib/python|^<frozen")
_ASKS_FOR_GREEN = re.compile(
    r"(?i)\b(?:tests?|ci|suite)\b.{0,30}\b(?:fail|red\b|broke|pass)|(?:fail\w{1,20}|broken) tests?"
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


def is_real(failure: Failure, run: Run, state: CodeState, task: Task) -> bool:
    """Whether the failure says something about the project's code, as changed in `state`."""
    frames = [frame for frame in failure.frames if not _LIBRARY.search(frame.path) or state.holds(frame)]
    in_project = [frame for frame in frames if not _is_own(frame, run)]
    raised_in_project = bool(in_project) and in_project[-1] == failure.frames[-1]
    kind = error_kind(failure.error)
    if task.quotes(failure) and (in_project or frames == list(failure.frames)):
        return True
    if _is_environment(failure, frames, state) or (_DEPRECATION.match(kind) and not raised_in_project):
        return False
    if kind in _LOADING and any(map(state.holds, [*frames[-1:], _imported_from(failure)])):
        return True
    touches_change = any(map(state.holds, frames))
    if run.unloaded and kind in _LOADING:
        return touches_change and "circular import" in failure.error
    if run.unloaded:
        return touches_change or (raised_in_project and bool(state.lines))
    if not run.scratch or kind in ("AssertionError", "Failed"):
        return True
    if not failure.frames:
        return not failure.error.startswith(EXIT_CODE)
    # A script that misuses the project fails in itself, or in code far from the change.
    return touches_change and kind not in _LOADING and not _is_own(failure.frames[-1], run)


def _is_environment(failure: Failure, frames: list[Anchor], state: CodeState) -> bool:
    """`frames` are those of the failure that lie outside installed libraries."""
    if "No module named" in failure.error:
        return not state.imports(failure.error.rpartition(" ")[2].strip("'\""))
    if _ENVIRONMENT.search(failure.error) or (failure.frames and not frames):
        return True
    in_changed_function = bool(frames) and state.holds(frames[-1]) and bool(frames[-1].symbol)
    return bool(_MISMATCH.search(failure.error)) and not in_changed_function


def is_setup_error(failure: Failure) -> bool:
    """Whether it is the kind of error that stops a script before it gets to its point."""
    error = failure.error
    return error_kind(error) in _LOADING or bool(_ENVIRONMENT.search(error) or _MISMATCH.search(error))


def is_slip(failure: Failure, run: Run) -> bool:
    """Whether the code did not compile or load. That fails an edit, but says nothing against its idea."""
    if "circular import" in failure.error or "import cycle" in failure.error:
        return False
    if error_kind(failure.error) in (*_LOADING, "ReferenceError", "UnboundLocalError"):
        return True
    is_compiled = bool(failure.frames) and not failure.frames[-1].path.endswith(".py")
    return run.is_suite and is_compiled and not failure.test


def ran_another_copy(failure: Failure, tried: CodeState, later: CodeState) -> bool:
    """Whether the traceback, or the edit that worked, is in another file with an edited file's name."""
    names = {file_name(change.path) for change in tried.changes}
    frames = [frame for frame in failure.frames if file_name(frame.path) in names and "/" in frame.path]
    if frames and not any(tried.holds(frame) and not _LIBRARY.search(frame.path) for frame in frames):
        return not any(_LIBRARY.search(change.path) for change in tried.changes)
    return not tried.shares_file(later) and any(file_name(change.path) in names for change in later.changes)


def _is_own(frame: Anchor, run: Run) -> bool:
    """Whether the frame is in the throwaway code that was run."""
    scripts = (target.partition("::")[0] for target in run.invocation.targets)
    return run.scratch and (frame.path.startswith("<") or any(same_file(frame.path, s) for s in scripts))


def is_intended(failure: Failure, run: Run, state: CodeState) -> bool:
    """A script that ends in the very error which the change raises on purpose shows it at work."""
    raised_here = bool(failure.frames) and state.holds(failure.frames[-1])
    kind = error_kind(failure.error)
    return run.scratch and raised_here and bool(kind) and state.adds(f"raise {kind}")


def _imported_from(failure: Failure) -> Anchor:
    """The file in `cannot import name 'a' from 'b' (b.py)`."""
    return Anchor(failure.error.rpartition(" (")[2].rstrip(")"))
