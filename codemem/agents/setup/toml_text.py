"""TOML in which codemem's server is added, changed or removed, and all else keeps its bytes."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Array

from codemem.agents.setup.part import Data, Malformed
from codemem.agents.setup.servers import NAME

EMPTY = ""
_TABLE = "mcp_servers"
_LINE_ITEMS = 4
# Our table or one below it, from the blank line before it to its last key. Comments after that are
# about what follows.
_OUR_TABLE = re.compile(
    rf"""(?:\A|(?:\r?\n){{1,2}})[ \t]*\[{_TABLE}\.["']?{NAME}["']?[.\]][^\r\n]*
    (?:(?:\r?\n[ \t]*+(?:\#[^\r\n]*+)?)++[^\s\[][^\r\n]*)*""",
    re.VERBOSE,
)


def parse(text: str) -> Data:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise Malformed(f"is not valid TOML ({error})") from None


def rewrite(text: str, new: Data) -> str:
    """The least intrusive edit that is seen to give the right value."""
    with suppress(TOMLKitError):
        for candidate in _edits(text, new):
            with suppress(Malformed):
                if _meaning(parse(candidate)) == _meaning(new):
                    return candidate
    raise Malformed(f'spells "{_TABLE}" in a way that codemem cannot edit; use one [{_TABLE}.NAME] a server')


def _meaning(data: Data) -> Data:
    """A bare `[mcp_servers]` heading means nothing, and may stay."""
    return {_TABLE: {}} | data


def _edits(text: str, new: Data) -> Iterator[str]:
    # tomlkit would take the comments below a table away with it, and leave its blank line behind.
    old, newline = parse(text), "\r\n" if "\r\n" in text else "\n"
    if NAME not in new.get(_TABLE, {}):
        cut = _OUR_TABLE.sub("", text)
        yield cut.lstrip("\r\n") if text.startswith(f"[{_TABLE}.{NAME}]") else cut
    elif NAME not in old.get(_TABLE, {}):
        yield _appended(text, new[_TABLE][NAME], newline)
    document = tomlkit.parse(text)
    _update(document, old, new)
    edited = document.as_string()
    yield re.sub(r"\r?\n", newline, edited) if text.count("\n") == text.count(newline) else edited


def _appended(text: str, entry: Data, newline: str) -> str:
    lines = [f"[{_TABLE}.{NAME}]"]
    for key, value in entry.items():
        item = tomlkit.item(value)
        if isinstance(item, Array) and len(item) > _LINE_ITEMS:
            item.multiline(True)
        lines += f"{key} = {item.as_string()}".split("\n")
    if not text:
        return newline.join([*lines, ""])
    body = text.removesuffix("\n").removesuffix("\r")
    return newline.join([body, "", *lines]) + text[len(body) :]


def _update(table: Any, old: Data, new: Data) -> None:
    for key in old.keys() - new.keys():
        del table[key]
    for key, value in new.items():
        if old.get(key) == value:
            continue
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            _update(table[key], old[key], value)
        else:
            table[key] = value
