"""`codemem log`."""

from pathlib import Path
from typing import Any

import click

from codemem.cli.filters import filter_options, filters_from
from codemem.cli.options import limit_option, open_project, project_options
from codemem.cli.silence import explain_silence
from codemem.cli.terminal import note, plain_line, print_json, say


@click.command()
@limit_option
@filter_options
@project_options
def log(limit: int, user: str | None, repo: Path | None, as_json: bool, **given: Any) -> None:
    """List what was done, newest first."""
    from codemem.knowledge.timeline import entry_line

    with open_project(user, repo) as project:
        filters = filters_from(given, project)
        entries = project.memory.log(
            user_id=project.user_id, limit=limit + 1, checkout=project.checkout, **filters
        )["data"]
        if as_json:
            print_json({"data": entries[:limit]})
            return
        for entry in entries[:limit]:
            say(plain_line(entry_line(entry)))
        if entries[limit:]:
            note("There is more. Raise --limit, or go on with --until.")
        elif not entries:
            explain_silence(project, "Nothing among {episodes} passes these filters.")
