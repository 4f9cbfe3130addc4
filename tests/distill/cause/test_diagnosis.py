import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.distill.cause.diagnosis import MAX_KEPT, Diagnoses
from codemem.distill.cause.passages import MAX_QUOTE_CHARS
from codemem.distill.distiller import distill
from codemem.model.records import Message, Prose, ToolCall, ToolResult

DIFF = """```diff
--- a/cart/pricing.py
+++ b/cart/pricing.py
@@ -4,2 +4,2 @@
 def line_total(items):
-    for index in range(1, len(items)):
+    for index in range(len(items)):
```"""
REPORT = "The total is too low"
PLAIN = "The loop starts at 1, so the first item is skipped."


def say(text):
    return Message("assistant", text)


def call(tool, output, **arguments):
    return [ToolCall(tool, arguments), ToolResult(output)]


def edit(old, new, path="/srv/shop/cart/pricing.py"):
    return call("Edit", f"The file {path} has been updated.", file_path=path, old_string=old, new_string=new)


def work(request, *records):
    (episode,) = distill([Message("user", request), *records])
    return episode


def cause(*said):
    *earlier, last = said
    return work(REPORT, *map(say, [*earlier, f"{last}\n\n{DIFF}"])).cause


@pytest.mark.parametrize(
    ("said", "quote"),
    [
        (PLAIN, PLAIN),
        (f"I found the bug! {PLAIN} Let me fix it.", PLAIN),
        (f"## Root cause\n\n{PLAIN}\n\n## Fix\n\nStart at zero.", PLAIN),
        (f"**Root cause:** {PLAIN} Wait, is that all?", PLAIN),
        (f"The root cause is:\n{PLAIN}", PLAIN),
        ("The loop starts at 1, so the first\nitem is skipped.\n\nFixes #4", PLAIN),
        (
            "The range opens at 1. This causes the first item to be skipped.",
            "The range opens at 1. This causes the first item to be skipped.",
        ),
        (
            "The problem is that:\n1. `line_total` starts at the second item\n2. The first is never added",
            "1. `line_total` starts at the second item 2. The first is never added",
        ),
    ],
)
def test_the_diagnosis_is_quoted_without_what_surrounds_it(said, quote):
    assert cause(said) == quote


@pytest.mark.parametrize(
    ("report", "quote", "plan"),
    [
        ("总价算错了", "问题在于循环从第二项开始。", "我来修改。"),
        ("总价太低", "根本原因是循环漏掉了第一项，导致总价偏低。", "现在修改代码。"),
        ("Fehler in der Summe", "Die Ursache ist, dass die Schleife bei 1 beginnt.", " Ich ändere das."),
        ("Error en el total", "El problema es que el bucle empieza en 1.", " Voy a cambiarlo."),
    ],
)
def test_a_cause_is_found_in_other_languages(report, quote, plan):
    assert work(report, say(f"{quote}{plan}\n\n{DIFF}")).cause == quote


@pytest.mark.parametrize(
    "said",
    [
        "Here is the patch.",
        "Let me find the root cause of this in the pricing code.",
        "The issue is asking for a total that counts every item.",
        "The problem is that my test script imports the wrong module.",
        "The error is caused by pytest, which is not installed here.",
        "Is the problem that the loop starts too late?",
        "The issue is still occurring after my change.",
        "I changed `line_total` so that it now counts every item.",
        "I see the problem:\n```python\nrange(1, len(items))\n```",
    ],
)
def test_there_is_no_cause_when_none_was_given(said):
    assert cause(said) == ""


@pytest.mark.parametrize(
    "guess", ["The problem is probably a stale price cache.", "The problem is a stale price cache."]
)
def test_the_last_diagnosis_beats_an_early_guess(guess):
    found = "The problem is that `line_total` skips the first item."
    assert cause(guess, "Let me look.", "The cache is empty.", found) == found


def test_a_cause_that_is_found_between_a_failed_edit_and_the_right_one_is_kept():
    found = "The root cause is that `now` is naive local time."
    episode = work(
        "Coupons expire at the wrong hour",
        *edit("left > 0", "left >= 0"),
        *call("Bash", "FAILED tests/test_coupon.py::test_expiry\n1 failed in 0.1s", command="pytest"),
        say(found),
        *edit("datetime.now()", "datetime.now(UTC)"),
        *call("Bash", "4 passed in 0.1s", command="pytest -q"),
        say("All tests pass."),
    )
    assert (episode.kind, episode.cause) == ("fix", found)


