"""The `codemem` command. Each subcommand imports what it needs when it runs, so that all start fast."""

import io
import sys

import click

from codemem.cli.brief import brief
from codemem.cli.doctor import doctor
from codemem.cli.feedback import feedback
from codemem.cli.forget import forget
from codemem.cli.history import history
from codemem.cli.hook import hook
from codemem.cli.ingest import ingest
from codemem.cli.install import install, uninstall
from codemem.cli.log import log
from codemem.cli.mcp import mcp
from codemem.cli.notes import notes
from codemem.cli.purge import purge
from codemem.cli.reindex import reindex
from codemem.cli.remember import remember
from codemem.cli.repair import repair
from codemem.cli.replay import replay
from codemem.cli.search import search
from codemem.cli.serve import serve
from codemem.cli.show import show
from codemem.cli.status import status
from codemem.cli.terminal import plain_line
from codemem.cli.transfer import export, import_
from codemem.cli.ui import ui
from codemem.errors import CodememError

_INTERRUPTED = 130  # As a shell reports it.


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")  # A card has characters that a legacy encoding lacks.
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on it.
        except (CodememError, OSError) as error:
            raise click.ClickException(plain_line(str(error))) from error
        except KeyboardInterrupt:
            ctx.exit(_INTERRUPTED)


_COMMANDS = [
    brief,
    doctor,
    export,
    feedback,
    forget,
    history,
    hook,
    import_,
    ingest,
    install,
    log,
    mcp,
    notes,
    purge,
    reindex,
    remember,
    repair,
    replay,
    search,
    serve,
    show,
    status,
    ui,
    uninstall,
]


_FIRST_STEPS = """\b
To start, in a repository:
  codemem install
  codemem ingest . --agents
  codemem brief
  codemem search "the text of an error or a task"
"""


@click.group(
    cls=_Commands,
    commands=_COMMANDS,
    epilog=_FIRST_STEPS,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="codemem-swe", prog_name="codemem")
def main() -> None:
    """Memory of software engineering experience for coding agents."""
