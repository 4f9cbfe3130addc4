from hypothesis import given
from hypothesis import strategies as st

from codemem.model.events import Viewed
from codemem.parsing.listings import numbered_views, plain_views, search_views

lines = st.lists(st.text(st.characters(exclude_characters="\n")), min_size=1, max_size=6).map(tuple)


@given(lines, st.integers(1, 99_999), st.sampled_from("→\t"))
def test_numbered_lines_come_back_unchanged(shown, start, mark):
    text = "".join(f"{number:6}{mark}{line}\n" for number, line in enumerate(shown, start))
    assert numbered_views("a.py", text) == [Viewed("a.py", shown, start)]


def test_a_cut_drops_the_broken_lines_and_the_tails_position():
    views = plain_views("a.py", "a\nb\n... [90 characters truncated] ...\ny\nz\n", 1, whole=True)
    assert views == [Viewed("a.py", ("a",), 1), Viewed("a.py", ("z",), None)]


def test_context_lines_find_their_file_even_with_dashes_in_its_name():
    views = search_views("v-1-a.py-3-x\nv-1-a.py:4:y\n--\nb.py:9:z\n")
    assert [(v.path, v.start, v.lines) for v in views] == [("v-1-a.py", 3, ("x", "y")), ("b.py", 9, ("z",))]


def test_the_empty_row_that_ends_an_editors_excerpt_is_no_line():
    text = "Here's the result of running `cat -n` on a.py:\n     7\tx = 1\n     8\t\n     9\t\n"
    assert [view.lines for view in numbered_views("a.py", text)] == [("x = 1", "")]
