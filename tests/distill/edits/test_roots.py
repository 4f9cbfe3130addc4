import pytest

from codemem.model.events import Diffed, Ran, Replaced, Viewed, Wrote
from codemem.model.records import Prompt, WorkContext
from tests.distill.edits.test_workspace import change, paths, replayed

DEEP = "/Users/ann/Work/acme/setup/shop"


def edit(path):
    return Replaced(path, "a", "b")


def view(path):
    return Viewed(path, ("a",), 1)


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("packages/core/testbed/util.ts", "packages/core/testbed/util.ts"),
        ("/home/ann/shop/packages/core/testbed/util.ts", "packages/core/testbed/util.ts"),
        ("C:\\dev\\shop\\cart\\x.py", "cart/x.py"),
        ("/c/dev/shop/cart/x.py", "cart/x.py"),
        (f"{DEEP}/cmd/shop/main.go", "cmd/shop/main.go"),
        (f"{DEEP}/.github/workflows/ci.yml", ".github/workflows/ci.yml"),
        ("/home/ann/shop/.claude/worktrees/fix/cart/x.py", "cart/x.py"),
    ],
)
def test_a_lone_path_is_cut_by_the_usual_layouts(path, expected):
    assert paths(edit(path)) == [expected]


@pytest.mark.parametrize(
    "evidence",
    [
        view("cart/tax/rates.py"),
        Ran("python cart/tax/show.py", ""),
        Ran("make lint", "cart/tax/rates.py:3: unused import"),
        Ran("git commit -am Tax", " create mode 100644 cart/tax/zones.py"),
    ],
)
@pytest.mark.parametrize("root", [DEEP, "/home/ann/shop/.worktrees/ann/fix"])
def test_a_relative_path_through_the_same_folders_gives_the_root_away(root, evidence):
    far = edit(f"{root}/cart/tax/vat.py")
    assert paths(evidence, far) == paths(far, evidence) == ["cart/tax/vat.py"]


def test_a_path_from_a_subfolder_does_not_move_the_root_down():
    workspace = replayed(view("cart/tax/eu/vat.py"), edit(f"{DEEP}/cart/tax/eu/vat.py"))
    workspace.hear(Prompt("Why did eu/vat.py change?"))
    assert [each.path for each in workspace.fix()] == ["cart/tax/eu/vat.py"]


@pytest.mark.parametrize(
    "events",
    [
        [WorkContext(cwd="/srv/shop/services/api", root="/srv/shop")],
        [WorkContext(cwd="/srv/shop/services/api"), Diffed((change("services/api/cart/x.py"),))],
    ],
)
def test_a_session_in_a_subfolder_has_paths_from_the_root(events):
    workspace = replayed(events[0], edit("/srv/shop/services/api/cart/x.py"), *events[1:])
    assert [each.path for each in workspace.fix()] == ["services/api/cart/x.py"]
    assert workspace.relative("tests/test_x.py") == "services/api/tests/test_x.py"


def test_a_session_above_the_checkout_leaves_out_its_neighbours():
    above = WorkContext(cwd="/home/ann/code", root="/home/ann/code/shop")
    events = [edit("/home/ann/code/blog/src/a.py"), edit("/home/ann/code/shop/cart/x.py")]
    assert paths(above, *events) == ["cart/x.py"]


def test_a_checkout_that_the_session_never_reaches_is_not_its_root():
    assert paths(WorkContext(cwd="/", root="/home/ann/shop"), edit("/app/cart/x.py")) == ["cart/x.py"]


@pytest.mark.parametrize("own", ["/home/ann/.claude/plans/tax.md", "~/.codex/memories/shop.md"])
def test_the_agents_own_files_are_outside(own):
    assert paths(Wrote(own, "Plan\n")) == []
    assert paths(edit(own), edit("/home/ann/shop/.claude/settings.json")) == [".claude/settings.json"]
