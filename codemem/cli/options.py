"""What the commands that work on one user's memory have in common."""

import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, TypeVar

import click

from codemem.errors import InvalidInput
from codemem.plumbing.text import decode

if TYPE_CHECKING:
    from codemem.local.project import Project

PATIENCE_SECONDS = 86_400.0  # For long work, which a server answers when it has finished.
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
# A drive's colon belongs to the path.
_PLACE = re.compile(
    r"(?P<path>(?:[A-Za-z]:[\\/])?[^:]*)(?::(?P<line>\d{1,9})\b(?:-\d{1,9})?)?(?::\d*)*(?P<symbol>.*)",
    re.DOTALL,
)
_Command = TypeVar("_Command", bound=Callable[..., None])
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")
limit_option = click.option(
    "-n",
    "--limit",
    type=click.IntRange(1),
    metavar="N",
    default=20,
    show_default=True,
    help="The most results.",
)
_OPTIONS = (
    click.option(
        "--repo",
        type=FOLDER,
        metavar="DIR",
        help="The repository, if not the one you stand in.",
    ),
    click.option("--user", metavar="USER", help="Whose memory. The default is the repository's."),
)


class TakesWords(click.Command):
    """Free text has words such as `-x`. Taking them for text would let a mistyped `--user` pass unseen."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            advice = f"If it is part of the text, put -- before the text: {ctx.command_path} -- ..."
            raise click.UsageError(f"{error.format_message()}\n{advice}", ctx) from None


def project_options(command: _Command) -> _Command:
    return user_options(json_option(command))


def user_options(command: _Command) -> _Command:
    for option in _OPTIONS:
        command = option(command)
    return command


def report_options(command: _Command) -> _Command:
    kind = click.Path(dir_okay=False, path_type=Path)
    report = click.option(
        "--report", "page", type=kind, callback=_writable, metavar="FILE.html", help="Also write a page."
    )
    return json_option(report(command))


def _writable(_: click.Context, __: click.Parameter, page: Path | None) -> Path | None:
    """Found out before the long run, and without touching an earlier report."""
    if page:
        try:
            is_new = not page.exists()
            page.open("a").close()
            if is_new:
                page.resolve().unlink()
        except OSError as error:
            raise InvalidInput(f"cannot write the report to {page}: {error.strerror}") from error
    return page


def open_project(user: str | None, repo: Path | None) -> "Project":
    from codemem.local.project import Project

    return Project.open(user, repo)


def place_from(text: str) -> tuple[str, str, int | None]:
    """The path, the symbol and the line in `PATH`, `PATH:SYMBOL`, `PATH::test` or `PATH:LINE:COLUMN`."""
    if not (found := _PLACE.fullmatch(text)) or not found["path"]:
        raise click.UsageError("PATH is empty.")
    return found["path"], found["symbol"], int(found["line"]) if found["line"] else None


def standard_input() -> BinaryIO | None:
    return sys.stdin.buffer if sys.stdin else None


def text_from(words: Sequence[str], name: str) -> str:
    """The words of an argument. A `-` among them adds standard input."""
    text = " ".join(word for word in words if word != "-")
    if "-" in words and (stdin := standard_input()):
        text += "\n" + decode(stdin.read()).replace("\r\n", "\n")
    if not text.strip():
        raise click.UsageError(f"{name} is empty.")
    return text.strip()
