"""What a catalog remembers between searches must follow each change of the store."""

from tests.histories import BUG, PASSED, RIGHT, TASK, add, edit, run, search, sessions, user

FIX = [user(TASK), *edit("cart/pricing.py", BUG, RIGHT), *run(PASSED)]


def test_a_repeated_filter_follows_what_is_added_and_forgotten(memory):
    add(memory, "other", [user("Log with structlog.")])
    assert sessions(search(memory, TASK, outcome="passed")) == []
    add(memory, "fix", FIX)
    assert sessions(search(memory, TASK, outcome="passed")) == ["fix"]
    assert sessions(search(memory, TASK, outcome="failed")) == []
    memory.forget(user_id="ann", session_id="fix")
    assert sessions(search(memory, TASK, outcome="passed")) == []


def test_a_card_s_warnings_follow_what_is_added_and_forgotten(memory):
    def warns(**filters):
        return "Pitfall: " in search(memory, TASK, **filters)[0]["content"]

    add(memory, "fix", FIX)
    assert not warns()
    missing = run("Exit code 127\nbash: python: command not found", "python -m pytest")
    add(memory, "setup", [user("Run the suite"), *missing, *run(PASSED, "python3 -m pytest")])
    assert warns() and not warns(path="cart/pricing.py")
    memory.forget(user_id="ann", session_id="setup")
    assert not warns()
