"""Invented sessions whose every message names its user and request, and an audit of what a store holds."""

import json
import lzma
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path

from figures import Figure

from codemem.model.record_codec import unpack_records
from codemem.model.records import Message, text_of
from codemem.sources.cleaning import storable
from codemem.store.layout import Layout

MARKED_USER = re.compile(rb"zq(\d+)u\d+r")
_BLANK = "@MARK@"
_SYLLABLES = [onset + vowel for onset in "bcdfglmnprstv" for vowel in ("a", "e", "i", "o", "u", "er", "on")]
_COMMON = (
    "the a to is in of when and with not for value error file test type name list field return model data "
    "should none default key string empty missing wrong request path query cache option index parse config"
)
_WORDS, _PATHS, _SYMBOLS = 50_000, 5_000, 30_000

Template = Sequence[bytes]
"""A session's messages as JSON, with a blank for the marker."""


class Zipf:
    def __init__(self, items: Sequence[str], rng: random.Random) -> None:
        self._items, self._rng = items, rng
        self._weights = list(accumulate(1 / rank for rank in range(1, len(items) + 1)))

    def take(self, count: int) -> list[str]:
        return self._rng.choices(self._items, cum_weights=self._weights, k=count)

    def one(self) -> str:
        return self.take(1)[0]


class Inventor:
    """A project whose words, paths and symbols follow Zipf's law."""

    def __init__(self, seed: int = 0) -> None:
        self.rng = rng = random.Random(seed)
        rare = ["".join(rng.choices(_SYLLABLES, k=rng.randint(2, 3))) for _ in range(_WORDS)]
        self.words = Zipf(_COMMON.split() + rare, rng)
        self.paths = Zipf([f"src/{rng.choice(rare[:60])}/{word}.py" for word in rare[:_PATHS]], rng)
        self.symbols = Zipf([f"{self.words.one()}_{word}" for word in rare[:_SYMBOLS]], rng)

    def prose(self, words: int) -> str:
        return " ".join(self.words.take(words)).capitalize() + "."

    def code(self, lines: int) -> list[str]:
        return [
            "    {} = {}({}, {})".format(self.words.one(), self.symbols.one(), *self.words.take(2))
            for _ in range(lines)
        ]

    def task(self) -> str:
        return f"Fix {self.symbols.one()}: {self.prose(8)}\n\n{self.prose(60)} See {self.paths.one()}."

    def session(self, reads: int) -> Template:
        """A bug fix. With 40 files read it has about 130 messages and 110 kB, as real ones do."""
        path, symbol, (old, new) = self.paths.one(), self.symbols.one(), self.code(2)
        test = {"command": f"pytest tests/test_{symbol}.py"}
        failure = f"FAILED tests/test_{symbol}.py::test_{symbol} - ValueError: {self.prose(5)}"
        turns = [("user", self.task())]

        def step(tool: str, arguments: dict[str, str], result: str) -> None:
            turns.append(("assistant", f"[thinking] {self.prose(40)}"))
            turns.append(("assistant", f"[tool_use {tool}] {json.dumps(arguments)}"))
            turns.append(("user", f"[tool_result] {result}"))

        for read in [*self.paths.take(reads), path][1:]:
            lines = enumerate(
                [f"def {symbol if read == path else self.symbols.one()}():", old, *self.code(40)], 1
            )
            step("Read", {"file_path": read}, "\n".join(f"{number:6}\t{line}" for number, line in lines))
        step("Bash", test, f"{failure}\n=== 1 failed, 7 passed in 0.31s ===")
        step("Edit", {"file_path": path, "old_string": old, "new_string": new}, "The file has been updated.")
        step("Bash", test, "=== 8 passed in 0.29s ===")
        return template([*turns, ("assistant", f"The cause is that {self.prose(30)}")])


def template(turns: Sequence[tuple[str, str]]) -> Template:
    """The marker ends each message, and also the task's first line, which cards show."""
    title, newline, rest = turns[0][1].partition("\n")
    turns = [(turns[0][0], f"{title} {_BLANK}{newline}{rest}"), *turns[1:]]
    return [json.dumps({"role": role, "content": f"{text}\n{_BLANK}"}).encode() for role, text in turns]


def read_suite(path: Path) -> tuple[list[Template], list[str]]:
    """The sessions and queries of JSON Lines whose rows have `messages` or a `query`."""
    with (lzma.open if path.suffix == ".xz" else open)(path, "rt", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    sessions = [row["messages"] for row in rows if row.get("messages")]
    templates = [template([(m["role"], m["content"]) for m in messages]) for messages in sessions]
    return templates, [row["query"] for row in rows if "query" in row]


def user_id(user: int) -> str:
    return f"user-{user}"


def search_body(user: int, query: str) -> bytes:
    return json.dumps({"user_id": user_id(user), "query": query}).encode()


@dataclass(frozen=True)
class Add:
    user: int
    session: str
    """The marker of the session's first Add."""
    marker: str
    messages: Template

    def body(self) -> bytes:
        ids = json.dumps(
            {"user_id": user_id(self.user), "session_id": self.session, "request_id": self.marker}
        )
        messages = b",".join(self.messages).replace(_BLANK.encode(), self.marker.encode())
        return b'%s, "messages": [%s]}' % (ids[:-1].encode(), messages)


def adds_of(user: int, numbers: Iterator[int], messages: Template, pieces: int = 1) -> list[Add]:
    """One session, as Adds that must be sent in order."""
    cuts = sorted({len(messages) * piece // pieces for piece in range(pieces + 1)})
    markers = [f"zq{user}u{next(numbers)}r" for _ in cuts[1:]]
    return [
        Add(user, markers[0], marker, messages[start:stop])
        for marker, (start, stop) in zip(markers, pairwise(cuts), strict=True)
    ]


def audit(home: Path, acknowledged: Sequence[Add]) -> Figure:
    """Compare these users' tables, message by message and in order, with what was acknowledged."""
    sent: dict[int, dict[str, list[Add]]] = defaultdict(lambda: defaultdict(list))
    for add in acknowledged:
        sent[add.user][add.session].append(add)
    total = lost = extra = disordered = 0
    for user, sessions in sent.items():
        stored = _stored(home, user)
        for session in sessions.keys() | stored.keys():
            found = stored.get(session, [])
            messages = [m for add in sessions.get(session, []) for m in json.loads(add.body())["messages"]]
            texts = [message["content"] for message in messages]
            if texts != found:  # Redaction is slow, and seldom the difference.
                texts = [text_of(r) for r in storable([Message(m["role"], m["content"]) for m in messages])]
            total += len(texts)
            lost += (Counter(texts) - Counter(found)).total()
            extra += (Counter(found) - Counter(texts)).total()
            disordered += texts != found and Counter(texts) == Counter(found)
    return Figure(
        f"{len(acknowledged)} acknowledged Adds with {total} messages: {lost} lost or changed, "
        f"{extra} doubled or stray, {disordered} sessions out of order",
        total > 0 and not (lost or extra or disordered),
    )


def _stored(home: Path, user: int) -> dict[str, list[str]]:
    from codemem.store.log import Log  # Takes seconds, which `--help` should not.
    from codemem.store.tables import Tables

    sessions: dict[str, list[str]] = defaultdict(list)
    for entry in Log.open(Tables(Layout(home)), user_id(user)).entries(1):
        for addition in entry.primary.additions:
            # Adds only append, so heeding `offset` would hide a row that is there twice.
            sessions[addition.session_id] += map(text_of, unpack_records(addition.records))
    return sessions
