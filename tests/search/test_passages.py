from tests.histories import (
    BUG,
    PASSED,
    RIGHT,
    TASK,
    add,
    assistant,
    edit,
    patch,
    run,
    search,
    sessions,
    stock,
    user,
)

WHY = "The ledger keeps amounts as integers because the bank's settlement file has no decimals."
COMMAND = "./manage.py rebuild_price_cache --region eu"


def chatter(start):
    return [
        assistant(f"Step {n}: looking at module{n} and helper{n} next. " * 8)
        for n in range(start, start + 30)
    ]


def long_session():
    middle = [assistant(WHY), *run("done", COMMAND)]
    return [
        user(TASK),
        *chatter(0),
        *middle,
        *chatter(30),
        *edit("cart/pricing.py", BUG, RIGHT),
        *run(PASSED),
    ]


def test_an_explanation_in_the_middle_of_a_long_session_is_found_and_quoted(memory):
    add(stock(memory), "long", long_session())
    item = search(memory, "why are ledger amounts integers, is it the bank settlement?", explain=True)[0]
    assert item["session_id"] == "long" and item["signals"]["passage"] > 0
    assert f'Agent said earlier: "{WHY}"' in item["content"]


def test_a_command_that_the_query_matched_is_quoted(memory):
    add(memory, "long", long_session())
    assert (
        COMMAND
        in search(memory, "totals off by one cent, rebuild the price cache for a region")[0]["content"]
    )


def test_nothing_is_quoted_where_the_card_says_it_all(memory):
    add(memory, "long", long_session())
    assert "said earlier" not in search(memory, TASK)[0]["content"]


def test_a_tool_s_output_is_never_quoted_as_someone_s_words(memory):
    add(memory, "s", [user(TASK), *run(WHY, "cat NOTES"), *edit("cart/pricing.py", BUG, RIGHT)])
    [item] = search(memory, "why are ledger amounts integers, is it the bank settlement?", min_score=0)
    assert "said" not in item["content"]


def test_words_that_stand_together_beat_the_same_words_apart(memory):
    parts = ["The scheduler was read.", "There is a deadlock elsewhere.", "Nobody calls shutdown."]
    filler = "Nothing of note in this part of the code. " * 20
    apart, together = f"\n{filler}\n".join(parts), "\n".join([*parts, filler, filler])
    for name, said in (("together", together), ("apart", apart)):
        add(memory, name, [user("Tidy the jobs"), assistant(said), assistant(patch(f"{name}.py", "a", "b"))])
    assert sessions(search(memory, "deadlock in scheduler shutdown", min_score=0)) == ["together", "apart"]


def test_the_hunks_that_bear_on_the_query_come_first_and_survive_a_cut(memory):
    padding = "x" * 300
    hunks = [patch(f"app/part{n}.py", f"old{n} = '{padding}'", f"new{n} = '{padding}'") for n in range(30)]
    wanted = patch("app/zones.py", "offset = local_hours()", "offset = daylight_saving_offset()")
    add(memory, "s", [user("Rework the calendar"), assistant("".join([*hunks, wanted]))])
    [item] = search(memory, "calendar daylight saving offset")
    assert item["content"].partition("```diff\n")[2].startswith("--- a/app/zones.py")
    assert "Cut to fit" in item["content"]


def test_what_a_session_says_after_it_was_quoted_is_quoted_too(memory):
    add(memory, "long", long_session())
    assert WHY in search(memory, "why are ledger amounts integers, is it the bank settlement?")[0]["content"]
    later = "Vouchers expire at midnight in the warehouse timezone, whatever the customer's locale."
    add(memory, "long", [assistant(later), *chatter(60)])
    assert (
        later in search(memory, "when do vouchers expire, midnight in the warehouse timezone?")[0]["content"]
    )
