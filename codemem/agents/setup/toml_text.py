"""TOML in which tables and top-level keys are added, changed or removed, and all else keeps its bytes."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from functools import reduce
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Array

from codemem.agents.setup.part import Data, Malformed

Keys = tuple[str, ...]

EMPTY = ""
_LINE_ITEMS = 4
_SCHEMA_LINE = re.compile(r"#:schema.*\n")  # Editors look for it at the very top.
# From the blank line before a table to its last key. Comments after that are about what follows.
_TABLE = re.compile(
    r"""(?:\A|(?:\r?\n){1,2})[ \t]*(?P<heading>\[[^\r\n]*)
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
    for edit in (_by_tables, _by_keys):
        with suppress(TOMLKitError, Malformed):
            if _meaning(parse(edited := edit(text, new))) == _meaning(new):
                return edited
    raise Malformed("spells its tables in a way that codemem cannot edit; give each a [heading] of its own")


def _meaning(data: Data) -> Data:
    """A bare heading, such as `[mcp_servers]`, means nothing, and may stay."""
    inner = {key: _meaning(value) if isinstance(value, dict) else value for key, value in data.items()}
    return {key: value for key, value in inner.items() if value != {}}


def _by_tables(text: str, new: Data) -> str:
    """tomlkit would take the comments below a table away with it, and leave its blank line behind."""
    old = parse(text)
    for key in _settings_only_in(old, new):
        text = re.sub(rf"^{re.escape(key)} *=.*\n?", "", text, count=1, flags=re.MULTILINE)
    settings = _settings_only_in(new, old)
    cut = _without(text, [keys for keys, _ in _tables_only_in(old, new)])
    added, rest = list(_tables_only_in(new, old)), deepcopy(new)
    for key in settings:
        del rest[key]
    for keys, _ in added:
        del reduce(dict.__getitem__, keys[:-1], rest)[keys[-1]]
    edited = cut if _meaning(parse(cut)) == _meaning(rest) else _by_keys(cut, rest)
    edited = _appended(edited, [line for keys, table in added for line in _lines(keys, table)])
    at = schema.end() if (schema := _SCHEMA_LINE.match(edited)) else 0
    return edited[:at] + tomlkit.dumps(settings).replace("\n", _newline(edited)) + edited[at:]


def _settings_only_in(data: Data, other: Data) -> Data:
    return {key: value for key, value in data.items() if key not in other and not isinstance(value, dict)}


def _tables_only_in(data: Data, other: Data, above: Keys = ()) -> Iterator[tuple[Keys, Data]]:
    """One that holds only tables is not listed, but they are."""
    for key, table in data.items():
        if not isinstance(table, dict):
            continue
        if key not in other and not _holds_only_tables(table):
            yield (*above, key), table
        elif isinstance(counterpart := other.get(key, {}), dict):
            yield from _tables_only_in(table, counterpart, (*above, key))


def _holds_only_tables(table: Data) -> bool:
    return bool(table) and all(isinstance(value, dict) for value in table.values())


def _without(text: str, unwanted: list[Keys]) -> str:
    def kept(table: re.Match[str]) -> str:
        keys = _keys_of(table["heading"])
        return "" if any(keys[: len(each)] == each for each in unwanted) else table[0]

    cut = _TABLE.sub(kept, text)
    return cut if text.startswith(("\r", "\n")) else cut.lstrip("\r\n")


def _keys_of(heading: str) -> Keys:
    """Empty for a line of a value that only looks like a heading."""
    keys: Keys = ()
    with suppress(Malformed):
        inner: object = parse(heading)
        while isinstance(inner, dict) and inner:
            [(key, inner)] = inner.items()
            keys += (key,)
    return keys


def _lines(keys: Keys, table: Data) -> Iterator[str]:
    if not _holds_only_tables(table):
        yield from ("", f"[{'.'.join(map(_spelled, keys))}]")
    for key, value in table.items():
        if not isinstance(value, dict):
            item = tomlkit.item(value)
            if isinstance(item, Array) and len(item) > _LINE_ITEMS:
                item.multiline(True)
            yield from f"{_spelled(key)} = {item.as_string()}".split("\n")
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _lines((*keys, key), value)


def _spelled(key: str) -> str:
    return tomlkit.key(key).as_string()


def _appended(text: str, lines: list[str]) -> str:
    if not text:
        return "".join(f"{line}\n" for line in lines[1:])
    body = text.removesuffix("\n").removesuffix("\r")
    return _newline(text).join([body, *lines]) + text[len(body) :]


def _by_keys(text: str, new: Data) -> str:
    document, newline = tomlkit.parse(text), _newline(text)
    _update(document, parse(text), new)
    edited = document.as_string()
    return re.sub(r"\r?\n", newline, edited) if text.count("\n") == text.count(newline) else edited


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _update(table: Any, old: Data, new: Data) -> None:
    for key in old.keys() - new.keys():
        del table[key]
    for key, value in new.items():
        if old.get(key) == value or (key not in old and not _meaning({key: value})):
            continue
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            _update(table[key], old[key], value)
        else:
            table[key] = value
