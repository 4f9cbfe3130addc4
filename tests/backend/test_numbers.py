"""Numbers that JSON can carry and the store cannot, as another client may send them."""

import pytest

from codemem.backend.messages import read_arguments
from codemem.errors import InvalidInput

TITLE = "Escape quotes in the CSV export"


def write(memory, line=1, time=1):
    hunk = {"old_start": line, "new_start": 1, "lines": ["-out.write(row)", "+out.write(escaped(row))"]}
    changes = [{"path": "export.py", "hunks": [hunk]}]
    commit = {"message": TITLE, "changes": changes, "version": {"commit": "a" * 40}, "time": time}
    body = {"user_id": "ann", "pieces": [["a" * 40, True, 0, [["Commit", commit]]]]}
    memory.answer_client("write", **read_arguments("write", body))


@pytest.mark.parametrize("line", [2**63, -(10**30)])
def test_a_line_number_that_cannot_be_stored_is_refused_and_damages_nothing(memory, line):
    with pytest.raises(InvalidInput, match="old_start is too large"):
        write(memory, line=line)
    write(memory)
    assert memory.reindex() == 1


@pytest.mark.parametrize("time", [10**15, -(10**15), 10**30])
def test_a_time_outside_the_calendar_counts_as_unknown(memory, time):
    write(memory, time=time)
    assert TITLE in memory.search(user_id="ann", query=TITLE, min_score=0)["data"][0]["content"]
    assert len(memory.log(user_id="ann")["data"]) == 1
