"""The release that a tag names, if it names one."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

from codemem.parsing.versions import release_number

_TAG = re.compile(
    r"(?P<prefix>.{0,80}?)[-_/@]?(?P<number>v?\d{1,9}(?:[._]\d{1,9}){1,3}|(?<![a-z])v\d{1,9})"
    r"(?P<suffix>[-+._]?[a-z][\w.+-]{0,40}|[-+]\d[\w.]{0,40})?",
    re.IGNORECASE,
)
_AFTER_A_RELEASE = re.compile(r"\+.*|-\d+|[-._]?(?:post|p|patch|sp|final|release|ga|stable|lts)[-._]?\d*|")
_STAGE = re.compile(
    r"(?<![a-z])(?:a|b|c|m|rc|cr|alpha|beta|dev|pre|preview|next|canary|snapshot|nightly)(?![a-z])"
)
_STAGE_ORDER = ("a", "alpha", "b", "beta", "m", "pre", "preview", "c", "cr", "rc")
_OWN_PREFIXES = ("", "r", "rel", "release", "releases", "ver", "version")
_FIRST_YEAR = 1990


@dataclass(frozen=True, slots=True, order=True)
class Release:
    """They sort from the earliest to the latest."""

    number: tuple[int, ...] = ()
    is_final: bool = False
    stage: tuple[int, ...] = ()
    tag: str = ""
    package: str = field(default="", compare=False)
    """Empty for the project's own; `parser` for `parser-2.1.0` and `@acme/parser@2.1.0`."""

    @property
    def is_dated(self) -> bool:
        return self.number >= (_FIRST_YEAR,)


def release_in(tag: str, own_names: Collection[str] = ()) -> Release | None:
    """None for a tag such as `deployed`, `2.1.x` or `v2.1-before-rewrite`."""
    if not (found := _TAG.fullmatch(tag)):
        return None
    suffix = (found["suffix"] or "").lower()
    is_final, stage = bool(_AFTER_A_RELEASE.fullmatch(suffix)), _STAGE.search(suffix)
    if not (is_final or stage):
        return None
    name = found["prefix"].lower().rpartition("/")[2]
    package = "" if name in (*_OWN_PREFIXES, *map(str.lower, own_names)) else name
    rank = _STAGE_ORDER.index(stage[0]) if stage and stage[0] in _STAGE_ORDER else -1
    return Release(release_number(found["number"]), is_final, (rank, *release_number(suffix)), tag, package)


def comparable_numbers(one: str, other: str) -> list[tuple[int, int]]:
    """The major, minor and patch numbers of two releases in pairs; none if they are of two packages."""
    if not (one and other):
        return []
    ours, theirs = (release_in(text) or Release(release_number(text)) for text in (one, other))
    if ours.package and theirs.package and ours.package != theirs.package:
        return []
    return list(zip(ours.number, theirs.number, strict=False))
