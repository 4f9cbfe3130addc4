import pytest

from codemem.distill.distiller import distill
from codemem.model.records import Message

TASK = "Totals are off by one cent for discounted items"
FIX = """Each line is rounded first, so errors add up.
```diff
--- a/cart/pricing.py
+++ b/cart/pricing.py
@@ -4,2 +4,2 @@
 def total(lines):
-    return sum(map(round, lines))
+    return round(sum(lines))
```"""
LOG = "FAILED tests/test_cart.py::test_refund - AssertionError: 5 != 6\n== 1 failed, 3 passed in 0.1s =="
TRACEBACK = (
    'Traceback (most recent call last):\n  File "cart/pricing.py", line 5, in total\nTypeError: no sum'
)


def chat(*texts):
    return distill([Message(("user", "assistant")[n % 2], text) for n, text in enumerate(texts)])


@pytest.mark.parametrize(
    "prompt",
    [
        "yes, go on",
        "Thanks a lot, that fixed it!",
        "that didn't work",
        "Hmm, it's still off by a cent",
        "No, keep the old signature",
        "Try using Decimal instead",
        "Can you add a test for that?",
        "Why did you round there?",
        "Actually, round down",
        "继续",
        "还是不对",
        "Please always provide EXACTLY ONE action in triple backticks.",
        "[Request interrupted by user]",
        LOG,
        f"I get this:\n{TRACEBACK}",
    ],
)
def test_a_reaction_starts_no_episode(prompt):
    assert [episode.task for episode in chat(TASK, FIX, prompt, "Done.")] == [TASK]


@pytest.mark.parametrize(
    "prompt",
    [
        "Try to speed up the CSV export",
        "The logo is blurry, fix it",
        "Make it possible to log in with a passkey",
        "It's not possible to upload large avatars",
        "Can you update the README?",
        "Fix the date format error in invoices",
        "The deploy command always timed out on staging",
        "The signup page still shows last year's banner",
        "Thanks! Now add pagination to the orders list",
        "Actually, let's migrate the mailer to Celery workers",
        "How do I run the linter?",
        "给订单列表加上分页",
        f"Different bug:\n{LOG}",
    ],
)
def test_a_new_request_starts_an_episode(prompt):
    first, second = chat(TASK, FIX, prompt, "Done.")
    assert (first.end, second.start, second.task, second.fix) == (2, 2, prompt, ())


@pytest.mark.parametrize("log", [LOG, TRACEBACK])
def test_a_pasted_log_is_a_run_of_the_edit(log):
    (episode,) = chat(TASK, FIX, log)
    assert episode.verdict.outcome == "failed"


def test_try_is_a_hint_while_the_work_is_stuck():
    assert len(chat(TASK, FIX, LOG, "I am not sure.", "Try banker's rounding from the decimal module")) == 1


def test_plain_advice_is_an_episode():
    episodes = chat(
        "How do I build the stubs?", "Run `make gen`. Anything else?", "Where are logs kept?", "In var."
    )
    assert [episode.answer for episode in episodes] == ["Run `make gen`. Anything else?", "In var."]


def test_an_answer_to_the_agent_s_question_starts_no_episode():
    assert len(chat(TASK, "Which currency do you use?", "Swiss francs, mostly", FIX)) == 1


def test_a_greeting_is_no_task_but_a_terse_request_is():
    assert [episode.task for episode in chat("hi", "Hello!", "Fix the tests", FIX)] == ["Fix the tests"]
