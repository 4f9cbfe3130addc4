"""What an agent would get for a query, and what agents got lately."""

from dataclasses import replace
from functools import partial

from codemem.inspector.pages import Page, Visit, redirect
from codemem.inspector.reasons import reasons
from codemem.local.project import Project
from codemem.local.recalls import OCCASIONS, recalled_lately
from codemem.memory import Memory
from codemem.search.card_text import iso_time
from codemem.search.weights import CONFIDENT
from codemem.settings import CARDS_FOR_AN_AGENT

_NEAR_MISSES, _RECALLS = 5, 30
_LONGEST_ADDRESS = 8_000  # Proxies refuse more.
_ANY_SCORE, _ANY_SIZE = -1.0, 1_000_000


def search(visit: Visit, memory: Memory, user: str) -> Page:
    query = visit.text("q")
    if visit.is_post and len(address := visit.url("search", q=query)) <= _LONGEST_ADDRESS:
        return redirect(address)
    ask = partial(memory.search, query=query, user_id=user, explain=True, checkout=visit.checkout)
    items = ask(top_k=CARDS_FOR_AN_AGENT)["data"]
    misses = [] if items else ask(top_k=_NEAR_MISSES, min_score=_ANY_SCORE, max_chars=_ANY_SIZE)["data"]
    page = visit.page(
        "search",
        query=query,
        items=items,
        misses=[(item, memory.episode(user_id=user, id=item["id"])) for item in misses],
        count=memory.status(user_id=user)["episodes"],
        threshold=visit.site.min_score,
        latest=[] if query.strip() else memory.latest(user_id=user, skip=0, limit=_NEAR_MISSES),
        reasons=reasons,
        confident=CONFIDENT,
    )
    return replace(page, has_no_address=visit.is_post)


def shown_lately(visit: Visit, memory: Memory, user: str) -> Page:
    count = memory.status(user_id=user)["episodes"]
    recalls = recalled_lately(visit.site.home, Project(memory, user, None), _RECALLS)
    return visit.page("shown", recalls=recalls, occasions=OCCASIONS, count=count, iso_time=iso_time)
