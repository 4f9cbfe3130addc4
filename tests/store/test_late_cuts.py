"""A message may turn out to have started new work only some Adds later."""

import shutil

from codemem.distill.tasks import boundaries
from codemem.store.writing import writer
from tests.distill.tasks.test_boundaries import FOOTER, LONG_WORK
from tests.histories import add, search
from tests.store.works import plain_memory
from tests.stores import home

MESSAGES = [*LONG_WORK, *FOOTER]


def replies(memory, user_id):
    found = (
        search(memory, query, user_id, min_score=0, explain=True) for query in ("YEAR = 2020", "footer year")
    )
    return [[(item["content"], item["signals"]) for item in items] for items in found]


def test_it_is_indexed_as_if_the_session_had_come_whole_and_nothing_is_derived_again(monkeypatch):
    monkeypatch.setattr(boundaries, "AT_ONCE", 1.0)
    drafts, derive = [], writer.derive
    monkeypatch.setattr(writer, "derive", lambda *given: drafts.append(1) or derive(*given))
    with plain_memory() as memory:
        add(memory, "s", MESSAGES, "whole")
        for message in MESSAGES:
            add(memory, "s", [message], "cut")
        assert replies(memory, "cut") == replies(memory, "whole") != [[], []]
        assert len(drafts) == 2
    shutil.rmtree(home() / "cache")
    with plain_memory() as memory:
        assert replies(memory, "cut") == replies(memory, "whole")
