"""Patterns for paths, as in `.gitignore`."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from codemem.errors import InvalidInput

_PLAIN = re.compile(r"[\w.*-]+(?:/[\w.*-]+)*")


def is_pattern(path: str) -> bool:
    """Brackets alone are more often part of a name, as in `pages/[id].tsx`."""
    return "*" in path or "?" in path


@lru_cache(maxsize=256)
def matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    from pathspec import GitIgnoreSpec

    try:
        spec = GitIgnoreSpec.from_lines(
            each if is_pattern(each) else each.replace("[", r"\[") for each in patterns
        )
    except (ValueError, re.error) as error:
        raise InvalidInput(f"path: {error}") from None
    return spec.match_file


def bears_on(patterns: Sequence[str], path: str) -> bool:
    """Whether the patterns cover a file or a folder, or lie inside the folder."""
    folder = f"{path.rstrip('/')}/"
    if any(each.lstrip("/").startswith(folder) or each == path for each in patterns):
        return True
    if all(map(_PLAIN.fullmatch, patterns)):
        # Most are settled without pathspec, whose import would delay a hook.
        if any(
            each.endswith("/**") and not is_pattern(each[:-2]) and _is_in(each[:-2], path)
            for each in patterns
        ):
            return True
        if not any(all(part in path for part in re.split("[*/]", each)) for each in patterns):
            return False
    return any(map(matcher(tuple(patterns)), (path, folder)))


def _is_in(folder: str, path: str) -> bool:
    return path.startswith(folder) and path[len(folder) :][:1] not in ("", "/")
