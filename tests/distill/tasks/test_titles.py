import pytest

from codemem.distill.distiller import distill
from codemem.model.records import Message
from tests.histories import BUG, PRICING, RIGHT, TASK, assistant, edit, read, run, tool, user

WORK = [*read("cart/pricing.py", PRICING), *edit("cart/pricing.py", BUG, RIGHT)]
PLAN = "# Plan: Round discounted totals once\n\nEach line is rounded before summing."
SUMMARY = "Changed `Pricer.total` to round the sum of the lines once."


def titled(*messages):
    (episode,) = distill([Message(each["role"], each["content"]) for each in messages])
    return episode.title, episode.titled_by


def test_a_request_that_says_what_is_wrong_is_the_title():
    commit = run("[main 0a1b2c3] Round totals once", "git commit -a")
    assert titled(user(TASK), *WORK, *commit, assistant(SUMMARY)) == (TASK, "request")


def test_an_approved_plan_gives_its_heading_and_loses_its_wrapping():
    pointer = (
        "If you need specific details from before exiting plan mode, read the full transcript at: /a.jsonl"
    )
    opening = Message("user", f"Implement the following plan:\n\n{PLAN}\n\n{pointer}")
    (episode,) = distill([opening, *(Message(each["role"], each["content"]) for each in WORK)])
    assert episode.task == "Round discounted totals once\nEach line is rounded before summing."


@pytest.mark.parametrize(
    "command",
    [f"/fix-bug {TASK}", f"<command-name>/fix-bug</command-name>\n<command-args>{TASK}</command-args>"],
)
def test_a_slash_command_gives_its_arguments(command):
    assert titled(user("/model fast"), user(command), *WORK) == (TASK, "request")


@pytest.mark.parametrize("request_", ["ok do it", "have a look at this", "/review"])
@pytest.mark.parametrize(
    ("more", "expected"),
    [
        (
            tool("ExitPlanMode", "User has approved your plan.", plan=PLAN),
            ("Round discounted totals once", "plan"),
        ),
        (run("[main 0a1b2c3] Round totals once", "git commit -a"), ("Round totals once", "commit")),
        ([], (SUMMARY, "summary")),
    ],
)
def test_a_request_that_says_nothing_gives_way(request_, more, expected):
    assert titled(user(request_), *WORK, *more, assistant(f"All tests pass. {SUMMARY}")) == expected


def test_with_nothing_better_the_request_stays():
    assert titled(user("ok do it"), *WORK, assistant("Done.")) == ("ok do it", "none")


@pytest.mark.parametrize("headings", ["## Context", "# Implementation Plan\n\n## Overview", "# Plan"])
def test_a_heading_that_only_names_a_section_is_no_title(headings):
    sentence = "Discounted totals lose a cent."
    plan = f"Implement the following plan:\n\n{headings}\n\n{sentence} Each line is rounded before summing."
    assert titled(user(plan), *WORK) == (sentence, "plan")
