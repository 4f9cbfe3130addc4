"""What a writer hands to the journal."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from codemem.index.catalog import Source
from codemem.model.entries import Derived, Primary

if TYPE_CHECKING:
    from codemem.index.fields import Terms


@dataclass(frozen=True, slots=True)
class Change:
    """An entry to be, and what it was worked out from: it is not committed if any of that has changed."""

    primary: Primary = field(default_factory=Primary)
    derived: tuple[Derived, ...] = ()
    read: Sequence[Source] = ()
    erased: int | None = None
    """The last entry that had erased something."""
    terms: Mapping[str, "Terms"] = field(default_factory=dict)
    """Of some of its episodes, by id, so that the lock is not held while they are made."""
