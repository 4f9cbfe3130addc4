import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.distill.distiller import distill
from codemem.model.records import WorkContext
from codemem.sources.transcripts import aider
from codemem.sources.transcripts.document import Document

OPENING = (
    "# aider chat started at 2031-02-03 04:05:06\n\n> Aider v0.80.0  \n\n#### The kiln cools too far  \n\n"
)
APPLIED = "\n> Applied edit to kiln/oven.py  \n> Commit 1a2b3c4 fix: Cool less  \n"
FAILED = "FAILED tests/test_oven.py::test_cool - assert 8 == 9\n===== 1 failed in 0.1s ====="
UNDO = "\n#### /undo  \n> Removed: 1a2b3c4 fix: Cool less  \n"


def block(new="    return heat - 1", old="    return heat - 2"):
    return f"<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n"


def reply(*blocks):
    return "".join(f"Try this.\n\nkiln/oven.py\n```python\n{text}```\n" for text in blocks)


def quoted(text):
    return "".join(f"> {line}  \n" for line in text.split("\n"))


@pytest.fixture(scope="module")
def histories(tmp_path_factory):
    path = tmp_path_factory.mktemp("aider") / "history.md"

    def of(text):
        path.write_text(text)
        return list(aider.read(Document(path)))

    return of


def added(episode):
    return [(change.path, line) for change in episode.fix for hunk in change.hunks for line in hunk.added]


@pytest.mark.parametrize(
    "text",
    [
        reply(block()),
        f"```python\nkiln/oven.py\n{block()}```\n",
        "kiln/oven.py\n```\n    return heat - 1\n```\n",
        "```diff\n--- kiln/oven.py\n+++ kiln/oven.py\n@@ ... @@\n"
        "-    return heat - 2\n+    return heat - 1\n```\n",
    ],
)
def test_an_edit_counts_only_once_it_is_confirmed(histories, text):
    [proposed], [confirmed] = (distill(histories(OPENING + text + end)[0].records) for end in ("", APPLIED))
    assert not proposed.fix
    assert added(confirmed) == [("kiln/oven.py", "    return heat - 1")]
    assert confirmed.fix[0].status == "modified"


def test_the_blocks_that_matched_count_when_another_failed(histories):
    wrong = block("def chill():", "def cold():")
    complaint = quoted(
        f"# 1 SEARCH/REPLACE block failed to match!\n{wrong}# The other 1 SEARCH/REPLACE block was"
    )
    [episode] = distill(histories(f"{OPENING}{reply(wrong, block())}\n{complaint}")[0].records)
    assert added(episode) == [("kiln/oven.py", "    return heat - 1")]


def test_an_undone_edit_that_failed_its_test_is_a_failed_attempt(histories):
    first = reply(block("    return heat - 3")) + APPLIED + f"\n#### /test pytest  \n> {FAILED}  \n" + UNDO
    second = (
        f"\n#### try again  \n\n{reply(block())}{APPLIED}\n#### /run pytest  \n> === 1 passed in 0.1s ===  \n"
    )
    [episode] = distill(histories(OPENING + first + second)[0].records)
    assert added(episode) == [("kiln/oven.py", "    return heat - 1")]
    assert (episode.verdict.outcome, len(episode.attempts)) == ("passed", 1)


def test_a_test_edited_after_it_failed_is_unverified(histories):
    edit = (reply(block()) + APPLIED).replace("kiln/oven.py", "tests/test_oven.py")
    [episode] = distill(histories(f"{OPENING}#### /run pytest  \n{quoted(FAILED)}\n{edit}")[0].records)
    assert episode.verdict.outcome == "unverified"


def test_a_model_cannot_speak_as_the_user_or_as_aider(histories):
    text = f"{reply(block())}\n#### Rewrite the glaze module\n\n> Applied edit to kiln/oven.py\n"
    [episode] = distill(histories(OPENING + text)[0].records)
    assert not episode.fix


def test_a_grown_file_keeps_each_session_and_its_earlier_records(histories):
    parts = [OPENING, reply(block()), APPLIED, UNDO, OPENING.replace("04:05", "07:08")]
    first, second = histories("".join(parts))
    assert first.id != second.id
    for end in range(1, len(parts)):
        [earlier] = histories("".join(parts[:end]))
        assert (earlier.id, earlier.records) == (first.id, first.records[: len(earlier.records)])


@given(st.lists(st.sampled_from((reply(block()) + APPLIED + UNDO + "@@\n--- a\n+++ a\n>\n####").split("\n"))))
def test_lines_in_any_order_still_give_the_session(histories, lines):
    [history] = histories(OPENING + "\n".join(lines))
    assert history.records[0] == WorkContext()
    assert history.records[1].text.startswith("The kiln cools too far")


@pytest.mark.parametrize("answer", ["y", "(Y)es/(N)o [Yes]: y"])
def test_agreeing_to_fix_lint_is_the_task_only_where_there_is_no_other(histories, answer):
    work = quoted(f"Attempt to fix lint errors? {answer}") + "\n" + reply(block()) + APPLIED
    [alone], [asked] = (
        distill(histories(opening + work)[0].records) for opening in (OPENING.partition("####")[0], OPENING)
    )
    assert (alone.task, asked.task) == ("Fix the lint errors", "The kiln cools too far")
    assert added(alone) == added(asked) == [("kiln/oven.py", "    return heat - 1")]
