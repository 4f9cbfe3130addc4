"""`codemem hook`."""

import sys

import click


class _Lenient(click.Command):
    """click exits with 2 on a usage error, which an agent takes as an order to block the prompt."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args in (["-h"], ["--help"]):
            return super().parse_args(ctx, args)
        ctx.args = args
        return args


@click.command(cls=_Lenient)
@click.option("--agent", metavar="NAME", expose_value=False, help="Whose dialect the input is in.")
@click.option("--event", metavar="NAME", expose_value=False, help="For an input that does not name it.")
@click.pass_context
def hook(ctx: click.Context) -> None:
    """Answer a coding agent's hook.

    The agent runs this, with one event as JSON on standard input; `codemem install` sets that up.
    It always exits with 0. Errors go to logs/hook.log in CODEMEM_HOME.
    """
    if sys.stdin and sys.stdin.isatty():
        click.echo(ctx.get_help())
        return
    from codemem.agents.hook.run import run

    run(ctx.args)
