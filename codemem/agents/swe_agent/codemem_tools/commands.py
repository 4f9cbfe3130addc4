"""The two tools."""

import hashlib
import json
import sys
import threading
import time
from typing import Callable  # noqa: UP035 (the one in collections.abc takes no parameters in 3.5)

from . import repository
from .frames import framed, inert, without_frames
from .service import Problem, post, readable, variable

DEADLINE_SECONDS = 20  # SWE-agent gives a command 30, and ends a run in which several take longer.
_MAX_CARDS = 3
_MAX_CHARS = 6000
_PROBLEM_CHARS = 400


def recall(query: str) -> str:
    if not query:
        raise Problem("usage: codemem_recall <query>")
    user, version = _whose()
    body = {"user_id": user, "query": query, "repo": version, "top_k": _MAX_CARDS, "max_chars": _MAX_CHARS}
    cards = ["[memory " + item["id"] + "]\n" + item["content"] for item in post("/search", body)["data"]]
    if not cards:
        return "codemem: no earlier work fits this query."
    return framed(cards)


def remember(advice: str) -> str:
    """Writes the note that `Memory.remember` would, so that the same advice is kept once."""
    text = without_frames(advice).strip()
    if not text:
        raise Problem("usage: codemem_remember <advice>, in words other than codemem's own cards")
    user, version = _whose()
    name = "note-" + hashlib.sha256(json.dumps([text]).encode()).hexdigest()[:16]
    if post("/v1/session", {"user_id": user, "session_id": name}):
        return "codemem: already remembered."
    version["repo"] = version.pop("name")
    note = {"text": text, "version": version, "time": int(time.time() * 1000)}
    [result] = post("/v1/write", {"user_id": user, "pieces": [[name, False, 0, [["Note", note]]]]})
    if not result["episodes"]:
        raise Problem("the server found nothing to remember in this text")
    return "codemem: remembered."


def main(tool: Callable[[str], str]) -> int:
    text = readable(" ".join(sys.argv[1:])).strip()
    outcomes = [_failure("no answer in " + str(DEADLINE_SECONDS) + " seconds: check CODEMEM_URL")]
    # A socket's timeout would bound neither a name look-up, nor git, nor a reply that trickles in.
    worker = threading.Thread(target=lambda: outcomes.append(_outcome(tool, text)), daemon=True)
    worker.start()
    worker.join(DEADLINE_SECONDS)
    status, output = outcomes[-1]
    sys.stdout.buffer.write(output.encode("utf-8", "replace") + b"\n")
    return status


def _outcome(tool: Callable[[str], str], text: str) -> "tuple[int, str]":
    try:
        return 0, tool(text)
    except Problem as problem:
        return _failure(str(problem))
    except Exception as error:
        return _failure("unexpected " + repr(error) + ": is CODEMEM_URL a codemem server?")


def _failure(cause: str) -> "tuple[int, str]":
    return 1, "codemem: " + inert(" ".join(cause.split())[:_PROBLEM_CHARS])


def _whose() -> "tuple[str, dict[str, str]]":
    root = repository.find_root()
    if not repository.is_enabled(root):
        raise Problem("switched off in this repository by `git config codemem.enabled`")
    user = variable("CODEMEM_USER") or readable(repository.identity(root))
    if not user:
        raise Problem("no git repository with an identity is here: set CODEMEM_USER")
    return user, {part: readable(value) for part, value in repository.version(root).items()}
