"""`codemem doctor`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from codemem.cli.options import project_options
from codemem.cli.terminal import print_json, say

if TYPE_CHECKING:
    from codemem.agents.doctor import Check

_STATUS_COLUMNS, _NAME_COLUMNS = 9, 13


@click.command(short_help="Check the store, the model and each agent's set-up.")
@project_options
def doctor(user: str | None, repo: Path | None, as_json: bool) -> None:
    """Check the store, the model and each agent's set-up, and say how to mend them. Exits 1 on a fault."""
    from codemem.agents.doctor import checks

    done = []
    for check in checks(user, repo):
        done.append(check)
        if not as_json:
            say(_shown(check))
    healthy = all(check.status != "fault" for check in done)
    if as_json:
        print_json({"ok": healthy, "checks": list(map(asdict, done))})
    if not healthy:
        raise click.exceptions.Exit(1)


def _shown(check: "Check") -> str:
    text = f"{check.status:<{_STATUS_COLUMNS}}{check.name + ' ':<{_NAME_COLUMNS}}{check.detail}\n{check.mend}"
    return text.rstrip().replace("\n", "\n" + " " * (_STATUS_COLUMNS + _NAME_COLUMNS))
