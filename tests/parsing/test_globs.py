from hypothesis import given, settings
from hypothesis import strategies as st

from codemem.parsing.globs import bears_on, matcher

NAMES = ["a", "b", "ab", "a.py", ".", "é"]
PATHS = st.lists(st.sampled_from(NAMES), min_size=1, max_size=3).map("/".join)
PARTS = st.sampled_from([*NAMES, "*", "**", "*.py", "a*", "?", "!a"])
PATTERNS = st.lists(st.lists(PARTS, min_size=1, max_size=3).map("/".join), max_size=2)


@settings(max_examples=1_000)
@given(PATTERNS, PATHS)
def test_the_shortcuts_for_plain_patterns_agree_with_the_library(patterns, path):
    is_inside = any(each == path or each.startswith(f"{path}/") for each in patterns)
    is_covered = any(map(matcher(tuple(patterns)), (path, f"{path}/")))
    assert bears_on(patterns, path) == (is_inside or is_covered)
