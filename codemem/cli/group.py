"""All subcommands. Each imports what it needs when it runs, so that all start fast."""

import io
import sys
from collections.abc import Iterator, Mapping
from importlib import import_module

import click

from codemem.errors import CodememError

_INTERRUPTED = 130  # As a shell reports it.
_NAMES = """brief doctor export feedback forget history hook import ingest install log mcp notes purge reindex
    remember repair replay search serve show status ui uninstall""".split()  # noqa: SIM905
# The others have a file and a function of their own name.
_ELSEWHERE = {"export": "transfer.export", "import": "transfer.import_", "uninstall": "install.uninstall"}
_FIRST_STEPS = """\b
To start, in a repository:
  codemem install
  codemem ingest . --agents
  codemem brief
  codemem search "the text of an error or a task"
"""


class _LazyCommands(Mapping[str, click.Command]):
    def __getitem__(self, name: str) -> click.Command:
        if name not in _NAMES:
            raise KeyError(name)
        file, _, function = _ELSEWHERE.get(name, f"{name}.{name}").partition(".")
        command: click.Command = getattr(import_module(f"codemem.cli.{file}"), function)
        return command

    def __iter__(self) -> Iterator[str]:
        return iter(_NAMES)

    def __len__(self) -> int:
        return len(_NAMES)


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")  # A card has characters that a legacy encoding lacks.
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on it.
        except (CodememError, OSError) as error:
            from codemem.cli.terminal import plain_line

            raise click.ClickException(plain_line(str(error))) from error
        except KeyboardInterrupt:
            ctx.exit(_INTERRUPTED)


@click.group(
    "main",
    cls=_Group,
    commands=_LazyCommands(),
    epilog=_FIRST_STEPS,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="codemem-swe", prog_name="codemem")
def group() -> None:
    """Memory of software engineering experience for coding agents."""
