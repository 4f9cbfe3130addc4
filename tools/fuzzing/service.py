"""What reaches a real store or a server: exports, the bodies of requests, keys and variables."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from unittest.mock import patch

from parser_inputs import TESTS, texts_in

from codemem import Memory
from codemem.backend.messages import OPERATIONS
from codemem.errors import Conflict, FormatError, InvalidInput, NotFound
from codemem.server import operations
from codemem.server.keys import load_keys
from codemem.settings import Settings
from fuzzing import Target, on_text
from tests import sessions

_RELEASED = TESTS / "released" / "format-1"
_HOME = Path("memory")
_INPUTS_A_STORE = 50
_ASKED = {"query": sessions.TASK, "since": "2 weeks ago", "path": "cart/*.py", "top_k": 3, "options": ["a"]}
_SAID = [{"role": "user", "content": sessions.TASK, "timestamp": 1772445600}, *sessions.anthropic()[1:3]]
_BODIES = {
    "add": {"session_id": "s", "messages": _SAID, "repo": {"name": "shop"}, "metadata": {"team": "a"}},
    "search": _ASKED | {"max_chars": 900, "min_score": 0.1, "metadata": {"team": "a"}, "repo": "shop"},
    "remember": {"text": "Always run `make test` first", "path": ["cart/*"], "always": True, "author": "a"},
    "notes": {"path": "cart/pricing.py"},
    "brief": {"path": "cart/pricing.py", "symbol": "total", "repo": "shop"},
    "history": {"path": "cart/pricing.py", "line": 2, "code": sessions.NEW, "limit": 3},
    "log": {"until": "2031-01-31", "author": "a", "agent": "codex", "limit": 3},
    "show": {"id": "abcdef"},
    "feedback": {"id": "abcdef", "helpful": True},
    "forget": {"session_id": "s"},
}


class _Store:
    """It is begun anew now and then, so that it stays small."""

    def __init__(self) -> None:
        self._memory: Memory | None = None
        self._uses = 0

    @contextmanager
    def in_use(self) -> Iterator[Memory]:
        if self._memory is None or self._uses % _INPUTS_A_STORE == 0:
            if self._memory:
                self._memory.close()
            shutil.rmtree(_HOME, ignore_errors=True)
            self._memory = Memory(settings=Settings(_HOME.absolute(), embedder="none"))
            self._memory.add(user_id="ann", session_id="first", messages=sessions.anthropic())
        self._uses += 1
        with suppress(InvalidInput, NotFound, Conflict, FormatError):
            yield self._memory


_STORE = _Store()


def exports(text: str) -> None:
    with _STORE.in_use() as memory:
        user_id = os.urandom(4).hex()
        memory.import_lines(text.split("\n"), user_id=user_id)
        memory.search(user_id=user_id, query=sessions.TASK)
        list(memory.export(user_id=user_id))


def _exports() -> Iterator[str]:
    header, *lines = (_RELEASED / "export.jsonl").read_text().splitlines()
    yield from (
        f"{header}\n{line}\n{json.dumps({'end': int('source' in json.loads(line))})}" for line in lines
    )
    with _STORE.in_use() as memory:
        memory.add(user_id="bob", session_id="s", messages=_SAID)
        memory.remember(user_id="bob", **_BODIES["remember"])
        yield "".join(memory.export(user_id="bob"))


def request(data: bytes) -> None:
    """The route is on the first line, and the body on the second."""
    first, _, body = data.partition(b"\n")
    route = first.decode(errors="replace").strip('"')
    if route in _BODIES:
        work = getattr(operations, route)
    elif route.removeprefix("/v1/") in OPERATIONS:
        work = partial(operations.call, route.removeprefix("/v1/"))
    else:
        return
    with _STORE.in_use() as memory:
        json.dumps(work(memory, body), allow_nan=False)


def _public_requests() -> list[str]:
    return [sessions.jsonl([route, {"user_id": "ann", **body}]) for route, body in _BODIES.items()]


def _client_requests() -> list[str]:
    rows = map(json.loads, (_RELEASED / "exchanges.jsonl").read_text().splitlines())
    return [sessions.jsonl([row["route"], row["body"]]) for row in rows]


def configuration(data: bytes) -> None:
    (keys := Path("keys.toml")).write_bytes(data)
    with suppress(InvalidInput):
        load_keys(Settings(keys_file=keys))
    for name in ("HOME", "URL", "STORE", "EMBEDDER", "WORKERS", "MIN_SCORE"):
        value = os.fsdecode(data.replace(b"\0", b""))
        with patch.dict(os.environ, {f"CODEMEM_{name}": value}), suppress(InvalidInput):
            Settings.from_env()


TARGETS = {
    "exports": Target(on_text(exports), _exports, is_json=True),
    "requests": Target(request, _public_requests, is_json=True),
    "client_requests": Target(request, _client_requests, is_json=True),
    "configuration": Target(configuration, lambda: texts_in("server/test_keys.py", "test_settings.py")),
}
