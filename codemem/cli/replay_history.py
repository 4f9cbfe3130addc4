"""`codemem replay history`."""

from pathlib import Path

import click

from codemem.cli.options import report_options
from codemem.cli.terminal import note, plain_line, print_json, print_table, say, short_name
from codemem.plumbing.counts import counted


@click.command(short_help="Score memory on the fixes in a repository's own history.")
@click.argument("repo", type=click.Path(path_type=Path), default=".")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Replay only the last N fix commits.")
@report_options
def history(repo: Path, limit: int | None, as_json: bool, page: Path | None) -> None:
    """Search with each fix commit's message before storing it, and score whether the results name the
    files and symbols that it changed, beside BM25 on commit messages and the most often changed files.

    It uses a temporary store, and only reads REPO, which by default is the one you stand in.
    """
    from codemem.cli.progress import showing_progress
    from codemem.replay.history import summary
    from codemem.replay.history.run import replay_history
    from codemem.replay.stopping import unwinding_on_sigterm

    with unwinding_on_sigterm(), showing_progress("Replaying") as on_progress:
        report = replay_history(repo, limit, on_progress)
    if as_json:
        print_json(summary.as_json(report))
    else:
        say(
            f"{plain_line(report.repository)} at {short_name(report.head)}: "
            f"{counted(len(report.cases), 'fix commit')} replayed, of {counted(report.commits, 'commit')}\n"
        )
        say("\n".join([f"{summary.headline(report)}.", *summary.verdicts(report), ""]))
        print_table(*summary.as_table(report))
        say(f"\n{summary.LEGEND}")
    if page:
        from codemem.replay.page import history_page

        page.write_text(history_page(report), encoding="utf-8", errors="replace")
        note(f"Wrote {page}")
