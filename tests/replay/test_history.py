"""Replays of small real repositories. All but one run without the model, for speed."""

import json
import tempfile

import pytest
from click.testing import CliRunner

from codemem.cli.replay_history import history
from codemem.errors import InvalidInput
from codemem.model.episodes import Anchor
from codemem.replay.history.fixes import says_fix
from codemem.replay.history.run import replay_history
from tests.checkout.repos import Repo

ROUNDING = "Fix rounding of the basket total"
AGAIN = "Fix rounding of the basket total for refunds"


def code(name, value):
    return f"def {name}(lines):\n    amount = sum(lines)\n    return amount + {value}\n"


def commit(repo, message, files):
    repo.write(files)
    repo.git("add", "-A")
    repo.git("commit", "-m", message)
    return repo.git("rev-parse", "HEAD")


def edit(repo, message, value, path="pricing.py", name="total"):
    return commit(repo, message, {path: code(name, value)})


def case_of(repo, sha):
    return next(case for case in replay_history(repo.path).cases if case.commit == sha)


def seen(case):
    return {result.commit for results in case.results.values() for result in results}


@pytest.fixture
def repo(tmp_path, monkeypatch, isolated):
    monkeypatch.setenv("CODEMEM_EMBEDDER", "none")
    repo = Repo.init(tmp_path / "shop")
    edit(repo, "Add prices", 0)
    edit(repo, "Add mail", 0, "mail.py", "send")
    return repo


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("fix(cart): keep the rate", True),
        ("Keep the rate\n\nCloses #12", True),
        ("Avoid a crash on empty carts", True),
        ("Add a prefix to fixtures", False),
        ("Add coupons\n\nA later commit will fix the total.", False),
        ("Fix typo", False),
        ('Revert "Fix the total"', False),
    ],
)
def test_what_counts_as_a_fix(message, expected):
    assert says_fix(message) is expected


def test_scores_files_and_symbols_with_the_model_and_leaves_no_trace(repo, monkeypatch, tmp_path):
    monkeypatch.delenv("CODEMEM_EMBEDDER")
    monkeypatch.setenv("CODEMEM_URL", "http://127.0.0.1:1")
    monkeypatch.setenv("CODEMEM_HOME", str(tmp_path / "own"))
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    edit(repo, "Round the basket total", 1)
    commit(repo, "Fix what is missing", {"new.py": code("new", 0), "README.md": "Shop\n"})
    fix = edit(repo, ROUNDING, 2)
    before = {path: path.stat().st_mtime_ns for path in repo.path.rglob("*")}

    report = replay_history(repo.path)

    [case] = report.cases
    assert (case.commit, case.files, case.symbols) == (fix, ("pricing.py",), (Anchor("pricing.py", "total"),))
    assert "+    return amount + 2" in case.patch
    assert "Round the basket total" in case.cards[0]
    assert all(scores.rates["symbol@1"].share == 1 for scores in report.rankers.values())
    assert {path: path.stat().st_mtime_ns for path in repo.path.rglob("*")} == before
    assert not (tmp_path / "own").exists()
    assert not list(scratch.glob("codemem-*"))


def test_the_future_changes_no_answer(repo):
    """Neither the code's later state, nor a later revert, tag or commit."""
    first = edit(repo, ROUNDING, 1)
    repo.git("tag", "v1.0.0")
    fix = edit(repo, AGAIN, 2)
    then = case_of(repo, fix)
    assert then.results["codemem"][0].commit == first
    assert "1.0.0" in then.cards[0]

    edit(repo, f'Revert "{ROUNDING}"\n\nThis reverts commit {first}.', 0)
    commit(repo, "Fix the basket total by dropping it", {"pricing.py": None})
    repo.git("tag", "v2.0.0")

    assert case_of(repo, fix) == then
    assert fix not in seen(then)


def test_a_revert_is_known_once_it_has_happened(repo):
    first = edit(repo, ROUNDING, 1)
    revert = edit(repo, f'Revert "{ROUNDING}"\n\nThis reverts commit {first}.', 0)
    case = case_of(repo, edit(repo, AGAIN, 2))
    assert any(revert[:7] in card for card in case.cards)


