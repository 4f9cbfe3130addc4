"""Which work tree a session was in, and whose it was, as far as this machine can still tell."""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from codemem.checkout import Checkout
from codemem.model.records import History, Record, WorkContext


def with_local_facts(history: History, ours: Checkout | None) -> Iterator[Record]:
    """Each context is told its root, as the store that distils it may be on another machine.

    Work in a work tree of this machine is its user's. A transcript from elsewhere has no known author.
    """
    roots: dict[str, str] = {}
    for record in history.records:
        if isinstance(record, WorkContext) and record.cwd and not record.root:
            if record.cwd not in roots:
                root = _root_of(record.cwd, ours)
                roots[record.cwd] = root.as_posix() if root else ""
            record = replace(record, root=roots[record.cwd])
        if isinstance(record, WorkContext):
            author = ours.author if ours and record.root else ""
            record = replace(record, author=record.author or author, agent=record.agent or history.agent)
        yield record


def removed_root(folder: Path, ours: Checkout) -> Path:
    """The top of a removed work tree of ours, in or below which the folder was."""
    gone = list(takewhile(lambda above: not os.path.lexists(above), folder.parents))
    return next((top for top in gone[::-1] if _is_folder(ours.root / folder.relative_to(top))), folder)


def _root_of(cwd: str, ours: Checkout | None) -> Path | None:
    folder = Path(cwd)
    if "\0" in cwd or not folder.is_absolute():
        return None
    if not _is_folder(folder):
        return root if ours and (root := removed_root(folder, ours)) != folder else None
    real = _real(folder)
    if ours and ours.root.is_relative_to(real):
        return folder / ours.root.relative_to(real)
    if (around := Checkout.at(folder)) is None:
        return None
    # The session's paths are spelled as its folder is, which may be through a link.
    return next((top for top in (folder, *folder.parents) if _real(top) == around.root), None)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _is_folder(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112 (Path's may raise)
