import pytest

from codemem.distill.distiller import distill
from codemem.model.records import Prompt, ToolCall, ToolResult
from tests.sessions import COMMAND, FAILED, NEW, OLD, TASK

FAILING_RUN = [ToolCall("bash", {"command": COMMAND}), ToolResult(FAILED, exit_code=1)]


def edit(path, old="    assert total(basket) == 3", new="    assert total(basket) == 4"):
    return [ToolCall("edit", {"path": path, "old_str": old, "new_str": new}), ToolResult("")]


@pytest.mark.parametrize(
    ("afterwards", "outcome"),
    [
        ([], "failed"),
        (edit("tests/test_pricing.py"), "unverified"),
        (edit("tests/test_stock.py"), "failed"),
        (edit("tests/test_pricing.py") + FAILING_RUN, "failed"),
    ],
)
def test_a_failure_stands_until_its_test_is_edited(afterwards, outcome):
    [episode] = distill([Prompt(TASK), *edit("cart/pricing.py", OLD, NEW), *FAILING_RUN, *afterwards])
    assert episode.verdict.outcome == outcome
