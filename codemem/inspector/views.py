"""One function for each view: it asks the memory, and fills a template."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from codemem.errors import CodememError, InvalidInput, NotFound, Refused
from codemem.inspector.pages import Page, Visit, fields_in, redirect
from codemem.inspector.reasons import reasons
from codemem.memory import Memory
from codemem.model.episodes import Episode, StoredEpisode
from codemem.parsing.diffs import format_diff
from codemem.search.cards import kind_of

_PAGE = 50
_NEAR_MISSES = 5
_LONGEST_ADDRESS = 8_000  # Proxies refuse more.
_ANY_SCORE, _ANY_SIZE = -1.0, 1_000_000
_STATUSES = {NotFound: 404, InvalidInput: 422, Refused: 403}


def answer(visit: Visit, memory: Memory, form: bytes) -> Page:
    visit = replace(visit, fields={**fields_in(form), **visit.fields})
    try:
        if visit.view in ("", "users") or visit.user is None:
            return _users(visit, memory)
        if (view := (_ACTIONS if visit.is_post else _VIEWS).get(visit.view)) is None:
            raise NotFound("There is no such page")
        return view(visit, memory, visit.user)
    except CodememError as error:
        status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 503)
        return visit.page("problem", status, cause=str(error))


def _users(visit: Visit, memory: Memory) -> Page:
    if not visit.view and (user := visit.site.user if visit.user is None else visit.user) is not None:
        return redirect(visit.url("search", user=user))
    try:
        users = memory.users() if visit.users is None else visit.users
    except Refused:
        return visit.page("users", users=[], is_listed=False)
    return visit.page("users", users=sorted(users), is_listed=True)


def _search(visit: Visit, memory: Memory, user: str) -> Page:
    query = visit.fields.get("q", "").replace("\r\n", "\n")
    if visit.is_post and len(address := visit.url("search", q=query)) <= _LONGEST_ADDRESS:
        return redirect(address)
    ask = partial(memory.search, query=query, user_id=user, explain=True, checkout=visit.checkout)
    items = ask()["data"]
    misses = [] if items else ask(top_k=_NEAR_MISSES, min_score=_ANY_SCORE, max_chars=_ANY_SIZE)["data"]
    count = memory.status(user_id=user)["episodes"]
    return visit.page(
        "search",
        query=query,
        items=items,
        misses=[(item, memory.episode(user_id=user, id=item["id"])) for item in misses],
        count=count,
        threshold=visit.site.min_score,
        latest=[] if query.strip() else memory.latest(user_id=user, skip=0, limit=_NEAR_MISSES),
        reasons=reasons,
        kind_of=kind_of,
    )


def _episodes(visit: Visit, memory: Memory, user: str) -> Page:
    skip = _number(visit, "skip")
    episodes = memory.latest(user_id=user, skip=skip, limit=_PAGE)
    count = memory.status(user_id=user)["episodes"]
    return visit.page("episodes", episodes=episodes, skip=skip, size=_PAGE, count=count, kind_of=kind_of)


def _episode(visit: Visit, memory: Memory, user: str) -> Page:
    kept = _kept(visit, memory, user)
    said = memory.messages(user_id=user, id=kept.id, positions=_cited(kept.episode))
    return visit.page(
        "episode",
        kept=kept,
        item=memory.get(user_id=user, id=kept.id, checkout=visit.checkout),
        said={each.at: each for each in said},
        format_diff=format_diff,
        kind_of=kind_of,
    )


def _messages(visit: Visit, memory: Memory, user: str) -> Page:
    kept = _kept(visit, memory, user)
    start = kept.episode.start
    first = start + max(0, min(_number(visit, "at"), kept.episode.end - 1) - start) // _PAGE * _PAGE
    said = memory.messages(user_id=user, id=kept.id, positions=list(range(first, first + _PAGE)))
    return visit.page("messages", kept=kept, said=said, first=first, size=_PAGE)


def _map(visit: Visit, memory: Memory, user: str) -> Page:
    path, symbol = visit.fields.get("path", ""), visit.fields.get("symbol", "")
    is_file = bool(path) and not path.endswith("/")
    episodes = memory.episodes_at(user_id=user, path=path, symbol=symbol, limit=_PAGE) if is_file else ()
    code_map = memory.code_map(user_id=user, path=path)
    return visit.page(
        "map",
        path=path,
        symbol=symbol,
        is_file=is_file,
        code_map=code_map,
        episodes=episodes,
        kind_of=kind_of,
    )


def _confirm(visit: Visit, memory: Memory, user: str) -> Page:
    return visit.page("forget", kept=_kept(visit, memory, user), kind_of=kind_of)


def _forget(visit: Visit, memory: Memory, user: str) -> Page:
    memory.forget(user_id=user, id=visit.fields.get("id", ""))
    return redirect(visit.url("episodes", done="forgotten"))


def _feedback(visit: Visit, memory: Memory, user: str) -> Page:
    if (verdict := visit.fields.get("verdict")) not in ("helpful", "misleading"):
        raise InvalidInput("verdict must be helpful or misleading")
    voted = memory.feedback(user_id=user, id=visit.fields.get("id", ""), helpful=verdict == "helpful")
    return redirect(visit.url("episode", id=voted["id"], done=verdict))


def _kept(visit: Visit, memory: Memory, user: str) -> StoredEpisode:
    return memory.episode(user_id=user, id=visit.fields.get("id", ""))


def _cited(episode: Episode) -> list[int]:
    """The records behind its claims. A result comes with the call before it."""
    runs = (episode.symptom, *(attempt.failure for attempt in episode.attempts), episode.verdict)
    results = [run.at for run in runs if run and run.at is not None]
    edits = [at + step for at in episode.edits_at for step in (-1, 0)]
    quotes = [] if episode.cause_at is None else [episode.cause_at]
    quotes += [each.at for each in episode.decisions if each.at is not None]
    return [episode.start, episode.start + 1, *quotes, *results, *(at - 1 for at in results), *edits]


def _number(visit: Visit, name: str) -> int:
    text = visit.fields.get(name, "")
    return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else 0


_View = Callable[[Visit, Memory, str], Page]
_VIEWS: dict[str, _View] = {
    "search": _search,
    "episodes": _episodes,
    "episode": _episode,
    "messages": _messages,
    "map": _map,
    "forget": _confirm,
}
_ACTIONS: dict[str, _View] = {"search": _search, "feedback": _feedback, "forget": _forget}
