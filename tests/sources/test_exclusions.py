import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.distill.distiller import distill
from codemem.errors import InvalidInput
from codemem.model.records import Message, Prompt, ToolCall, ToolResult, text_of
from codemem.sources.exclusions import Exclusions
from tests.histories import TASK, patch, pricing_session, read

RULES = Exclusions(["vault/", "*.pem", "/deploy/prod.yml"])
HIDDEN = "margin_is_41"
TRACE = (
    f'Traceback (most recent call last):\n  File "/srv/vault/r.py", line 2, in f\n    {HIDDEN}()\nKeyError: 3'
)


def kept_text(records):
    return "\n".join(map(text_of, RULES.applied(records)))


@pytest.mark.parametrize("call_id", ["", "c1"])
@pytest.mark.parametrize(
    ("tool", "arguments", "output"),
    [
        ("Read", {"file_path": "/srv/shop/vault/rates.py"}, HIDDEN),
        ("Read", {"file_path": "C:\\shop\\deploy\\prod.yml"}, HIDDEN),
        ("Edit", {"file_path": "vault/rates.py", "old_string": "a", "new_string": HIDDEN}, "Done"),
        ("Bash", {"command": "cd vault && cat rates.py"}, HIDDEN),
        ("Bash", {"command": "head -3 'certs/site.pem'"}, HIDDEN),
        ("apply_patch", {"input": f"*** Begin Patch\n*** Add File: vault/x.py\n+{HIDDEN}\n"}, "Done"),
        ("Bash", {"command": "grep -rn margin ."}, f"./vault/rates.py:3:{HIDDEN}\n./cart.py:1:margin"),
        ("Bash", {"command": "git diff"}, patch("vault/rates.py", "a", HIDDEN) + patch("cart.py", "a", "b")),
        ("Bash", {"command": "pytest"}, TRACE),
    ],
)
def test_nothing_of_an_excluded_file_is_kept(tool, arguments, output, call_id):
    other = [
        ToolCall("Read", {"file_path": "cart.py"}, call_id and "c2"),
        ToolResult("seen", call_id and "c2"),
    ]
    text = kept_text([ToolCall(tool, arguments, call_id), ToolResult(output, call_id, original=None), *other])
    assert HIDDEN not in text and "rates.py" not in text
    assert text.endswith("cart.py\nseen")


def test_the_rest_of_an_output_stays():
    assert RULES.filtered(TRACE).endswith("KeyError: 3")
    assert RULES.filtered(patch("a.pem", "a", "b") + patch("cart.py", "a", "b")) == patch("cart.py", "a", "b")
    assert kept_text([Prompt("Open the vault.")]) == "Open the vault."


def test_a_chat_session_keeps_its_fix_and_loses_the_excluded_file():
    session = pricing_session()
    messages = [
        Message(m["role"], m["content"]) for m in [*session[:3], *read("vault/a.py", HIDDEN), *session[3:]]
    ]
    assert HIDDEN not in kept_text(messages)
    [episode] = distill(RULES.applied(messages))
    assert (episode.task, episode.verdict.outcome) == (TASK, "passed")


@given(
    st.lists(st.sampled_from(["vault/a", "cart.py", " ", "\n", "  ", "--- a/", "+++ b/", "@@", ":", "x.pem"]))
)
def test_filtering_twice_changes_nothing_more(pieces):
    once = RULES.filtered("".join(pieces))
    assert RULES.filtered(once) == once


def test_a_pattern_with_a_backward_range_is_refused_by_the_setting_s_name():
    with pytest.raises(InvalidInput, match=r"codemem\.exclude"):
        Exclusions(["keys/[z-a]"])
