import pytest

from codemem.model.events import Diffed, Ran, Replaced, Wrote
from tests.distill.edits.test_workspace import EDIT, PATH, VIEW, added, change, paths


@pytest.mark.parametrize(
    "path",
    [
        "cart/preds.py",
        "cart/scratch_card.py",
        ".env.example",
        "migrations/0002_add_tax.sql",
        "alembic/versions/3f_add_tax.py",
        "tests/fixtures/server.log",
    ],
)
def test_a_new_file_that_was_not_tried_out_is_part_of_the_fix(path):
    assert set(paths(VIEW, EDIT, Wrote(path, "1\n"), Ran("pytest", ""))) == {PATH, path}


def test_a_generated_migration_is_part_of_the_fix():
    new = "orders/migrations/0002_tax.py"
    assert paths(VIEW, EDIT, Ran("./manage.py makemigrations", ""), Diffed((change(), added(new)))) == [
        PATH,
        new,
    ]


@pytest.mark.parametrize(
    ("path", "command"),
    [
        ("cart/repro.py", "python -m cart.repro"),
        ("src/test/java/ReproTest.java", "mvn test -Dtest=ReproTest"),
        ("site/app/models.py", "python site/manage.py check"),
    ],
)
def test_a_trial_that_was_run_is_scratch(path, command):
    assert paths(VIEW, EDIT, Wrote(path, "1\n"), Ran(command, "")) == [PATH]


def test_a_folder_that_only_a_reproduction_uses_is_scratch():
    assert paths(VIEW, EDIT, Wrote("toy/models.py", "1\n"), Wrote("check.py", "import toy\n")) == [PATH]


def test_a_java_reproduction_alone_is_no_fix():
    events = Wrote("ReproductionTest.java", "class A {}\n"), Ran("javac ReproductionTest.java", "", 127)
    assert paths(*events) == []


@pytest.mark.parametrize("path", ["reproduce.py", "check.py", "rates.csv"])
def test_what_was_committed_is_kept_whatever_its_name(path):
    work = VIEW, EDIT, Wrote(path, "1\n")
    assert paths(*work) == [PATH]
    assert paths(*work, Ran("git commit -m Tax", f" create mode 100644 {path}\n")) == [PATH, path]


def test_a_file_that_the_changed_code_names_is_kept():
    reading = Replaced(PATH, "return 0", 'return load("rates.csv")')
    assert paths(VIEW, reading, Wrote("rates.csv", "1\n")) == [PATH, "rates.csv"]


def test_a_saved_copy_of_the_diff_is_scratch():
    assert paths(VIEW, EDIT, Wrote("cart/answer.json", '{"text": "diff --git a/x b/x"}\n')) == [PATH]
