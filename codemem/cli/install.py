"""`codemem install` and `codemem uninstall`."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from codemem.agents.connectors import NAMES, agent_named
from codemem.cli.terminal import say
from codemem.errors import InvalidInput

if TYPE_CHECKING:
    from codemem.agents.setup.files import Change

_agent = click.argument("name", type=click.Choice(NAMES))
_project = click.option("--project", is_flag=True, help="This repository's settings, not the user's.")
_dry_run = click.option("--dry-run", is_flag=True, help="Show what would change, and write nothing.")


@click.command()
@_agent
@_project
@_dry_run
def install(name: str, project: bool, dry_run: bool) -> None:
    """Connect an agent to codemem, keeping its other settings."""
    from codemem.agents.setup.files import additions
    from codemem.agents.setup.program import own_program

    agent, root = agent_named(name), _root(project)
    with _all_or_nothing():
        changes = additions(agent.parts(root), own_program())
        _carry_out(changes, root, dry_run)
    if not changes:
        say(f"{name} is set up already.")
    elif not dry_run:
        say(agent.next_step_in_project if root else agent.next_step)
        if root:
            say("These files name this machine's path to codemem: mind that before you commit them.")
        if names := sorted(variable for variable in os.environ if variable.startswith("CODEMEM_")):
            say(f"Variables are not saved. Set these where the agent starts, too: {', '.join(names)}.")
        say("`codemem ingest . --agents` learns a repository's past; `codemem doctor` checks the set-up.")


@click.command()
@_agent
@_project
@_dry_run
def uninstall(name: str, project: bool, dry_run: bool) -> None:
    """Take codemem out of an agent's settings. Memories stay."""
    from codemem.agents.setup.files import removals

    root = _root(project)
    parts = agent_named(name).parts(root)
    with _all_or_nothing():
        changes = removals(parts)
        _carry_out(changes, root, dry_run)
    if not changes:
        say(f"codemem is not in {' or '.join(str(part.path) for part in parts)}.")


def _root(project: bool) -> Path | None:
    if not project:
        return None
    from codemem.checkout import Checkout

    if checkout := Checkout.at(Path()):
        return checkout.root
    raise InvalidInput("--project needs a git repository, and this folder is not in one.")


@contextmanager
def _all_or_nothing() -> Iterator[None]:
    try:
        yield
    except InvalidInput as error:
        raise InvalidInput(f"{error} Nothing was changed.") from None


def _carry_out(changes: "Sequence[Change]", root: Path | None, dry_run: bool) -> None:
    from codemem.agents.setup.files import apply
    from codemem.parsing.secrets import redact

    if dry_run:
        for change in changes:
            say(redact(change.diff()))  # A line that only gains a comma may hold another tool's key.
        return
    apply(changes, private=root is None)
    for change in changes:
        verb = "Created" if change.before is None else "Removed" if change.after is None else "Updated"
        say(f"{verb} {change.path}")
        if root and change.after is None:
            with suppress(OSError):  # Succeeds only on a folder that is now empty.
                change.path.parent.rmdir()
