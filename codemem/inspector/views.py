"""Which view answers a visit. Each asks the memory, and fills a template."""

from collections.abc import Callable
from dataclasses import replace

from codemem.errors import CodememError, InvalidInput, NotFound, Refused
from codemem.inspector import code_map, episodes, knowledge, search
from codemem.inspector.pages import Page, Visit, fields_in, redirect
from codemem.memory import Memory

_STATUSES = {NotFound: 404, InvalidInput: 422, Refused: 403}

_View = Callable[[Visit, Memory, str], Page]
_VIEWS: dict[str, _View] = {
    "search": search.search,
    "shown": search.shown_lately,
    "episodes": episodes.listing,
    "episode": episodes.episode,
    "messages": episodes.messages,
    "forget": episodes.ask_to_forget,
    "map": code_map.code_map,
    "knowledge": knowledge.overview,
    "note": knowledge.note_form,
}
_ACTIONS: dict[str, _View] = {
    "search": search.search,
    "feedback": episodes.vote,
    "forget": episodes.forget,
    "note": knowledge.keep_note,
    "retire": knowledge.retire,
    "restore": knowledge.restore,
}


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
