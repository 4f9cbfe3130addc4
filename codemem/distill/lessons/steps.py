"""The programs that one shell call ran, and what its result shows of each."""

import re
from dataclasses import dataclass, replace

from codemem.distill.outcome.invocations import pipelines_of, shown_command
from codemem.distill.outcome.runs import Run
from codemem.model.events import Ran
from codemem.parsing.commands import Job, job_of
from codemem.parsing.obstacles import Obstacle
from codemem.parsing.shell import Pipeline
from codemem.parsing.traces import plain

_MAX_STEPS, _TAIL_CHARS = 6, 3_000
_TROUBLE = re.compile(
    r"(?i)(?<!\b0 )(?<!\bno )\b(?:err(?:ors?)?|fail(?:ed|ure)?|fatal|not found|cannot|can't|could not|denied"
    r"|traceback|usage:|unknown|undefined|missing|invalid|abort(?:ed)?|exit (?:code|status) [1-9])"
    r"(?![\w.-]\w)|\b(?:no such|no projects|none of|ERR_|ELIFECYCLE)|\*\*\* |\w:\d{1,6}:\d{1,4}:"
)
# Some formats imply the exit code 0 for any result.
_NEVER_ENDED = re.compile(
    r"(?i)\W{0,3}(?:error: )?(?:the user |command timed out|\[?request interrupted|interrupted)"
)


@dataclass(frozen=True, slots=True)
class Step:
    text: str
    job: Job
    worked: bool
    runner: str = ""
    """The one whose tests ran, though some may have failed."""
    is_silent: bool = False
    """That it worked rests only on its printing nothing."""


def steps_of(ran: Ran, run: Run | None, obstacle: Obstacle | None) -> list[Step]:
    """`run` is what the call showed as a test or a script, if it was one."""
    pipelines = [each for each in pipelines_of(ran.command) if not each.captured][-_MAX_STEPS:]
    has_ended = not _NEVER_ENDED.match(ran.output)
    steps = []
    for at, pipeline in enumerate(pipelines):
        text = shown_command(pipeline)
        if not (job := job_of(text)):
            continue
        if ran.prelude:
            text, job = f"{ran.prelude} && {text}", replace(job, form=f"{ran.prelude} && {job.form}")
        if run and run.is_suite and not run.is_remote and text.endswith(run.invocation.command or "\n"):
            job = job if job.purpose == "test" else replace(job, form=text, subject="test", purpose="test")
            steps.append(
                Step(text, job, has_ended and run.status == "passed", "" if run.unloaded else run.runner)
            )
            continue
        is_chained = all(each.joint == "&&" for each in pipelines[at + 1 :]) and pipeline.joint != "||"
        owns_code = len(pipeline.commands) == 1 and is_chained and ran.exit_code is not None
        worked = ran.exit_code == 0 if owns_code else _looks_well(ran, pipeline)
        # Only a runner's verdict shows that tests ran.
        worked &= has_ended and job.purpose != "test" and not obstacle
        steps.append(Step(text, job, worked, is_silent=not (owns_code or ran.output.strip())))
    return steps


def _looks_well(ran: Ran, pipeline: Pipeline) -> bool:
    """Where the exit code is another program's, only an output that is shown and untroubled can vouch."""
    is_filtered = any(each.name not in ("tail", "head", "tee") for each in pipeline.commands[1:])
    is_hidden = pipeline.commands[-1].target or pipeline.background or "/dev/null" in pipeline.text
    is_over = ran.exit_code == 0 or (ran.exit_code is None and bool(ran.output.strip()))
    if is_filtered or is_hidden or ran.cut_off or not is_over:
        return False
    return not _TROUBLE.search(plain(ran.output[-_TAIL_CHARS:]))