def test_fixes_on_two_branches_see_nothing_of_each_other(repo):
    repo.git("checkout", "-b", "stable")
    backport = edit(repo, f"{ROUNDING} (backport)", 1, "mail.py", "send")
    repo.git("checkout", "main")
    original = edit(repo, ROUNDING, 1)
    repo.git("merge", "--no-edit", "stable")
    later = edit(repo, AGAIN, 2)

    cases = {case.commit: case for case in replay_history(repo.path).cases}

    assert original not in seen(cases[backport])
    assert backport not in seen(cases[original])
    assert {original, backport} <= seen(cases[later])


@pytest.mark.parametrize(("subject", "value"), [(f"[1.x] {ROUNDING}", 1), (ROUNDING, 5)])
def test_a_fix_and_its_backport_count_once(repo, subject, value):
    repo.git("checkout", "-b", "stable")
    backport = edit(repo, subject, value)
    repo.git("checkout", "main")
    original = edit(repo, ROUNDING, 1)
    repo.git("merge", "--no-edit", "--strategy=ours", "stable")
    later = edit(repo, AGAIN, 2)

    first, last = (case.commit for case in replay_history(repo.path, limit=3).cases)

    assert first in (original, backport) and last == later


def test_every_ranker_follows_a_rename_and_frequent_drops_deleted_files(repo):
    first = edit(repo, "Round the basket total", 1)
    commit(repo, "Move things", {"pricing.py": None, "cart/sums.py": code("total", 1)})
    commit(repo, "Drop mail", {"mail.py": None})
    case = case_of(repo, edit(repo, ROUNDING, 2, "cart/sums.py"))
    assert case.results["codemem"][0].commit == case.results["bm25"][0].commit == first
    assert all(case.finds_file(ranker, 1) for ranker in case.results)
    assert case.named("frequent") == ("cart/sums.py",)


def test_json_and_table_of_the_last_fixes(repo):
    edit(repo, ROUNDING, 1)
    found = edit(repo, AGAIN, 2)
    missed = edit(repo, "Crash: zebra quota", 1, "mail.py", "send")

    report = json.loads(CliRunner().invoke(history, [str(repo.path), "--limit=2", "--json"]).stdout)
    table = CliRunner().invoke(history, [str(repo.path), "--limit=2"]).stdout

    assert [case["commit"] for case in report["cases"]] == [found, missed]
    assert {name: scores["file@3"] for name, scores in report["rankers"].items()} == {
        "codemem": 0.5,
        "bm25": 0.5,
        "frequent": 1,
    }
    assert report["rankers"]["codemem"]["silent"] == 0.5
    assert report["rankers"]["bm25"]["intervals"]["file@3"] == [0.0945, 0.9055]
    assert "2 fix commits replayed, of 5 commits" in table
    assert "1/2 50% [9%–91%]" in table
    assert "cannot tell codemem from BM25" in table and report["verdicts"]["bm25"] == "cannot tell"


def test_errors_name_their_cause(repo, tmp_path):
    (plain := tmp_path / "plain").mkdir()
    for path, cause in [
        (tmp_path / "missing", "not a folder"),
        (plain, "not a git repository"),
        (Repo.init(tmp_path / "empty").path, "no commits"),
        (repo.path, "no fix commits"),
    ]:
        with pytest.raises(InvalidInput, match=cause):
            replay_history(path)


def test_the_report_file_is_checked_first_and_not_touched_by_a_failed_run(repo, tmp_path):
    def error(page):
        return str(CliRunner().invoke(history, [str(repo.path), "--report", str(page)]).exception)

    (old := tmp_path / "old.html").write_text("earlier")
    assert "cannot write the report" in error(tmp_path / "missing" / "page.html")
    assert "no fix commits" in error(old)
    assert "no fix commits" in error(tmp_path / "new.html")
    assert old.read_text() == "earlier"
    assert not (tmp_path / "new.html").exists()


def test_the_report_holds_each_fix(repo, tmp_path):
    edit(repo, ROUNDING, 1)
    result = CliRunner().invoke(history, [str(repo.path), "--report", str(page := tmp_path / "page.html")])
    assert result.exit_code == 0
    assert ROUNDING in page.read_text(encoding="utf-8")
