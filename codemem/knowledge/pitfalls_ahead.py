"""Whether a command line that is about to run will meet a known pitfall."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from codemem.distill.outcome.invocations import pipelines_of, shown_command
from codemem.knowledge.pitfalls import KnownPitfall
from codemem.parsing.commands import is_setup, job_of

_MOVING = ("cd", "pushd")
_PREPARING = ("source", ".", "nvm", "conda", "pyenv", "eval")


def pitfall_ahead(
    command: str, cwd: Path, from_root: Callable[[str], str], pitfalls: Sequence[KnownPitfall]
) -> KnownPitfall | None:
    """The first that a command line will run into. `from_root` leaves a folder outside as it is."""
    placed = ((form, from_root(str(folder))) for form, folder in _forms(command, cwd))
    inside = ((form, folder) for form, folder in placed if not Path(folder).is_absolute())
    return next((each for form, folder in inside for each in pitfalls if _is_met(each, form, folder)), None)


def _forms(command: str, folder: Path) -> Iterator[tuple[str, Path]]:
    """With their folders. After a step that changes the environment, nothing can be foreseen."""
    for pipeline in pipelines_of(command):
        first, text = pipeline.commands[0], shown_command(pipeline)
        target = "".join(first.arguments[-1:])
        if first.name in _MOVING and target[:1] not in "~-" and "$" not in pipeline.text:
            folder = Path(os.path.normpath(folder / target))
        elif (
            first.name in (*_MOVING, "popd", *_PREPARING)
            or is_setup(text)
            or pipeline.text.startswith("export ")
        ):
            return
        elif job := job_of(text):
            yield job.form, folder


def _is_met(known: KnownPitfall, form: str, folder: str) -> bool:
    pitfall = known.pitfall
    if pitfall.instead == pitfall.form:  # It was only run in the wrong place.
        return form == pitfall.form and bool(pitfall.folder) and folder in ("", ".")
    is_cure = f"{form} ".startswith(f"{pitfall.instead} ")
    return f"{form} ".startswith(f"{pitfall.form} ") and not is_cure
