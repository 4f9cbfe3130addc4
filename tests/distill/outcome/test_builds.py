import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.distill.outcome.builds import read_build
from codemem.distill.outcome.invocations import Invocation
from codemem.model.episodes import FileChange
from tests.distill.outcome.steps import edit, episode, outcome, run

ERRORS = {
    "cart/total.go": "# shop/cart\ncart/total.go:4:9: no such rate",
    "src/total.ts": "src/total.ts(4,9): error TS2304: no such rate",
    "src/total.rs": "error[E0425]: no such rate\n --> src/total.rs:4:9",
    "src/total.c": "src/total.c:4:9: error: no such rate",
    "src/Total.java": "[ERROR] /home/ada/shop/src/Total.java:[4,9] no such rate",
}


@pytest.mark.parametrize("path", ERRORS)
def test_a_compile_error_in_a_changed_file_is_no_pass(path):
    verdict = episode(edit(path=path), run(), run(ERRORS[path], "task build", 1)).verdict
    assert (verdict.outcome, verdict.failure.error, verdict.command) == (
        "unverified",
        "no such rate",
        "task build",
    )


@pytest.mark.parametrize(
    "later",
    [
        [run(ERRORS["src/total.ts"], "task build", 1)],
        [run("cart/total.go:4:9: line is too long (lll)", "task lint", 1)],
        [run(ERRORS["cart/total.go"], "task build", 1), run("", "task build")],
    ],
    ids=["another file", "lint", "built later"],
)
def test_other_complaints_leave_a_pass(later):
    assert outcome(edit(), run(), *later) == "passed"


def test_a_clean_build_is_no_test():
    assert outcome(edit(), run("", "go build ./..."), run("0 issues.", "task lint")) == "unverified"


@given(st.lists(st.sampled_from(list(ERRORS.values())) | st.text()))
def test_only_changed_files_are_ever_blamed(parts):
    build = read_build(Invocation("other", "make"), "\n".join(parts), 0, (FileChange("src/total.c"),))
    assert build.faulted <= {"src/total.c"}
    assert build.error is None or [frame.path for frame in build.error.frames] == ["src/total.c"]
