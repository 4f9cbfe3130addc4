"""Changes to JSON that leave it JSON. Changes to its bytes seldom get past the decoder."""

import json
import random
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

import atheris

_BYTEWISE_SHARE = 0.15
_ODD = (
    *(None, True, False, 0, -1, 1.5, 2**31, 2**63, -(2**63) - 1, 10**30, 10**400, 1e308, float("nan")),
    *("", " ", "\n", "\0", "\ud800", "²", "9" * 5000, "~nobody-here/a", "../..", "/", "C:\\", "[", "a" * 300),
    *("0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "{}", "[]", "[" * 2000),
    *([], [[]], [None], [{}], ["a", "b"], {}, {"": {}}, json.loads("[" * 300 + "]" * 300)),
)

Place = tuple[Any, Any]
"""A list or an object, and an index or a key in it."""


def mutated(data: bytes, max_size: int, seed: int) -> bytes:
    """`data` is one value, or one on each line."""
    rng = random.Random(seed)
    if rng.random() > _BYTEWISE_SHARE:
        try:
            rows = [json.loads(line) for line in data.splitlines()]
            for _ in range(rng.choice((1, 1, 2, 4))):
                _change(list(_places(rows)), rng)
            if len(changed := "\n".join(map(json.dumps, rows)).encode()) <= max_size:
                return changed
        except (ValueError, IndexError, RecursionError):
            pass
    return atheris.Mutate(data, max_size)


def _places(holder: Any) -> Iterator[Place]:
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list) and holder[key] != _ODD[-1]:
            yield from _places(holder[key])


def _change(places: list[Place], rng: random.Random) -> None:
    (holder, key), (other, other_key) = rng.choice(places), rng.choice(places)
    match rng.randrange(8):
        case 0:
            del holder[key]
        case 1:
            holder[key] = deepcopy(other[other_key])
        case 2 if isinstance(holder, list):
            holder.insert(key, deepcopy(rng.choice(holder)))
        case 2:
            holder[str(other_key)] = deepcopy(other[other_key])
        case 3 if isinstance(holder, dict):
            holder[_mutated_text(key)] = deepcopy(holder[key])
        case 4 | 5 | 6 if isinstance(holder[key], str):
            holder[key] = _mutated_text(holder[key])
        case _:
            holder[key] = deepcopy(rng.choice(_ODD))


def _mutated_text(text: str) -> str:
    data = text.encode(errors="replace")
    return atheris.Mutate(data, len(data) + 64).decode(errors="replace")
