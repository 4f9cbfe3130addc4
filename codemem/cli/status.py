"""`codemem status`."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from codemem.cli.options import open_project, project_options
from codemem.cli.terminal import note, plain_line, print_json, say
from codemem.local.recalls import OCCASIONS, recalled_lately
from codemem.plumbing.counts import counted
from codemem.settings import Settings

_MEGABYTE = 1_000_000
_RECALLS, _TITLE_CHARS = 10, 70


@click.command()
@project_options
def status(user: str | None, repo: Path | None, as_json: bool) -> None:
    """Show what this memory holds, and what was recalled lately."""
    from codemem.search.card_text import iso_time

    with open_project(user, repo) as project:
        recalled = [
            {
                "shown_at": iso_time(recall.time),
                "agent": recall.agent,
                "occasion": recall.occasion,
                "chars": recall.chars,
                "memories": [{"id": name, "title": kept.episode.title} for name, kept in memories.items()],
            }
            for recall, memories in recalled_lately(Settings.from_env().home, project, _RECALLS)
        ]
        facts = project.memory.status(user_id=project.user_id)
        advice = "" if as_json or facts["sources"] else project.fork_advice()
    if as_json:
        print_json({**facts, "recalled": recalled})
        return
    for label, value in _rows(facts):
        say(f"{label:<10}{plain_line(value)}")
    for number, each in enumerate(recalled):
        say(f"{'' if number else 'Recalled':<10}{plain_line(_recall_line(each))}")
    if not facts["sources"]:
        note(advice or "Nothing is stored yet. Run `codemem ingest . --agents` in the repository.")


def _recall_line(recall: Mapping[str, Any]) -> str:
    from codemem.search.card_text import clip

    when = datetime.fromisoformat(recall["shown_at"]).astimezone().strftime("%Y-%m-%d %H:%M")
    first, *others = recall["memories"]
    more = f" and {len(others)} more" if others else ""
    named = f'{first["id"][:8]} "{clip(first["title"], _TITLE_CHARS)}"{more}'
    what = "the briefing" if recall["occasion"] == "briefing" else named
    return f"{when} {recall['agent']}, {OCCASIONS[recall['occasion']]}: {what}"


def _rows(facts: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    outcomes = ", ".join(f"{count:,} {outcome}" for outcome, count in facts["outcomes"].items() if count)
    others = facts["sources"] - facts["commits"]
    sessions = "1 session or note" if others == 1 else f"{others:,} sessions and notes"
    missing = facts["without_vectors"] if facts["embedder"] != "none" else 0
    advice = f"; {counted(missing, 'episode')} without vectors (run `codemem reindex`)" if missing else ""
    yield "User", facts["user_id"]
    yield "Sources", f"{counted(facts['commits'], 'commit')}, {sessions}"
    yield "Episodes", f"{facts['episodes']:,}" + (f" ({outcomes})" if outcomes else "")
    yield "Embedder", facts["embedder"] + advice
    yield "Store", f"{facts['home']} ({facts['bytes'] / _MEGABYTE:,.1f} MB for this user)"
    if "table" in facts:  # An older server has none.
        yield "Table", facts["table"]
