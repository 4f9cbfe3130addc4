import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.agents.hook.cues import failure_in
from codemem.agents.hook.recall import worth_saying
from codemem.agents.hook.sessions import Session
from codemem.agents.hook.telling import Listener
from codemem.local.project import Project
from codemem.model.episodes import Anchor, Failure
from codemem.search.failure_query import condensed, described
from codemem.search.query import read_query
from tests.checkout.repos import Repo
from tests.histories import BUG, PRICING, RIGHT, search, sessions, stock

TEST = "def test_gift_voucher():\n    due = Pricer().total([Line(5)], 0.5)\n    assert due == 3\n"


def log(test="test_gift_voucher", line="assert due == 3", path="tests/test_vouchers.py"):
    return f"""============================= test session starts ==============================
platform linux -- Python 3.12.1, pytest-8.0.0, pluggy-1.4.0
collected 9 items

{path} ........F [100%]

=================================== FAILURES ===================================
______________________________ {test} _______________________________

    def {test}():
>       {line}
E       assert 2 == 3

{path}:3: AssertionError
=========================== short test summary info ============================
FAILED {path}::{test} - assert 2 == 3
========================= 1 failed, 8 passed in 0.03s ==========================
"""


@pytest.fixture
def project(memory, tmp_path):
    repo = Repo.init(tmp_path / "cart")
    repo.commit({"cart/pricing.py": PRICING.replace(BUG, RIGHT), "tests/test_vouchers.py": TEST})
    return Project(stock(memory), "ann", repo.checkout)


def recalled(project, output):
    hits = worth_saying(failure_in("pytest", output), True, project, Listener(Session("now", "", "")))
    return [hit.kept.session_id for hit in hits[:1]]


RAISED = """Traceback (most recent call last):
  File "/srv/tests/test_vouchers.py", line 2, in test_free
    check_out(basket)
  File "/srv/cart/pricing.py", line 5, in total
TypeError: unsupported operand type(s) for *: 'int' and 'NoneType'
"""


@pytest.mark.parametrize(
    "output",
    [
        RAISED,
        log("test_other", "assert Pricer().total([Line(5)], 0.5) == 3"),
        log("test_total_of_nothing", path="tests/test_pricing.py"),
    ],
    ids=["by a frame", "by the assertion", "by the test's name"],
)
def test_a_new_test_that_fails_in_a_mended_function_recalls_that_fix(project, output):
    assert recalled(project, output) == ["pricing"]
    assert sessions(search(project.memory, output, checkout=project.checkout))[0] == "pricing"


def test_the_checkout_tells_what_the_failing_test_calls(project):
    blind, seeing = (
        search(project.memory, log(), min_score=0, checkout=at)[0] for at in (None, project.checkout)
    )
    assert seeing["session_id"] == "pricing" and seeing["confidence"] > 1.5 * blind["confidence"]


def test_a_failure_elsewhere_recalls_nothing(project):
    assert (
        recalled(project, log("test_sitemap_has_blog", "assert len(urls) == 3", "tests/test_sitemap.py"))
        == []
    )


def test_a_library_s_frames_are_left_out_and_the_others_are_read_back():
    frames = Anchor("/srv/cart/tax.py", "rate"), Anchor("/usr/lib/python3.12/unittest/case.py", "fail")
    text = described([Failure("KeyError: 'EU'", "test_rate", frames)], "")
    assert read_query(text).frames == frames[:1]


@pytest.mark.parametrize(
    "shown",
    [
        ">       assert rate(eu) == 2",
        "    > 12 |   assert rate(eu) == 2",
        "     Failure/Error: assert rate(eu) == 2",
        "     12|   assert rate(eu) == 2\n       |   ^",
        '  File "t.py", line 3, in test_rate\n    assert rate(eu) == 2',
    ],
)
def test_the_failing_line_is_kept(shown):
    assert described([Failure("Failed")], f"noise\n{shown}\n") == "Failed\nassert rate(eu) == 2"


def test_a_log_is_cut_down_and_a_report_with_a_log_is_not():
    assert "pluggy" not in condensed(log()) and "test_gift_voucher" in condensed(log()).partition("\n")[0]
    report = (
        f"Vouchers are wrong\nIt is off when the voucher is for half.\nI think it was so before.\n{log()}"
    )
    assert condensed(report) == report


@given(st.lists(st.sampled_from(log().split("\n")) | st.text(max_size=20), max_size=30).map("\n".join))
def test_any_mangled_log_gives_a_query(text):
    assert read_query(f"x\n{text}").text
