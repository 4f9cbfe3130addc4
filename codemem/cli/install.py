"""`codemem install` and `codemem uninstall`."""

import os
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from codemem.agents.connectors import NAMES, agent_named
from codemem.cli.terminal import note, say
from codemem.errors import InvalidInput

if TYPE_CHECKING:
    from codemem.agents.connectors.agent import Agent
    from codemem.agents.setup.files import Change

_agent = click.argument("name", type=click.Choice(NAMES), required=False)
_project = click.option("--project", is_flag=True, help="This repository's settings, not the user's.")
_dry_run = click.option("--dry-run", is_flag=True, help="Show what would change, and write nothing.")


@click.command()
@_agent
@_project
@_dry_run
def install(name: str | None, project: bool, dry_run: bool) -> None:
    """Connect an agent to codemem, or all that are found. Their other settings are kept."""
    from codemem.agents.setup.files import additions
    from codemem.agents.setup.program import own_program

    root, changed = _root(project), []

    def connect(agent: "Agent") -> None:
        if not name and (plugin := _plugin(agent, root)):
            say(f"{agent.name} is connected already, by the plugin {plugin}.")
        elif not (changes := additions(agent.parts(root), own_program())):
            say(f"{agent.name} is set up already.")
        else:
            _carry_out(changes, root, dry_run)
            if not dry_run:
                say(agent.next_step_in_project if root else agent.next_step)
                changed.append(agent)

    has_failed = _for_each([agent_named(name)] if name else _found(), connect)
    if changed:
        if root:
            say("These files name this machine's path to codemem: mind that before you commit them.")
        if names := sorted(variable for variable in os.environ if variable.startswith("CODEMEM_")):
            say(f"Variables are not saved. Set these where the agent starts, too: {', '.join(names)}.")
        say("`codemem ingest . --agents` learns a repository's past; `codemem doctor` checks the set-up.")
    if has_failed:
        raise click.exceptions.Exit(1)


@click.command()
@_agent
@_project
@_dry_run
def uninstall(name: str | None, project: bool, dry_run: bool) -> None:
    """Take codemem out of an agent's settings, or out of all. Memories stay."""
    from codemem.agents.setup.files import removals

    root, connected = _root(project), []

    def disconnect(agent: "Agent") -> None:
        parts = agent.parts(root)
        changes, plugin = removals(parts), _plugin(agent, root)
        _carry_out(changes, root, dry_run)
        if changes or plugin:
            connected.append(agent)
        if plugin:
            say(f"The plugin stays. `{agent.program} plugin uninstall {plugin}` removes it.")
        elif name and not changes:
            say(f"codemem is not in {' or '.join(dict.fromkeys(str(part.path) for part in parts))}.")

    if _for_each([agent_named(each) for each in ([name] if name else NAMES)], disconnect):
        raise click.exceptions.Exit(1)
    if not (name or connected):
        say("codemem is not in any agent's settings.")


def _root(project: bool) -> Path | None:
    if not project:
        return None
    from codemem.checkout import Checkout

    if checkout := Checkout.open(Path()):
        return checkout.root
    raise InvalidInput("--project needs a git repository, and this folder is not in one.")


def _found() -> "list[Agent]":
    agents = list(map(agent_named, NAMES))
    found = [each for each in agents if shutil.which(each.program) or each.home().is_dir()]
    if absent := ", ".join(each.name for each in agents if each not in found):
        if not found:
            raise InvalidInput(f"No agent was found. `codemem install NAME` connects one anyway: {absent}.")
        say(f"Found {', '.join(each.name for each in found)}. Not found: {absent}.")
    return found


def _plugin(agent: "Agent", root: Path | None) -> str:
    from codemem.agents.setup.files import presence_of

    return next(filter(None, (presence_of(part).plugin for part in agent.parts(root))), "")


def _for_each(agents: "Sequence[Agent]", act: "Callable[[Agent], None]") -> bool:
    """Whether it failed for any. One agent's bad file does not stop the others."""
    has_failed = False
    for agent in agents:
        try:
            act(agent)
        except InvalidInput as error:
            note(f"Error: {error} Nothing was changed for {agent.name}.")
            has_failed = True
    return has_failed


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
            _remove_empty_folders(change.path, root)


def _remove_empty_folders(path: Path, root: Path) -> None:
    with suppress(OSError):  # At the first that is not empty.
        for folder in path.parents:
            if root in folder.parents:
                folder.rmdir()
