import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.model.episodes import Anchor, Failure
from codemem.parsing.traces import MAX_ERROR, error_signature, final_failure, find_failures

PLAIN = """\
Traceback (most recent call last):
  File "/srv/shop/run.py", line 9, in <module>
    charge(cart)
  File "/srv/shop/cart/pricing.py", line 41, in total
    raise OutOfStock("ValueError: not this one")
    ^^^^^^^^^^^^^^^^
cart.errors.OutOfStock: no more kettles
"""
FRAMES = (Anchor("/srv/shop/run.py"), Anchor("/srv/shop/cart/pricing.py", "total"))


@pytest.mark.parametrize(
    "paste",
    [
        lambda line: line,
        lambda line: f"    {line}",
        lambda line: f"> {line}",
        lambda line: f"\x1b[31m{line}\x1b[0m\r",
    ],
)
def test_a_traceback_is_read_however_it_was_pasted(paste):
    text = "\n".join(map(paste, PLAIN.split("\n")))
    assert find_failures(text) == [Failure("cart.errors.OutOfStock: no more kettles", frames=FRAMES)]


def test_a_traceback_that_lost_its_indentation_is_read():
    text = 'File "C:\\shop\\cart.py", line 3, in add\nTrue\nKeyError: 7'
    assert find_failures(text) == [Failure("KeyError: 7", frames=(Anchor("C:/shop/cart.py", "add"),))]


def test_each_link_of_a_chain_is_a_failure_and_the_last_is_final():
    text = (
        'Traceback (most recent call last):\n  File "stock.py", line 2, in take\nKeyError: 1\n\n'
        f"During handling of the above exception, another exception occurred:\n\n{PLAIN}"
    )
    assert [len(failure.frames) for failure in find_failures(text)] == [1, 2]
    assert final_failure(text + "RuntimeError: only logged").frames == FRAMES


def test_pytest_names_the_last_frame_below_the_error():
    text = (
        "    def test_total():\n>       total([])\n\ntests/test_cart.py:5: \n_ _ _ _\n"
        "    def total(lines):\n>       return lines[0]\nE       IndexError: empty\nE       Note: x\n\n"
        "cart.py:2: IndexError\n"
    )
    frames = (Anchor("tests/test_cart.py", "test_total"), Anchor("cart.py", "total"))
    assert find_failures(text) == [Failure("IndexError: empty", frames=frames)]


def test_ipython_frames_old_and_new_are_read():
    text = (
        "TypeError        Traceback (most recent call last)\n~/shop/cart.py in add(self, item)\n"
        "----> 3     self.total()\n\nFile ~/shop/pricing.py:41, in Pricer.total(self)\n"
        "---> 41     return a + b\n\nTypeError: cannot add a kettle\n"
    )
    frames = (Anchor("~/shop/cart.py", "add"), Anchor("~/shop/pricing.py", "Pricer.total"))
    assert find_failures(text) == [Failure("TypeError: cannot add a kettle", frames=frames)]


@pytest.mark.parametrize(
    ("text", "errors"),
    [
        ("It dies with `ValueError: bad rate` at once", ["ValueError: bad rate"]),
        ("AssertionError: \nTotals differ", ["AssertionError: Totals differ"]),
        ("E   assert 1 == 2", ["AssertionError: assert 1 == 2"]),
        ("except ValueError: pass\nNote: a KeyError is fine\nclass RateError:", []),
    ],
)
def test_bare_errors_are_found_but_code_about_errors_is_not(text, errors):
    assert [failure.error for failure in find_failures(text)] == errors


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("TypeError: <Cart at 0x7f3a10> has 3 lines", "TypeError: <Cart at 0x55e0ff> has 12 lines", True),
        ("OSError: '/tmp/a1b/x.db' is locked", "OSError: '/tmp/zz/y.db' is locked", True),
        ("cart.errors.RateError: in /home/a/shop/x.py", "RateError: in /srv/shop/x.py", True),
        ("KeyError: 'utf8'", "KeyError: 'utf16'", False),
        ("KeyError: 'rate'", "ValueError: 'rate'", False),
    ],
)
def test_signatures_ignore_only_what_varies_between_runs(one, other, same):
    assert (error_signature(one) == error_signature(other)) is same


@given(st.lists(st.sampled_from([*PLAIN.split("\n"), "E   KeyError:", "E", "a.py:1: X", ">"]) | st.text()))
def test_any_text_gives_bounded_one_line_errors(lines):
    for failure in find_failures("\n".join(lines)):
        assert 0 < len(failure.error) <= MAX_ERROR
        assert "\n" not in failure.error + error_signature(failure.error)


@pytest.mark.parametrize("start", ["Error processing line 1 of hook.pth:\n\n", ""])
def test_a_start_up_traceback_does_not_end_a_program(start):
    noise = f'{start}    File "site.py", line 1, in add\n  KeyError: 1\n\nRemainder of file ignored\n'
    assert final_failure(noise + "42") == Failure()
    assert final_failure(noise + PLAIN).frames == FRAMES
