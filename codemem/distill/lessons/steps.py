"""The programs that one shell call ran, and what its result shows of each."""

import re
from dataclasses import dataclass, replace

from codemem.distill.outcome.invocations import MAX_COMMAND, shown_command
from codemem.distill.outcome.runs import Run
from codemem.model.events import Ran
from codemem.parsing.commands import Job, job_of
from codemem.parsing.shell import parse_shell
from codemem.parsing.traces import plain

_MAX_STEPS, _TAIL_CHARS = 6, 3_000
_TROUBLE = re.compile(
    r"(?i)(?<!\b0 )(?<!\bno )\b(?:err(?:ors?)?|fail(?:ed|ure)?|fatal|not found|no such|cannot|denied"
    r"|traceback|usage:|unknown|undefined|missing|no projects matched|exit (?:code|status) [1-9])"
    r"(?![\w.-]\w)|\w:\d{1,6}:\d{1,4}:"
)


@dataclass(frozen=True, slots=True)
class Step:
    text: str
    job: Job
    worked: bool
    ran_tests: bool = False
    """Its tests ran, though some may have failed."""


def steps_of(ran: Ran, run: Run | None) -> list[Step]:
    """`run` is what the call showed as a test or a script, if it was one."""
    pipelines = [each for each in parse_shell(ran.command[:MAX_COMMAND]) if not each.captured][-_MAX_STEPS:]
    steps = []
    for at, pipeline in enumerate(pipelines):
        text = shown_command(pipeline)
        if not (job := job_of(text)):
            continue
        if ran.prelude:
            text, job = f"{ran.prelude} && {text}", replace(job, form=f"{ran.prelude} && {job.form}")
        if run and run.is_suite and not run.is_remote and text.endswith(run.invocation.command or "\n"):
            job = job if job.purpose == "test" else replace(job, form=text, subject="test", purpose="test")
            steps.append(Step(text, job, run.status == "passed", bool(run.runner) and not run.unloaded))
            continue
        is_chained = all(each.joint == "&&" for each in pipelines[at + 1 :]) and pipeline.joint != "||"
        if len(pipeline.commands) == 1 and is_chained and ran.exit_code is not None:
            worked = ran.exit_code == 0
        else:  # The exit code is another program's, so only an untroubled output can vouch for it.
            is_filtered = any(each.name not in ("tail", "head", "tee") for each in pipeline.commands[1:])
            is_shown = not (is_filtered or pipeline.commands[-1].target or pipeline.background or ran.cut_off)
            is_shown &= "/dev/null" not in pipeline.text
            is_over = ran.exit_code == 0 or (ran.exit_code is None and bool(ran.output.strip()))
            worked = is_shown and is_over and not _TROUBLE.search(plain(ran.output[-_TAIL_CHARS:]))
        # Only a runner's verdict shows that tests ran.
        steps.append(Step(text, job, worked and job.purpose != "test"))
    return steps
