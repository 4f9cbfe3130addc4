"""The options that narrow `search` and `log` down."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

import click

from codemem.model.filters import KINDS, OUTCOMES

if TYPE_CHECKING:
    from codemem.local.project import Project

_Command = TypeVar("_Command", bound=Callable[..., None])
_OPTIONS = (
    click.option(
        "--path",
        multiple=True,
        metavar="PATH",
        help="Only work in this file or folder, or matching this pattern.",
    ),
    click.option("--since", metavar="WHEN", help="From a date, yesterday, 2 weeks ago, or after a tag."),
    click.option("--until", metavar="WHEN", help="Up to and including such a time."),
    click.option("--outcome", type=click.Choice(OUTCOMES), help="Only work that ended so."),
    click.option("--kind", type=click.Choice(KINDS), help="Only this kind of memory."),
    click.option("--agent", metavar="NAME", help="Only this agent's sessions, such as claude-code or codex."),
    click.option("--author", metavar="NAME", help="Any part of the person's name or address."),
    click.option(
        "--metadata", multiple=True, metavar="KEY=VALUE", help="As an Add gave it. May be repeated."
    ),
)


def filter_options(command: _Command) -> _Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def filters_from(given: Mapping[str, Any], project: "Project") -> dict[str, Any]:
    """The arguments for `Memory`; empty if no filter was given."""
    pairs = [each.partition("=") for each in given["metadata"]]
    if bad := [key for key, is_pair, _ in pairs if not is_pair]:
        raise click.BadParameter(f"{bad[0]!r} is not KEY=VALUE.", param_hint="--metadata")
    if given["path"][1:]:
        raise click.BadParameter("give one file, folder or pattern.", param_hint="--path")
    metadata = {key: value for key, _, value in pairs}
    if len(metadata) < len(set(pairs)):
        raise click.BadParameter("give each KEY once.", param_hint="--metadata")
    filters = {
        **given,
        "metadata": metadata or None,
        "path": next(map(project.pattern_of, given["path"]), None),
    }
    return {name: value for name, value in filters.items() if value is not None}
