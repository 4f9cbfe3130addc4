"""Write the manual's generated sections from the code's own help texts, docstrings and schemas.

usage: python tools/write_reference.py [--check]

A section stands between `<!--generated:NAME-->` and `<!--end-->`. With --check nothing is written, and the
exit status is 1 if a page is outdated.
"""

import ast
import inspect
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import MISSING, fields
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Any

import click
from fastapi import FastAPI

from codemem import Memory
from codemem.agents.mcp.tools import Tools
from codemem.cli.group import group
from codemem.server import app, schemas
from codemem.settings import Settings
from codemem.sources.transcripts import FORMATS

DOCS = Path(__file__).resolve().parent.parent / "docs"
SECTION = re.compile(r"(<!--generated:(\w+)-->\n).*?(<!--end-->)", re.DOTALL)
FILTERS = tuple(schemas.Filtered.model_fields)


def first_paragraph(text: str | None) -> str:
    return " ".join(inspect.cleandoc(text or "").partition("\n\n")[0].split())


def quoted(names: Any) -> str:
    return ", ".join(f"`{name}`" for name in names)


def leaves(parent: click.Group, path: str = "codemem") -> Iterator[tuple[str, click.Command]]:
    for name, command in sorted(parent.commands.items()):
        if isinstance(command, click.Group):
            yield from leaves(command, f"{path} {name}")
        else:
            yield f"{path} {name}", command


def commands() -> Iterator[str]:
    """An option that an earlier command has explained is only named, unless it has a short form."""
    explained = set()
    for path, command in leaves(group):
        context = click.Context(command)
        options = [each for each in command.params if isinstance(each, click.Option) and not each.hidden]
        named = [each for each in options if (each.opts[-1], each.help) in explained and not each.opts[1:]]
        yield f"### `{' '.join([path, *command.collect_usage_pieces(context)[1:]])}`\n"
        yield " ".join((command.help or "").split()) + "\n"
        for option in (each for each in options if each not in named):
            spelling, _ = option.get_help_record(context) or ("", "")
            default = f" Default: {option.default}." if option.show_default else ""
            yield f"- `{spelling}`: {option.help}{default}"
        if named:
            yield f"- As above: {quoted(each.opts[-1] for each in named)}"
        if options:
            yield ""
        explained |= {(each.opts[-1], each.help) for each in options}


def settings() -> Iterator[str]:
    [definition] = ast.parse(inspect.getsource(Settings)).body
    meanings = {
        field.target.id: first_paragraph(text.value.value)
        for field, text in pairwise(definition.body)
        if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr)
    }
    for field in fields(Settings):
        default = "" if field.default in (None, MISSING) else f" (default `{field.default}`)"
        yield f"- `CODEMEM_{field.name.upper()}`{default}: {meanings[field.name]}"


def shape_of(schema: dict[str, Any], known: dict[str, Any]) -> str:
    if name := schema.get("$ref", "").rpartition("/")[2]:
        if name in ("Item", "Card"):
            return "item"
        schema = known[name]
    if "$ref" in schema.get("items", {}):
        return f"[{shape_of(schema['items'], known)}]"
    parts = ((name, shape_of(each, known)) for name, each in schema.get("properties", {}).items())
    inside = ", ".join(f"{name}: {shape}" if shape else name for name, shape in parts)
    return inside and f"{{{inside}}}"


def routes() -> Iterator[str]:
    service = FastAPI()
    app.route_memory(service, None)
    app.route_knowledge(service, None)
    document = service.openapi()
    for path, methods in document["paths"].items():
        route = methods["post"]
        body = route["requestBody"]["content"]["application/json"]["schema"]["properties"]
        reply = route["responses"]["200"]["content"]["application/json"]["schema"]
        has_filters = body.keys() >= set(FILTERS)
        own = [name for name in body if name != "user_id" and not (has_filters and name in FILTERS)]
        takes = quoted(own) + " and the filters" * has_filters
        shape = shape_of(reply, document["components"]["schemas"])
        yield f"### `POST {path}`\n\n{route['description']}\n\n- Takes {takes}\n- Returns `{shape}`\n"


def described(*models: Any) -> Iterator[str]:
    found = {
        name: field.description
        for model in models
        for name, field in model.model_fields.items()
        if field.description
        and name != "user_id"
        and not (name in FILTERS and issubclass(model, schemas.Filtered))
    }
    return (f"- `{name}`: {description}" for name, description in found.items())


def members() -> Iterator[str]:
    """Those up to `close` are public."""
    names = [name for name in vars(Memory) if not name.startswith("_")]
    for name in [*takewhile("close".__ne__, names), "close"]:
        member = getattr(Memory, name)
        if isinstance(member, property):
            yield f"- `{name}`: {first_paragraph(member.__doc__)}"
            continue
        _, *given = inspect.signature(member).parameters.values()
        bare = inspect.Signature([each.replace(annotation=each.empty) for each in given])
        is_route = name in (
            "add",
            "search",
            "history",
            "brief",
            "log",
            "notes",
            "remember",
            "feedback",
            "forget",
        )
        yield f"- `{name}{bare}`" + ("" if is_route else f": {first_paragraph(member.__doc__)}")


def mcp_tools() -> Iterator[str]:
    for name, tool in vars(Tools).items():
        if not name.startswith("_"):
            yield f"- `{name}({', '.join(list(inspect.signature(tool).parameters)[1:])})`"


SECTIONS: dict[str, Callable[[], Any]] = {
    "commands": commands,
    "settings": settings,
    "routes": routes,
    "fields": lambda: described(schemas.AddRequest, schemas.SearchRequest),
    "item": lambda: described(schemas.Item),
    "members": members,
    "tools": mcp_tools,
    "formats": lambda: [", ".join(sorted({each.NAME for each in FORMATS}, key=str.lower)) + "."],
}


def filled(section: re.Match[str]) -> str:
    text = "\n".join(SECTIONS[section[2]]()).strip()
    return f"{section[1]}{text}\n{section[3]}"


def main() -> int:
    outdated = []
    for page in sorted(DOCS.glob("*.md")):
        if (text := SECTION.sub(filled, old := page.read_text("utf-8"))) != old:
            outdated.append(page.name)
            if "--check" not in sys.argv:
                page.write_text(text, "utf-8")
    if outdated and "--check" in sys.argv:
        sys.exit(f"Outdated: {', '.join(outdated)}. Run tools/write_reference.py.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
