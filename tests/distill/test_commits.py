from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from codemem.distill.commits import commit_episode
from codemem.distill.distiller import Distiller, distill
from codemem.model.episodes import Anchor, Failure, FileChange, Hunk, Link, Version
from codemem.model.records import Commit, Reverted

MESSAGE = """Fix the total of an empty cart

The crash happens because Cart.total divides by the number
of items without checking it.

    Traceback (most recent call last):
      File "/srv/app/shop/cart.py", line 9, in total
    ZeroDivisionError: division by zero

Fixes: #41
Signed-off-by: Test <test@example.com>
Change-Id: I0123"""


def change(path, symbol=""):
    return FileChange(path, (Hunk(1, 1, ("-a", "+b"), symbols=(symbol,) if symbol else ()),))


CHANGES = (
    change("NEWS.md"),
    change("tests/test_cart.py", "test_empty"),
    change("shop/cart.py", "Cart.total"),
    FileChange("shop/stubs.py", exact=False),
)
COMMIT = Commit(MESSAGE, CHANGES, Version("acme/shop", "a" * 40, "main", "v1.2"), 5000)
FORMULA = f'Revert "Fix the total of an empty cart"\n\nThis reverts commit {"a" * 40}.'
REVERT = Reverted("b" * 40, f"{FORMULA}\n\nIt hides\nlost items.\n\nAcked-by: Test <test@example.com>")
RESTORED = Reverted("c" * 40, "Reapply it", again=True)


def test_a_commit_is_one_unverified_episode():
    (episode,) = distill([COMMIT])
    assert (episode.start, episode.end, episode.is_commit) == (0, 1, True)
    assert (episode.version, episode.time, episode.verdict.outcome) == (COMMIT.version, 5000, "unverified")
    assert episode.task == MESSAGE.partition("\nSigned")[0]


def test_source_comes_first_and_tests_are_related():
    (episode,) = distill([COMMIT])
    assert [c.path for c in episode.fix] == ["shop/cart.py", "shop/stubs.py", "tests/test_cart.py", "NEWS.md"]
    assert episode.locations == (Anchor("shop/cart.py", "Cart.total"),)
    assert episode.related == (Link("test", Anchor("tests/test_cart.py", "test_empty")),)


def test_symptom_and_cause_are_quoted_from_the_message():
    (episode,) = distill([COMMIT])
    frames = (Anchor("shop/cart.py", "total"),)
    assert episode.symptom == Failure("ZeroDivisionError: division by zero", frames=frames)
    assert episode.cause.endswith("divides by the number of items without checking it.")
    (plain,) = distill([replace(COMMIT, message="Add carts\n\nThey hold the items of one visit.")])
    assert (plain.symptom, plain.cause) == (None, "")


def test_a_reverted_commit_failed_for_the_reason_that_the_revert_gives():
    (episode,) = distill([COMMIT, REVERT])
    assert (episode.end, episode.verdict.outcome, episode.reverted_by) == (2, "failed", REVERT.commit)
    assert episode.verdict.failure == Failure("It hides lost items.")
    assert distill([COMMIT, replace(REVERT, message=FORMULA)])[0].verdict.failure is None


def test_a_restored_commit_is_as_it_was():
    assert distill([COMMIT, REVERT, RESTORED]) == [replace(distill([COMMIT])[0], end=3)]


def test_records_fed_one_by_one_give_the_same_episode():
    records, distiller = [COMMIT, REVERT, RESTORED, REVERT], Distiller()
    for end, record in enumerate(records, 1):
        assert distiller.extend([record]) == distill(records[:end])


@given(st.lists(st.sampled_from([*MESSAGE.split("\n"), FORMULA, "```"]) | st.text()).map("\n".join))
def test_any_message_gives_an_episode_with_a_title(message):
    assert commit_episode(replace(COMMIT, message=message), replace(REVERT, message=message), 2).title
