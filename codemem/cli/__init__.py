"""The `codemem` command. Each subcommand imports what it needs when it runs, so that all start fast."""

import click

from codemem.cli.reindex import reindex
from codemem.cli.serve import serve
from codemem.errors import CodememError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except CodememError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_Commands, commands=[reindex, serve])
@click.version_option(package_name="codemem-swe", prog_name="codemem")
def main() -> None:
    """Memory of software engineering experience for coding agents."""
