"""`codemem replay`, and its `tasks`."""

import tempfile
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from codemem.cli.options import report_options
from codemem.cli.replay_history import history
from codemem.cli.terminal import note, print_json, print_table, say

if TYPE_CHECKING:
    from codemem.replay.tasks.results import TasksReport
    from codemem.replay.tasks.sandbox import Sandbox

_SECONDS = click.FloatRange(0, 1e6, min_open=True)


@click.command(short_help="Solve tasks with and without memory; hidden tests decide.")
@click.argument("folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--agent", metavar="COMMAND", help="A shell command to run in each checkout, not the built-in agent."
)
@click.option("--url", metavar="URL", help="Test this Add/Search service, with the key in CODEMEM_API_KEY.")
@click.option("--docker", "image", metavar="IMAGE", help="Run the tests in containers of this image.")
@click.option(
    "--timeout",
    type=_SECONDS,
    metavar="SECONDS",
    default=120,
    show_default=True,
    help="For one run of the tests.",
)
@click.option(
    "--agent-timeout",
    type=_SECONDS,
    metavar="SECONDS",
    default=1800,
    show_default=True,
    help="For one run of the agent.",
)
@report_options
def tasks(
    folder: Path,
    agent: str | None,
    url: str | None,
    image: str | None,
    timeout: float,
    agent_timeout: float,
    page: Path | None,
    as_json: bool,
) -> None:
    """Solve the tasks in DIR with no, relevant and noisy history, and let hidden tests decide."""
    from codemem.cli.progress import showing_progress
    from codemem.replay.page import tasks_page
    from codemem.replay.stopping import unwinding_on_sigterm
    from codemem.replay.tasks import memories, solvers
    from codemem.replay.tasks.fixtures import read_fixtures
    from codemem.replay.tasks.run import replay_tasks
    from codemem.settings import Settings

    fixtures = read_fixtures(folder)
    with unwinding_on_sigterm(), ExitStack() as stack:
        work = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="codemem-replay-")))
        sandbox = _sandbox(image, stack)
        memory = memories.Service(url, Settings.from_env().api_key) if url else memories.Local(work / "store")
        stack.enter_context(closing(memory))
        solver = solvers.Command(agent, agent_timeout) if agent else solvers.BuiltIn()
        show = stack.enter_context(showing_progress("Replaying"))
        report = replay_tasks(fixtures, memory, solver, sandbox, timeout, work, show)
    if page:
        page.write_text(tasks_page(report), "utf-8", "replace")
    if as_json:
        print_json(report.as_json())
    else:
        _print(report, is_built_in=not agent)
    if page:
        note(f"Wrote {page}")
    for task in report.not_run:
        note(f"Not run: {task.name}: {task.problem}")
    if report.not_run:
        raise click.exceptions.Exit(1)


@click.group(commands=[history, tasks])
def replay() -> None:
    """Measure offline what memory is worth."""


def _sandbox(image: str | None, stack: ExitStack) -> "Sandbox":
    from codemem.replay.tasks.containers import Containers
    from codemem.replay.tasks.sandbox import Subprocess

    return stack.enter_context(Containers(image)) if image else Subprocess()


def _print(report: "TasksReport", is_built_in: bool) -> None:
    from codemem.replay.tasks.results import CONDITIONS

    for title, rate in (("Solved", report.solved), ("Evidence delivered", report.delivered)):
        rows = [[kind or "all", *(rate(name, kind) for name in CONDITIONS)] for kind in ["", *report.kinds]]
        if rate == report.solved:
            rows.insert(1, ["fix carries over", *map(report.carried_over, CONDITIONS)])
        print_table([title, *CONDITIONS], rows)
        say("")
    say("Brackets hold 95% intervals.")
    if is_built_in:
        say("The built-in agent only applies remembered diffs: these scores show nothing about an LLM.")
