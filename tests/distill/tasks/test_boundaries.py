import pytest

from codemem.distill.distiller import Distiller, distill
from codemem.distill.tasks import boundaries
from codemem.model.records import Message
from tests.histories import PASSED, assistant, edit, patch, read, run, user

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
ELSEWHERE = "Done.\n" + patch("web/site.py", "x = 1", "x = 2")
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
    assert [episode.task for episode in chat(TASK, FIX, prompt, FIX)] == [TASK]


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
    first, second = chat(TASK, FIX, prompt, ELSEWHERE)
    assert (first.end, second.start, second.task) == (2, 2, prompt)
    assert [change.path for each in (first, second) for change in each.fix] == [
        "cart/pricing.py",
        "web/site.py",
    ]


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


def session(*messages):
    return [Message(each["role"], each["content"]) for each in messages]


DIAGNOSED = [
    user(TASK),
    *read("cart/pricing.py", "x = 1"),
    assistant("`total` rounds each line before summing."),
]
MENDED = [*edit("cart/pricing.py", "x = 1", "x = 2"), *run(PASSED), assistant("Totals are rounded once now.")]
FOOTER = [
    user("The footer shows the wrong year"),
    *read("web/footer.py", "YEAR = 2020"),
    assistant("The footer has its year written in."),
    *edit("web/footer.py", "YEAR = 2020", "YEAR = today().year"),
]
LONG_WORK = [
    *DIAGNOSED,
    user("Is Decimal slower?"),
    assistant("A little, but not so that you would notice."),
    user("ok fix it"),
    *MENDED,
    user("add a test"),
    *edit("tests/test_pricing.py", "pass", "assert total([]) == 0"),
    *run(PASSED),
    user("fix the lint errors and commit"),
    *edit("cart/pricing.py", "x = 2", "x = 3"),
    *run(PASSED),
    *run("[main 0a1b2c3] Round totals once", "git commit -am 'Round totals once'"),
]


def test_one_episode_runs_from_the_report_to_the_commit():
    (episode,) = distill(session(*LONG_WORK))
    assert (episode.task, episode.commits, episode.verdict.outcome) == (TASK, ("0a1b2c3",), "passed")
    assert (episode.fix[0].hunks[0].removed, episode.fix[0].hunks[0].added) == (["x = 1"], ["x = 3"])


@pytest.mark.parametrize(
    "nudge", ["ja, mach weiter", "да, давай", "はい、お願いします", "sí, adelante", "vas-y"]
)
def test_a_nudge_in_another_language_is_neither_work_nor_a_decision(nudge):
    (episode,) = distill(session(*DIAGNOSED, user(nudge), *MENDED))
    assert (episode.task, len(episode.fix), episode.decisions) == (TASK, 1, ())


def test_a_label_always_starts_new_work():
    assert len(distill(session(*DIAGNOSED, *MENDED, user("New task: round totals up"), *MENDED))) == 2


def test_a_late_cut_gives_the_same_episodes_however_the_session_comes(monkeypatch):
    monkeypatch.setattr(boundaries, "AT_ONCE", 1.0)
    records, distiller, episodes, counts = session(*LONG_WORK, *FOOTER), Distiller(), {}, []
    for record in records:
        episodes |= {episode.start: episode for episode in distiller.extend([record])}
        counts.append(len(episodes))
    assert list(episodes.values()) == distill(records) and list(episodes) == [0, len(LONG_WORK)]
    assert counts[len(LONG_WORK)] == 1  # The message alone was not enough.


def test_an_aside_does_not_replace_the_answer():
    advice = "Run `make gen`, which builds the stubs from the schema."
    for aside in (
        ["Does that build the stubs for Go too?", "Yes, it builds all stubs."],
        ["thanks", "Any time!"],
    ):
        assert [each.answer for each in chat("How do I build the stubs?", advice, *aside)] == [advice]


@pytest.mark.parametrize("aside", ["btw which python version are we on?", "Unrelated: what branch am I on?"])
@pytest.mark.parametrize("so_far", [[], [*edit("cart/pricing.py", "x = 1", "x = 1.0"), *run(LOG)]])
def test_a_side_question_does_not_take_the_fix_that_follows_it(aside, so_far):
    answered = [user(aside), *run("3.12.1 main", "python -V; git branch"), assistant("Python 3.12, on main.")]
    (episode,) = distill(session(*DIAGNOSED, *so_far, *answered, user("ok go on"), *MENDED))
    assert (episode.task, episode.verdict.outcome) == (TASK, "passed")


def test_a_question_that_leads_to_edits_elsewhere_is_new_work_even_after_a_failure():
    stuck = [*DIAGNOSED, *edit("cart/pricing.py", "x = 1", "x = 2"), *run(LOG), assistant("It still fails.")]
    asked = user("Different bug: why does the footer show the wrong year?")
    assert [each.verdict.outcome for each in distill(session(*stuck, asked, *FOOTER[1:]))] == [
        "failed",
        "unverified",
    ]
