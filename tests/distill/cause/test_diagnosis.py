import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.distill.cause.diagnosis import MAX_KEPT, with_diagnoses
from codemem.distill.cause.passages import MAX_QUOTE_CHARS
from codemem.distill.distiller import distill
from codemem.model.records import Message

DIFF = """```diff
--- a/cart/pricing.py
+++ b/cart/pricing.py
@@ -4,2 +4,2 @@
 def line_total(items):
-    for index in range(1, len(items)):
+    for index in range(len(items)):
```"""
PLAIN = "The loop starts at 1, so the first item is skipped."


def cause(*said):
    *earlier, last = said
    replies = [Message("assistant", text) for text in [*earlier, f"{last}\n\n{DIFF}"]]
    (episode,) = distill([Message("user", "The total is too low"), *replies])
    return episode.cause


@pytest.mark.parametrize(
    ("said", "quote"),
    [
        (PLAIN, PLAIN),
        (f"I found the bug! {PLAIN} Let me fix it.", PLAIN),
        (f"## Root cause\n\n{PLAIN}\n\n## Fix\n\nStart at zero.", PLAIN),
        (f"**Root cause:** {PLAIN} Wait, is that all?", PLAIN),
        ("Count every item\n\nThe loop starts at 1, so the first\nitem is skipped.\n\nFixes #4", PLAIN),
        ("The range opens at 1. This causes a low total.", "The range opens at 1. This causes a low total."),
        (
            "The bug is twofold:\n1. `line_total` skips an item\n2. Nothing tests it",
            "The bug is twofold: 1. `line_total` skips an item 2. Nothing tests it",
        ),
        ("问题在于循环从第二项开始。我来修改。", "问题在于循环从第二项开始。"),
    ],
)
def test_the_diagnosis_is_quoted_without_what_surrounds_it(said, quote):
    assert cause(said) == quote


@pytest.mark.parametrize(
    "said",
    [
        "Here is the patch.",
        "Let me find the root cause of this in the pricing code.",
        "The issue is asking for a total that counts every item.",
        "The problem is that my test script imports the wrong module.",
        "The error is caused by pytest, which is not installed here.",
        "Is the problem that the loop starts too late?",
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


@given(
    st.lists(st.sampled_from(["Root cause:", PLAIN, "\n", "```", "- ", "# ", "This ", "因为", "。", "So, "]))
)
def test_any_prose_gives_a_few_short_quotes(pieces):
    kept = ()
    for at in range(12):
        kept = with_diagnoses(kept, "".join(pieces), at)
    assert len(kept) <= MAX_KEPT
    assert all(0 < len(each.quote) <= MAX_QUOTE_CHARS + 2 for each in kept)
