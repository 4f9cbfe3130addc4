"""`codemem ingest`."""

import re
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from codemem.cli.options import project_options, standard_input
from codemem.cli.terminal import note, plain_line, print_json, say, short_name
from codemem.plumbing.counts import counted

if TYPE_CHECKING:
    from codemem.local.ingest import Summary
    from codemem.local.project import Project

_EXAMPLES = 3
_URL = re.compile(r"(?:https?|ssh|git|file)://|git@[^/]+:")


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, type=click.Path(readable=False, allow_dash=True))
@click.option(
    "--agents", is_flag=True, help="Add this repository's transcripts from the agents' own folders."
)
@click.option("--task", default="", metavar="TEXT", help="What the diffs and test logs were for.")
@click.option("--since", metavar="WHEN", help="Only commits from a date, 2 weeks ago, or after a tag.")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Only the newest N commits.")
@project_options
def ingest(
    paths: tuple[str, ...],
    agents: bool,
    task: str,
    since: str | None,
    limit: int | None,
    user: str | None,
    repo: Path | None,
    as_json: bool,
) -> None:
    """Store git history, agents' transcripts, diffs and test logs.

    A PATH is a repository, a folder, a file, or - for standard input. Run again, it adds only what is new.
    Sessions come first, then commits from the newest back. Each can be searched as soon as it is stored.
    """
    if not (paths or agents) or "" in paths:
        raise click.UsageError("Give a PATH, such as . for this repository, or --agents.")
    for path in paths:
        if _URL.match(path) and not Path(path).exists():
            raise click.UsageError("A PATH cannot be a URL. Clone the repository, and ingest the clone.")

    from codemem.cli.progress import showing_progress
    from codemem.local import ingest as ingestion

    named = [Path(path) for path in paths]
    with _open(user, repo, named) as project:
        found = ingestion.agent_transcripts(project) if agents else []
        if agents:
            note(f"Found {counted(len(found), 'transcript')} of this repository in the agents' folders.")
        with showing_progress() as show:
            summary = ingestion.ingest(
                project,
                named,
                found=found,
                task=task,
                since=since,
                limit=limit,
                stdin=standard_input(),
                on_progress=show,
            )
    for problem in summary.errors:
        note(f"Error: {problem.name}: {problem.cause}")
    if as_json:
        print_json(_as_json(summary, project))
    else:
        _print(summary, project)
        if not (summary.stored or summary.known or summary.errors or since or limit):
            root = project.checkout.root if project.checkout else "REPOSITORY"
            note(f"No history was found. For commits, run `codemem ingest {root}`.")
    if summary.errors:
        raise click.exceptions.Exit(1)


def _open(user: str | None, repo: Path | None, paths: Sequence[Path]) -> "Project":
    """From outside any repository, the one repository that is ingested says whose memory it is."""
    from codemem.local.project import NoRepository, Project
    from codemem.sources.folders import is_repository

    try:
        return Project.open(user, repo)
    except NoRepository:
        repositories = list(filter(is_repository, paths))
        if len(repositories) != 1:
            raise
    project = Project.open(repo=repositories[0])
    note(f"Using the memory of {project.user_id}. Search it from there, or with --repo {repositories[0]}.")
    return project


def _as_json(summary: "Summary", project: "Project") -> dict[str, Any]:
    return {
        "user_id": project.user_id,
        "stored": summary.stored,
        "episodes": summary.episodes,
        "known": summary.known,
        "skipped": sum(map(len, summary.skipped.values())),
        "skipped_by_reason": summary.skipped,
        "errors": [asdict(problem) for problem in summary.errors],
    }


def _print(summary: "Summary", project: "Project") -> None:
    failed = f", {len(summary.errors):,} failed" if summary.errors else ""
    say(
        f"{plain_line(project.user_id)}: {summary.stored:,} stored ({counted(summary.episodes, 'episode')}), "
        f"{summary.known:,} already known, {sum(map(len, summary.skipped.values())):,} skipped{failed}."
    )
    for reason, names in sorted(summary.skipped.items(), key=lambda pair: -len(pair[1])):
        examples = ", ".join(map(short_name, names[:_EXAMPLES])) + (", …" if len(names) > _EXAMPLES else "")
        say(plain_line(f"{len(names):>7,} skipped, {reason}: {examples}"))
