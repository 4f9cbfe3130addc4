import pytest

from codemem.distill.distiller import distill
from codemem.sources.evidence import Evidence, history_of
from tests.sessions import ANSWER, DIFF, FAILED, NEW, PASSED, TASK

FILES = {
    "fix": Evidence("diff", DIFF),
    "try": Evidence("diff", DIFF.replace(f"+{NEW}", "+    return sum(items) + 2")),
    "fail": Evidence("log", FAILED),
    "pass": Evidence("log", PASSED),
    "unrelated-pass": Evidence("log", PASSED.replace("3", "40")),
}


def episode_of(names, task=TASK):
    (episode,) = distill(history_of([FILES[name] for name in names.split()], task).records)
    return episode


@pytest.mark.parametrize(
    ("names", "outcome", "has_symptom"),
    [
        ("fix", "unverified", False),
        ("fix pass", "passed", False),
        ("pass fix", "passed", False),
        ("fail fix", "unverified", True),
        ("fail fix pass", "passed", True),
        ("fix fail pass", "passed", True),
        ("fix pass fail", "passed", True),
        ("pass fail fix", "passed", True),
        ("fix fail", "failed", False),
        ("fix unrelated-pass fail", "failed", False),
    ],
)
def test_logs_find_their_place_around_the_diff(names, outcome, has_symptom):
    episode = episode_of(names)
    assert (episode.task, episode.verdict.outcome, bool(episode.symptom)) == (TASK, outcome, has_symptom)
    assert episode.fix[0].hunks[0].added == [NEW]


def test_a_diff_that_failed_and_was_replaced_is_an_attempt():
    episode = episode_of("try fail fix pass")
    assert episode.attempts[0].changes[0].hunks[0].added == ["    return sum(items) + 2"]
    assert (episode.fix[0].hunks[0].added, episode.verdict.outcome) == ([NEW], "passed")


def test_without_a_task_the_files_speak_for_themselves():
    assert episode_of("fix", "").task == "Change cart/pricing.py"
    assert "assert 4 == 3" in episode_of("fail", "").task
    assert episode_of("fail", "").symptom.test == "tests/test_pricing.py::test_total"


@pytest.mark.parametrize(
    "opening",
    [
        f"From 4f1c2ab Mon Sep 17\nSubject: [PATCH 1/2] Drop the\n =?UTF-8?q?=C2=A2?=\n\n{ANSWER}\n---\n",
        f"commit 4f1c2ab\nAuthor: Ada\n\n    Drop the ¢\n\n    {ANSWER}\n\n",
    ],
)
def test_a_commit_message_gives_the_task_and_the_cause(opening):
    (episode,) = distill(history_of([Evidence("diff", opening + DIFF)], "").records)
    assert (episode.task, episode.cause) == ("Drop the ¢", ANSWER)


def test_the_id_follows_the_content():
    ids = [history_of([FILES[name]], TASK).id for name in ("fix", "fix", "try")]
    assert ids[0] == ids[1] != ids[2]
