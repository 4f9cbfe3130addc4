"""What a harness says in the place of a command's output: that it still runs, or was cut or saved."""

import re
from dataclasses import dataclass

from codemem.sources.awaited_runs import AwaitedRun

_STARTED = re.compile(r"Command [^\n]{0,200}?background[^\n]{0,40}?\bID: ([\w-]{1,64})")
_WRITTEN_TO = re.compile(r"written to: ([^\n]{1,500}?)(?:\. |\.?$)", re.MULTILINE)
_SAVED = re.compile(
    r"<persisted-output>\s{0,4}[^\n]{0,100}?saved to: ([^\n]{1,500})\s{1,4}(?:Preview[^\n]{0,40}\n)?"
)
_CUT_AT_END = re.compile(
    r"(?:^|\n)(?:\.{3} ?|…)?[\[(<][^\n]{0,60}\b(?:truncated|clipped)\b[^\n]{0,80}[\])>](?: ?\.{3})?\Z", re.I
)
_SESSION = re.compile(r"\nProcess running with session ID (\d{1,12})")  # `^` is searched far slower.
_FIELD = re.compile(r"<(status|exit_code|task_type)>([\w-]{1,40})</")
_STREAMS = ("output", "stdout", "stderr")
_OPENING = 800
_LAST_LINE = 200


@dataclass(frozen=True, slots=True)
class Shown:
    output: str
    cut_off: bool = False
    saved_to: str = ""


@dataclass(frozen=True, slots=True)
class JobStatus:
    news: AwaitedRun
    cut_off: bool
    is_agent: bool


def shown_in(text: str) -> Shown:
    if saved := _SAVED.match(text):
        preview = text[saved.end() :].partition("</persisted-output>")[0]
        return Shown(preview.removesuffix("...\n"), True, saved[1].strip())
    return Shown(text, bool(_CUT_AT_END.search(text.rstrip()[-_LAST_LINE:])))


def started_job(text: str) -> tuple[str, str] | None:
    """The id of a job that went into the background, and the file that takes its output."""
    if not (started := _STARTED.match(text)):
        return None
    file = _WRITTEN_TO.search(text[:_OPENING])
    return started[1], file[1] if file else ""


def as_saved(preview: str, path: str) -> str:
    """This and the next two put an agent's own notice into the words that are read here."""
    return f"<persisted-output>\nOutput saved to: {path}\n\nPreview:\n{preview}</persisted-output>"


def as_started(job: str) -> str:
    return f"Command running in background with ID: {job}"


def as_polled(output: str, exit_code: int | None) -> str:
    """All of a job's output so far. Without an exit code, it still runs."""
    ended = f"<status>completed</status>\n<exit_code>{exit_code}</exit_code>"
    return f"{'<status>running</status>' if exit_code is None else ended}\n<output>\n{output}</output>"


def running_session(wrapped: str) -> str:
    """The id under which Codex goes on with a command, from a result that still has its header."""
    session = _SESSION.search("\n" + wrapped[:_OPENING].partition("\nOutput:")[0])
    return session[1] if session else ""


def job_status(text: str) -> JobStatus | None:
    """The reply of `TaskOutput` or `BashOutput`."""
    shown = shown_in(text)
    starts = [at for tag in _STREAMS if (at := shown.output.find(f"<{tag}>")) >= 0]
    fields = dict(_FIELD.findall(shown.output[: min([*starts, _OPENING])]))
    if "status" not in fields:
        return None
    output = "".join(_stream(shown.output, tag) for tag in _STREAMS)
    stated = fields.get("exit_code", "")
    code = int(stated) if stated.removeprefix("-").isdecimal() else None
    news = AwaitedRun("", shown.saved_to, output, code, fields["status"] in ("completed", "failed"))
    cut_off = shown.cut_off or shown_in(output).cut_off
    return JobStatus(news, cut_off, fields.get("task_type", "").endswith("agent"))


def _stream(text: str, tag: str) -> str:
    rest = text.partition(f"\n<{tag}>")[2].removeprefix("\n")
    body, closed, _ = rest.rpartition(f"</{tag}>")
    return body if closed else rest
