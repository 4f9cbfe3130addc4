"""The inspector's routes. A browser cannot send a key as a header, so it trades the key for a cookie."""

import asyncio
import hashlib
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from importlib.resources import files
from typing import TYPE_CHECKING

from cachetools import TTLCache
from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException

from codemem.inspector.pages import ONCE, ROOT, Page, Site, Visit, fields_in, redirect
from codemem.server.access import is_same_origin
from codemem.server.admission import Lane
from codemem.server.front import Front, response
from codemem.server.jobs import Job
from codemem.server.keys import Scope
from codemem.server.replies import Reply
from codemem.server.sign_ins import SignIns

if TYPE_CHECKING:
    from codemem.memory import Memory

_COOKIE = "codemem_session"
_SENT_FORMS, _SENT_FORM_SECONDS = 1_000, 60
_KEY_FORMS, _KEY_FORM_BYTES = 64, 32_768  # Anyone can send these, so they have a small lane of their own.
_WRITING_VIEWS = ("feedback", "forget", "note", "retire", "restore")
_STATIC = {"style.css": "text/css", "page.js": "text/javascript", "icon.svg": "image/svg+xml"}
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
        self._sign_ins = SignIns(front.access.keys)
        self._sent: TTLCache[tuple[Scope, bytes], asyncio.Task[Reply]] = TTLCache(
            _SENT_FORMS, _SENT_FORM_SECONDS
        )
        self._strangers = Lane(_KEY_FORMS, _KEY_FORMS * _KEY_FORM_BYTES, _KEY_FORM_BYTES)

    async def enter(self, request: Request) -> Response:
        fields = fields_in(request.scope["query_string"])
        visit = Visit(self._site, request.path_params.get("view", ""), fields, request.method == "POST")
        try:
            if visit.is_post and not _is_own_form(request.headers):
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
        session = self._sign_ins.scope_of(request.cookies.get(_COOKIE, ""))
        # The origin is checked, so a form's content type is no sign of another site.
        headers = {name: value for name, value in request.headers.items() if name != "content-type"}
        scope = session or self._front.access.check(headers)
        visit = replace(
            visit,
            users=self._site.users if scope.users is None else tuple(scope.users),
            can_write=self._site.can_write and not scope.read_only,
            has_session=bool(session),
        )
        if visit.view in _WRITING_VIEWS and not visit.can_write:
            return response(_reply(visit.page("problem", 403, cause="This key or store is read-only")))
        job = Job(partial(_answer, visit), visit.is_post and visit.view in _WRITING_VIEWS, scope)
        if job.writes and ONCE in visit.fields:
            return await self._run_once(request, job)
        return await self._front.run(request, job)

    async def _run_once(self, request: Request, job: Job) -> Response:
        """The second click of a double one gets the answer to the first."""
        async with self._front.lanes[job.writes].admitted(request) as body:
            form = job.scope, hashlib.sha256(request.scope["query_string"] + b"\0" + body).digest()
            if (sent := self._sent.get(form)) is None:
                sent = self._sent[form] = asyncio.create_task(self._front.workers.run(job, body))
            reply = await asyncio.shield(sent)
        if reply.status_code >= 400:
            self._sent.pop(form, None)
        return response(reply)

    async def _sign_in_or_out(self, request: Request, visit: Visit) -> Response:
        self._sign_ins.end(request.cookies.get(_COOKIE, ""))
        if visit.view == "leave":
            reply = response(_reply(redirect(ROOT)))
            reply.delete_cookie(_COOKIE, path=ROOT)
            reply.headers["Clear-Site-Data"] = '"cache"'
            return reply
        async with self._strangers.admitted(request) as body:
            form = fields_in(bytes(body))
        back = form.get("back", "")
        back = back if back.startswith(f"{ROOT}/") and back.isascii() and back.isprintable() else ROOT
        offer = form.get("key", "").strip().encode(errors="replace").decode()
        if (token := self._sign_ins.begin(offer)) is None:
            return response(_reply(visit.page("key", 401, back=back, is_wrong=True)))
        reply = response(_reply(redirect(back)))
        # Behind a proxy, only the browser knows that it used TLS.
        is_tls = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:")
        reply.set_cookie(_COOKIE, token, path=ROOT, secure=is_tls, httponly=True, samesite="lax")
        return reply


def _is_own_form(headers: Mapping[str, str]) -> bool:
    """A proxy may put its own name in `Host`. No page of another site can set the other two headers."""
    named = {**headers, "host": headers.get("x-forwarded-host", "").partition(",")[0].strip()}
    return is_same_origin(headers) or headers.get("sec-fetch-site") == "same-origin" or is_same_origin(named)


def _answer(visit: Visit, memory: "Memory", form: bytes) -> Reply:
    from codemem.inspector import views  # It brings numpy, and the front process imports this module.

    return _reply(views.answer(visit, memory, form))


def _reply(page: Page) -> Reply:
    kind = {"Location": page.location} if page.location else {"Content-Type": "text/html; charset=utf-8"}
    kept = {"Cache-Control": "private, max-age=0"} if page.has_no_address else {}
    return Reply(page.status, page.html.encode(), _HEADERS | kind | kept)
