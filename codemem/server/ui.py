"""The inspector's routes. A browser cannot send a key as a header, so it trades the key for a cookie."""

import secrets
from dataclasses import replace
from functools import partial
from importlib.resources import files
from typing import TYPE_CHECKING

from cachetools import TTLCache
from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException

from codemem.inspector.pages import ROOT, Page, Site, Visit, fields_in, redirect
from codemem.server.access import is_same_origin
from codemem.server.admission import Lane
from codemem.server.front import Front, response
from codemem.server.jobs import Job
from codemem.server.keys import Scope, scope_of
from codemem.server.replies import Reply

if TYPE_CHECKING:
    from codemem.memory import Memory

_COOKIE = "codemem_session"
_SESSIONS, _SESSION_SECONDS = 1_000, 12 * 3_600
_KEY_FORMS, _KEY_FORM_BYTES = 64, 32_768  # Anyone can send these, so they have a small lane of their own.
_WRITING_VIEWS = ("feedback", "forget")
_STATIC = {"style.css": "text/css", "keys.js": "text/javascript", "icon.svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",  # With none, a browser would not name the origin of a form either.
    "Cache-Control": "no-store",
}


def route_inspector(app: FastAPI, front: Front, site: Site) -> None:
    door = _Door(front, site)

    @app.get(ROOT + "/static/{name}", include_in_schema=False)
    async def static(name: str) -> Response:
        if name not in _STATIC:
            raise HTTPException(404, "Not Found")
        content = files("codemem.inspector").joinpath("static", name).read_bytes()
        return Response(content, headers=_HEADERS | {"Cache-Control": "max-age=60"}, media_type=_STATIC[name])

    @app.get("/", include_in_schema=False)
    async def home() -> Response:
        return response(_reply(redirect(ROOT)))

    for path in (ROOT, f"{ROOT}/", ROOT + "/{view}"):
        app.add_api_route(path, door.enter, methods=["GET", "POST"], include_in_schema=False)


class _Door:
    def __init__(self, front: Front, site: Site) -> None:
        self._front, self._site = front, site
        self._sessions: TTLCache[str, Scope] = TTLCache(_SESSIONS, _SESSION_SECONDS)
        self._strangers = Lane(_KEY_FORMS, _KEY_FORMS * _KEY_FORM_BYTES, _KEY_FORM_BYTES)

    async def enter(self, request: Request) -> Response:
        fields = fields_in(request.scope["query_string"])
        visit = Visit(self._site, request.path_params.get("view", ""), fields, request.method == "POST")
        try:
            if visit.is_post and not is_same_origin(request.headers):
                raise HTTPException(403, "Origin: Another site's page sent this form")
            if visit.is_post and visit.view in ("key", "leave"):
                return await self._sign_in_or_out(request, visit)
            return await self._serve(request, visit)
        except HTTPException as error:
            if error.status_code == 401:
                back = ROOT if visit.is_post else f"{request.url.path}?{request.url.query}".removesuffix("?")
                return response(_reply(visit.page("key", 401, back=back, is_wrong=False)))
            return response(_reply(visit.page("problem", error.status_code, cause=error.detail)))

    async def _serve(self, request: Request, visit: Visit) -> Response:
        session = self._sessions.get(request.cookies.get(_COOKIE, ""))
        # The origin is checked, so a form's content type is no sign of another site.
        headers = {name: value for name, value in request.headers.items() if name != "content-type"}
        scope = session or self._front.access.check(headers)
        writes = visit.is_post and visit.view in _WRITING_VIEWS
        if writes and scope.read_only:
            raise HTTPException(403, "This key is read-only")
        users = None if scope.users is None else tuple(scope.users)
        visit = replace(visit, users=users, can_write=not scope.read_only, has_session=bool(session))
        return await self._front.run(request, Job(partial(_answer, visit), writes, scope))

    async def _sign_in_or_out(self, request: Request, visit: Visit) -> Response:
        self._sessions.pop(request.cookies.get(_COOKIE, ""), None)
        if visit.view == "leave":
            return response(_reply(redirect(ROOT)))
        async with self._strangers.admitted(request) as body:
            form = fields_in(bytes(body))
        back = form.get("back", "")
        back = back if back.startswith(f"{ROOT}/") and back.isascii() and back.isprintable() else ROOT
        offer = form.get("key", "").strip().encode(errors="replace").decode()
        if (scope := scope_of({"x-api-key": offer}, self._front.access.keys)) is None:
            return response(_reply(visit.page("key", 401, back=back, is_wrong=True)))
        self._sessions[token := secrets.token_urlsafe()] = scope
        reply = response(_reply(redirect(back)))
        is_tls = request.url.scheme == "https"
        reply.set_cookie(_COOKIE, token, path=ROOT, secure=is_tls, httponly=True, samesite="lax")
        return reply


def _answer(visit: Visit, memory: "Memory", form: bytes) -> Reply:
    from codemem.inspector import views  # It brings numpy, and the front process imports this module.

    return _reply(views.answer(visit, memory, form))


def _reply(page: Page) -> Reply:
    kind = {"Location": page.location} if page.location else {"Content-Type": "text/html; charset=utf-8"}
    return Reply(page.status, page.html.encode(), _HEADERS | kind)
