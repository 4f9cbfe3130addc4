import pytest

from codemem.model.episodes import FileChange, Hunk
from codemem.model.events import Diffed, Viewed
from codemem.model.records import Prose
from tests.distill.edits.test_workspace import EDIT, LINES, PATH, VIEW, replayed

BODY = ("        lines = list(lines)", "        lines.sort(key=price_of)", "        check_all(lines)")
TEXT = (*LINES[:3], *BODY, *LINES[3:])
HUNK = Hunk(
    5, 5, (*(f" {line}" for line in BODY[1:]), "-" + LINES[3], "+        amount = 0"), "class Pricer:"
)
DIFF = Diffed((FileChange(PATH, (HUNK,)),))


def symbols(workspace):
    return [anchor.symbol for anchor in workspace.fix()[0].anchors]


def test_an_unnumbered_view_names_the_method_under_a_diffs_class():
    assert symbols(replayed(DIFF)) == ["Pricer"]
    assert symbols(replayed(Viewed(PATH, TEXT[2:], None), DIFF)) == ["Pricer.total"]


def test_views_that_disagree_add_nothing():
    twin = Viewed(PATH, ("    def subtotal(self, lines):", *TEXT[3:]), None)
    assert symbols(replayed(Viewed(PATH, TEXT[2:], None), twin, DIFF)) == ["Pricer"]


def test_an_excerpt_that_is_numbered_one_too_high_keeps_the_class():
    assert symbols(replayed(VIEW, Viewed(PATH, LINES[2:6], 4), EDIT)) == ["Pricer.total"]


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("`Pricer.total` rounds early.", "Pricer.total"),
        ("Basket.total rounds early.", "total"),
        ("", "total"),
    ],
)
def test_a_class_beyond_unseen_lines_counts_only_if_it_is_spoken_of_with_the_method(said, expected):
    workspace = replayed(Viewed(PATH, LINES[:2], 1), Viewed(PATH, LINES[2:], 200), EDIT)
    workspace.hear(Prose(said))
    assert symbols(workspace) == [expected]
