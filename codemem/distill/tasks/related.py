"""Where a fix is, and what else in the code it is tied to."""

from collections.abc import Iterator, Sequence

from codemem.model.episodes import Anchor, Failure, FileChange, Link
from codemem.parsing.paths import role

_MAX_LOCATIONS = 40
_MAX_FILES = 100
_MAX_FRAMES = 4
_MAX_TESTS = 4


def locations_of(fix: Sequence[FileChange]) -> tuple[Anchor, ...]:
    """The changed source; failing that, whatever else was changed by hand."""
    source = [change for change in fix if role(change.path) == "source"]
    changes = source or [change for change in fix if role(change.path) != "generated"]
    anchors = [change.anchors for change in changes[:_MAX_FILES]]
    # Every file has its first symbol before any has a second.
    turns = sorted((turn, at) for at, own in enumerate(anchors) for turn in range(len(own)))
    taken = sorted((at, turn) for turn, at in turns[: max(_MAX_LOCATIONS, len(anchors))])
    return tuple(anchors[at][turn] for at, turn in taken)


def related_to(
    locations: Sequence[Anchor],
    symptom: Failure | None,
    tests_run: Sequence[Anchor],
    read: Sequence[Link],
    fix: Sequence[FileChange],
) -> tuple[Link, ...]:
    """Each anchor once, under the strongest tie that is known."""
    changed = (anchor for change in fix if role(change.path) == "test" for anchor in change.anchors)
    tests_changed = [anchor for anchor in changed if not _is_fixture(anchor)]
    links = [
        *_frame_links(symptom.frames if symptom else (), locations),
        *read,
        *(Link("test", anchor) for anchor in [*tests_changed, *tests_run][:_MAX_TESTS]),
    ]
    unique: dict[Anchor, Link] = {}
    for link in links:
        if not _is_among(link.anchor, locations):
            unique.setdefault(link.anchor, link)
    return tuple(unique.values())


def _is_fixture(anchor: Anchor) -> bool:
    """Test folders also hold models, settings and data, which test nothing."""
    name = f"{anchor.path.rpartition('/')[2]} {anchor.symbol}".lower()
    return "test" not in name and "spec" not in name


def _frame_links(frames: Sequence[Anchor], locations: Sequence[Anchor]) -> Iterator[Link]:
    frames = [frame for frame in frames if role(frame.path) == "source"]
    fixed = [index for index, frame in enumerate(frames) if _is_among(frame, locations)]
    if fixed and fixed[0] > 0:
        yield Link("caller", frames[fixed[0] - 1])
    if fixed and fixed[-1] + 1 < len(frames):
        yield Link("callee", frames[fixed[-1] + 1])
    yield from (Link("frame", frame) for frame in reversed(frames[-_MAX_FRAMES:]))


def _is_among(anchor: Anchor, locations: Sequence[Anchor]) -> bool:
    """A frame names a method without its class."""
    return any(
        anchor.path == at.path and (not anchor.symbol or f".{at.symbol}".endswith(f".{anchor.symbol}"))
        for at in locations
    )
