import pytest

from tests.histories import add, assistant, edit, search, sessions, user

QUERY = "How many attempts should retry_upload make?"
FIRST = [
    user("Uploads fail for good after one timeout in retry_upload"),
    assistant("I'll make retry_upload retry forever, with a backoff between attempts."),
    user("No, never retry forever. retry_upload makes at most five attempts, because the gateway bans more."),
    assistant("Understood: retry_upload makes at most five attempts."),
]
AMENDING = {
    "in its request": [
        user(
            "Change of plan: the gateway now allows more, so from now on retry_upload makes eight attempts."
        ),
        assistant("Understood: retry_upload makes at most eight attempts."),
    ],
    "in a correction": [
        user("Large videos still get lost in retry_upload"),
        assistant("I'll keep the five attempts of retry_upload and wait longer between them."),
        user("No, don't wait longer. The gateway lifted its ban, so retry_upload makes eight attempts now."),
        assistant("Understood: retry_upload makes at most eight attempts."),
    ],
}
OTHER_POINT = [
    user("Failures in retry_upload leave no trace"),
    assistant("I'll log the whole request body for each failure."),
    user("No, never log the body, it holds customers' documents. Log only the status code."),
    assistant("Understood: only the status code is logged."),
]


@pytest.mark.parametrize("later", AMENDING)
def test_a_later_decision_on_the_same_point_comes_first_and_says_so(memory, later):
    add(memory, "first", FIRST)
    add(memory, "later", AMENDING[later])
    new, old = search(memory, QUERY)
    assert sessions([new, old]) == ["later", "first"]
    assert f"Amends: {old['id']}" in new["content"] and f"Amended by: {new['id']}" in old["content"]
    assert "eight attempts" in old["content"]
    memory.forget(user_id="ann", id=new["id"])
    assert "eight" not in search(memory, QUERY)[0]["content"]


@pytest.mark.parametrize("later", [OTHER_POINT, [user("Uploads give up too early"), *FIRST[1:]]])
def test_another_point_or_the_same_rule_again_amends_nothing(memory, later):
    add(memory, "first", FIRST)
    add(memory, "later", later)
    items = search(memory, QUERY, min_score=0)
    assert len(items) == 2 and not any("Amend" in item["content"] for item in items)


@pytest.mark.parametrize(("rewritten", "amends"), [("ATTEMPTS = 5", True), ("PAUSE = 1", False)])
def test_work_with_a_diff_amends_only_work_whose_lines_it_rewrote(memory, rewritten, amends):
    later = AMENDING["in a correction"]
    add(memory, "first", [*FIRST[:-1], *edit("upload.py", "ATTEMPTS = 1", "ATTEMPTS = 5"), FIRST[-1]])
    add(memory, "later", [*later[:-1], *edit("upload.py", rewritten, "ATTEMPTS = 8"), later[-1]])
    assert ("Amends: " in search(memory, QUERY)[0]["content"]) == amends
