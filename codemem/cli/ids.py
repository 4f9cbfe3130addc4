"""A card shows two hashes, its own id and its commit's, and people type either."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from codemem.cli.terminal import short_name
from codemem.errors import InvalidInput, NotFound

if TYPE_CHECKING:
    from codemem.local.project import Project


def commit_named(project: "Project", start: str) -> str:
    """The whole hash of the stored commit that `start` abbreviates, no shorter than a card does, or ""."""
    stored = project.memory.known(user_id=project.user_id)
    commits = [name for name in stored if name.startswith(start) and len(short_name(name)) <= len(start)]
    commits = [name for name in commits if short_name(name) != name]
    if len(commits) > 1:
        raise InvalidInput(f"more than one commit starts with {start!r}")
    return commits[0] if commits else ""


@contextmanager
def explaining_ids() -> Iterator[None]:
    try:
        yield
    except NotFound as error:
        raise NotFound(
            f"{error}. An id comes first in the heading of a card from `codemem search` or "
            "`codemem history`; it is not a commit's hash."
        ) from None
