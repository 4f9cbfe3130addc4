"""A visit to the inspector, its addresses, and the page that answers it."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, urlencode

from jinja2 import Environment

from codemem.inspector import markup

if TYPE_CHECKING:
    from codemem.local.project import Project
    from codemem.memory import Memory
    from codemem.model.episodes import Episode

ROOT = "/ui"
PAGE_SIZE = 50
ONCE = "once"
"""The field that tells a form which is sent again from a new one."""


@dataclass(frozen=True, slots=True)
class Site:
    """What the inspector was started with. No request can change it, so none can make it read a path."""

    home: Path
    user: str | None = None
    checkout: Path | None = None
    """The code of `user`, against which freshness is checked."""
    min_score: float | None = None
    users: tuple[str, ...] | None = None
    can_write: bool = True
    """These two are what the memory allows, whatever the visitor's key does."""


@dataclass(frozen=True, slots=True)
class Visit:
    site: Site
    view: str
    fields: Mapping[str, str] = field(default_factory=dict)
    is_post: bool = False
    users: tuple[str, ...] | None = None
    """Those that the visitor's key is limited to."""
    can_write: bool = True
    has_session: bool = False

    @property
    def user(self) -> str | None:
        return self.fields.get("user")

    @property
    def checkout(self) -> Path | None:
        return self.site.checkout if self.user == self.site.user else None

    def text(self, name: str) -> str:
        return self.fields.get(name, "").replace("\r\n", "\n")

    def number(self, name: str) -> int:
        text = self.text(name)
        return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else 0

    def project(self, memory: "Memory", user: str) -> "Project":
        from codemem.local.project import Project  # The front process imports this module.

        return Project.open(user, self.checkout, memory) if self.checkout else Project(memory, user, None)

    def action(self, view: str, **fields: object) -> str:
        """The address for a form that must count once, however often it is sent."""
        return self.url(view, **fields, **{ONCE: secrets.token_hex(8)})

    def url(self, view: str, **fields: object) -> str:
        """The address of a view, for the same user unless `fields` name another."""
        named = {"user": self.user} | {
            name: value for name, value in fields.items() if value != "" or name == "user"
        }
        query = urlencode(
            {name: value for name, value in named.items() if value is not None}, errors="surrogatepass"
        )
        return f"{ROOT}/{view}?{query}".removesuffix("?")

    def page(self, template: str, status: int = 200, **values: object) -> "Page":
        return Page(
            status, markup.render(_templates(), f"{template}.html", visit=self, url=self.url, **values)
        )


@dataclass(frozen=True, slots=True)
class Page:
    status: int
    html: str = ""
    location: str = ""
    has_no_address: bool = False
    """A browser can go back to it only if it has kept it."""


def redirect(location: str) -> Page:
    return Page(303, location=location)


def fields_in(form: bytes) -> dict[str, str]:
    """An id may hold lone surrogates, and keeps them on its way through an address."""
    text = form.decode("latin-1")
    try:
        return dict(parse_qsl(text, keep_blank_values=True, errors="surrogatepass"))
    except UnicodeError:
        return dict(parse_qsl(text, keep_blank_values=True))


def _kind_of(episode: "Episode") -> str:
    from codemem.search.cards import kind_of  # It brings numpy, and the front process draws pages too.

    return kind_of(episode)


@cache
def _templates() -> Environment:
    templates = markup.templates("codemem.inspector")
    templates.globals["page_size"] = PAGE_SIZE
    templates.filters["kind_of"] = _kind_of
    templates.filters["day"] = lambda time: datetime.fromtimestamp(time // 1000, UTC).date().isoformat()
    return templates
