"""`codemem search`."""

import math
from pathlib import Path
from typing import Any

import click

from codemem.cli.filters import filter_options, filters_from
from codemem.cli.options import TakesWords, open_project, project_options, text_from
from codemem.cli.silence import explain_silence
from codemem.cli.terminal import print_cards, print_json


@click.command(cls=TakesWords)
@click.argument("query", nargs=-1, required=True)
@click.option(
    "-k",
    "--top-k",
    type=click.IntRange(1),
    metavar="N",
    default=10,
    show_default=True,
    help="The most results.",
)
@click.option("--max-chars", type=click.IntRange(1), metavar="N", help="The budget for all cards together.")
@click.option(
    "--min-score", type=float, metavar="SCORE", help="Leave out results that score less; 0 shows weak ones."
)
@click.option("--explain", is_flag=True, help="Show what each score is made of.")
@click.option("--commit", metavar="HASH", help="The commit you ask about, if not the checkout's.")
@click.option("--branch", metavar="NAME", help="The branch, likewise.")
@click.option("--release", metavar="NAME", help="The release, likewise.")
@filter_options
@project_options
def search(
    query: tuple[str, ...],
    top_k: int,
    max_chars: int | None,
    min_score: float | None,
    explain: bool,
    user: str | None,
    repo: Path | None,
    as_json: bool,
    commit: str | None,
    branch: str | None,
    release: str | None,
    **given: Any,
) -> None:
    """Find what is known about a bug or a task.

    A QUERY of - reads a traceback or a log from standard input.
    """
    if min_score is not None and math.isnan(min_score):
        raise click.UsageError("--min-score must be a number.")
    version = {"commit": commit, "branch": branch, "release": release}
    with open_project(user, repo) as project:
        filters = filters_from(given, project)
        reply = project.memory.search(
            user_id=project.user_id,
            query=text_from(query, "QUERY"),
            top_k=top_k,
            max_chars=max_chars,
            min_score=min_score,
            explain=explain,
            repo={name: value for name, value in version.items() if value} or None,
            checkout=project.checkout,
            **filters,
        )
        if as_json:
            print_json(reply)
        elif reply["data"]:
            print_cards(reply["data"], scores=True)
        else:
            advice = "Try fewer filters" if filters else "Try the error's text, a file or a symbol"
            explain_silence(
                project, f"Nothing fits among {{episodes}}. {advice}; --min-score 0 shows weak matches."
            )
