from codemem.distill.edits import tracked
from codemem.distill.edits.memo import MAX_RESULTS, Memo
from codemem.model.events import Replaced, Viewed, Wrote
from tests.distill.edits.test_workspace import EDIT, LINES, PATH, VIEW, replayed


def test_only_a_file_that_changed_gets_its_symbols_again(monkeypatch):
    asked, named = [], tracked.named
    monkeypatch.setattr(tracked, "named", lambda *given: asked.append(given[0].path) or named(*given))
    workspace = replayed(VIEW, EDIT, Wrote("cart/tax.py", "def rate():\n    return 1\n"))
    assert workspace.fix() == workspace.fork().fix()
    replayed(Replaced("cart/tax.py", "return 1", "return 2"), workspace=workspace).fix()
    assert asked == [PATH, "cart/tax.py", "cart/tax.py"]


def test_a_later_view_still_names_a_change_that_was_already_read():
    events = (Viewed(PATH, LINES[-1:], len(LINES)), Replaced(PATH, "return 0", "return 1"))
    later = Viewed(PATH, LINES[:-1], 1)
    workspace = replayed(*events)
    early = workspace.fix()
    assert early != replayed(later, workspace=workspace).fix() == replayed(*events, later).fix()


def test_old_results_make_room_for_new_ones():
    memo = Memo()
    for key in range(MAX_RESULTS + 1):
        memo.get(key, lambda: "old")
    assert (memo.get(MAX_RESULTS, lambda: "new"), memo.get(0, lambda: "new")) == ("old", "new")