@pytest.mark.parametrize(
    ("task", "remark"),
    [
        (
            "Rename the Checkout button to Pay now",
            "The issue is the tab characters. The Read tool is converting them to spaces.",
        ),
        (
            "Add a gift note field to the cart form",
            "The commit succeeded — `git` falsely reported failure because a post-hook returned a non-zero "
            "exit code.",
        ),
        ("Refactor the cart into two modules", "The problem is that `Cart` imports `Item` in a circle."),
    ],
)
def test_a_change_has_no_cause_whatever_trouble_it_met(task, remark):
    episode = work(task, say(remark), *edit("Checkout", "Pay now"), say("Done."))
    assert (episode.kind, episode.cause) == ("change", "")


def test_a_side_question_does_not_part_a_fix_from_its_cause():
    found = "The root cause is that `total` rounds each line before summing."
    episode = work(
        "Cart totals are one cent too low when a discount applies",
        say(f"{found}\n\n1. Round once at the end.\n2. Switch to Decimal."),
        Message("user", "Is Decimal slower?"),
        say("Slightly, but not noticeably here."),
        Message("user", "ok let's go with option 1"),
        *edit("sum(round(x) for x in lines)", "round(sum(lines))"),
        say("Done."),
    )
    assert (episode.kind, episode.cause, episode.cause_at) == ("fix", found, 1)


def test_an_explanation_without_a_diff_has_a_cause_but_no_kind():
    found = "The error occurs because `line_total` reads `items[0]` without checking that the list has any."
    episode = work("Why does an empty cart crash with an IndexError?", say(found))
    assert (episode.kind, episode.cause) == ("", found)


PLAN = f"# Fix the low total\n\n## Context\n\n{PLAIN}\n\n## Changes\n\nStart the loop at zero."
MESSAGE = f"Fix the low total\n\n{PLAIN}\n\nCo-Authored-By: A <a@example.com>"
FIX = edit("range(1, n)", "range(n)")


@pytest.mark.parametrize(
    ("task", "records"),
    [
        (f"Implement the following plan:\n\n{PLAN}", FIX),
        (REPORT, [*call("ExitPlanMode", "User has approved your plan.", plan=PLAN), *FIX]),
        (
            REPORT,
            [*FIX, *call("Bash", "[main 1a2b3c4] Fix the low total", command=f'git commit -am "{MESSAGE}"')],
        ),
    ],
    ids=["opening plan", "approved plan", "commit"],
)
def test_the_cause_may_stand_in_a_plan_or_a_commit_message(task, records):
    assert work(task, *records, say("Done.")).cause == PLAIN


PIECES = ["Root cause:", PLAIN, "\n", "```", "- ", "# ", "**", "This ", "因为", "。", "So, ", ":", "1. ", " "]


@given(st.lists(st.sampled_from(PIECES), max_size=60))
def test_any_prose_gives_a_few_short_quotes_on_one_line(pieces):
    found = Diagnoses()
    for at in range(6):
        found = found.after(Prose("".join(pieces)), at)
    found = found.scored()
    assert len(found.kept) <= MAX_KEPT
    assert all(0 < len(each.quote) <= MAX_QUOTE_CHARS + 2 and "\n" not in each.quote for each in found.kept)


RED = call(
    "Bash", "FAILED tests/test_cart.py::test_total - assert 5 == 6\n1 failed in 0.1s", command="pytest"
)
GREEN = call("Bash", "4 passed in 0.1s", command="pytest")
ROUNDING = "The root cause is that `line_total` rounds each price down, so a cent is lost on every line."
TRIED = edit("floor(price)", "ceil(price)")
MENDED = [*edit("ceil(price)", "floor(price)"), *edit("range(1, n)", "range(n)"), *GREEN]


@pytest.mark.parametrize(
    "setback", [RED, [Message("user", "No, that's wrong. Don't touch the rounding, it must stay as it is.")]]
)
def test_an_explanation_that_gave_way_is_not_quoted(setback):
    found = say(f"I found the bug! {PLAIN}")
    episode = work(REPORT, say(ROUNDING), *TRIED, *setback, found, *MENDED)
    assert PLAIN in episode.cause and "rounds" not in episode.cause


def test_a_failed_attempt_refutes_a_guess_but_not_a_finding():
    guess = ROUNDING.replace("is that", "is probably that")
    mended = [*edit("ceil(price)", "round(price)"), *GREEN]
    assert work(REPORT, say(guess), *TRIED, *RED, *mended).cause == ""
    assert work(REPORT, say(ROUNDING), *TRIED, *RED, *mended).cause == ROUNDING


def test_a_long_talk_keeps_the_same_explanations_however_it_is_batched():
    batched = singly = Diagnoses()
    for at in range(150):
        said = Prose(f"I read part {at}. {PLAIN if at % 7 else 'Let me go on.'} {'It is wrong. ' * (at % 3)}")
        batched, singly = batched.after(said, at), singly.after(said, at).scored()
    assert 0 < len(batched.unscored) < 100
    assert batched.scored() == singly and len(singly.kept) == MAX_KEPT
