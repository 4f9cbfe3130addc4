"""The parsers behind rules, commands, relations and filters."""

from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.parsing.commands import job_of
from codemem.parsing.globs import bears_on
from codemem.parsing.imports import imports_in
from codemem.parsing.obstacles import obstacle_in
from codemem.parsing.own_words import own_sentences
from codemem.parsing.times import span_of

NOW = datetime(2026, 3, 11, 15, 30)  # A Wednesday.


def texts(*pieces):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=6), max_size=25).map("".join)


@pytest.mark.parametrize(
    ("command", "purpose", "form"),
    [
        ("uv run pytest tests/a.py -k b", "test", "uv run pytest"),
        ("CI=1 pnpm --filter build-tools test:unit -- a", "test", "CI=1 pnpm --filter build-tools test:unit"),
        ("go test -v -tags=integration ./...", "test", "go test -tags=integration"),
        ("python3 tests/runtests.py cache", "test", "python3 tests/runtests.py"),
        ("npx vitest run src", "test", "npx vitest run"),
        ("cargo clippy --all", "lint", "cargo clippy"),
        ("./gradlew assemble", "build", "./gradlew assemble"),
        ("pnpm api:generate", "generate", "pnpm api:generate"),
        ("python -m sphinx . _build", None, "python"),
        ("gh workflow run build", None, "gh"),
        ("pip install pytest", None, "pip"),
    ],
)
def test_a_command_has_a_purpose_and_a_form(command, purpose, form):
    job = job_of(command)
    assert (job.purpose, job.form) == (purpose, form)


@given(texts("npm ", "run ", "test ", "A=1 ", "'", '"', "-m ", "--filter ", "python ", "/", "-tags "))
def test_a_form_has_only_words_of_its_command(command):
    job = job_of(command)
    assert job is None or all(word in command for word in job.form.split())


@pytest.mark.parametrize(
    ("line", "name", "is_program"),
    [
        ("zsh:1: command not found: yq", "yq", True),
        ("/bin/sh: 1: pytest: not found", "pytest", True),
        ("/usr/bin/python: No module named pytest", "pytest", True),
        ('npm error Missing script: "test"', "test", True),
        ("ModuleNotFoundError: No module named 'yaml'", "yaml", False),
        ("ImportError: No module named yaml", "yaml", False),
        ("Error: Cannot find module '@shop/core'", "@shop/core", False),
    ],
)
def test_an_obstacle_names_what_is_missing(line, name, is_program):
    found = obstacle_in(f"starting\n\x1b[31m{line}\x1b[0m\r\n")
    assert (found.name, found.is_missing_program) == (name, is_program)


@given(texts("command not found", ": ", "No module named ", "'", "\n", "a", "Missing script: "))
def test_an_obstacle_is_one_line_that_holds_its_name(output):
    found = obstacle_in(output)
    assert found is None or ("\n" not in found.line and found.name in found.line)


@given(texts("Always test", ". ", "\n", "\n\n", "```", "> ", ":", '"', "- ", "said", "  ", "# "))
def test_sentences_are_verbatim(message):
    flat = " ".join(message.split())
    assert all(each and " ".join(each.split()) in flat for each in own_sentences(message))


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("2026-02-03", "2026-02-03 00:00", "2026-02-03 23:59"),
        ("2025", "2025-01-01 00:00", "2025-12-31 23:59"),
        ("2026-02", "2026-02-01 00:00", "2026-02-28 23:59"),
        ("2026-02-03T09:15", "2026-02-03 09:15", "2026-02-03 09:15"),
        (" Yesterday ", "2026-03-10 00:00", "2026-03-10 23:59"),
        ("monday", "2026-03-09 00:00", "2026-03-09 23:59"),
        ("last wednesday", "2026-03-04 00:00", "2026-03-04 23:59"),
        ("2 weeks ago", "2026-02-25 00:00", "2026-02-25 23:59"),
        ("3.hours.ago", "2026-03-11 12:30", "2026-03-11 12:30"),
    ],
)
def test_a_time_stands_for_a_span(text, first, last):
    assert [str(datetime.fromtimestamp(each / 1000))[:16] for each in span_of(text, NOW)] == [first, last]


@pytest.mark.parametrize(
    "text", ["", "soon", "2026-02-30", "2026-13", "03/04/2026", "1.2", "99999 years ago"]
)
def test_what_is_no_time_is_not_guessed(text):
    assert span_of(text, NOW) is None


@given(st.datetimes(datetime(1980, 1, 1), datetime(2100, 1, 1)))
def test_days_leave_no_gap(now):
    assert span_of("yesterday", now + timedelta(1)) == span_of(str(now.date()), now)
    assert span_of("yesterday", now)[1] + 1 == span_of("today", now)[0]


@pytest.mark.parametrize(
    ("path", "text", "imported"),
    [
        ("shop/a.py", "from . import (\n    cart,  # old\n    tax,\n)", "shop/tax"),
        ("shop/web/a.py", "from ..cart import total", "shop/cart"),
        ("a.py", "import os, shop.cart as cart", "shop/cart"),
        ("src/web/a.ts", "import {\n  total,\n} from '../cart/index.js'", "src/cart"),
        ("lib/a.js", 'const cart = require("./cart")', "lib/cart"),
        ("main.go", 'import (\n\t"fmt"\n\t"example.org/shop/cart"\n)', "cart"),
        ("src/web/mod.rs", "use crate::{tax, cart::{self, Total}};", "src/cart"),
        ("src/lib.rs", "pub mod cart;", "src/cart"),
        ("src/A.java", "import shop.Cart;", "shop/Cart"),
        ("src/a.c", '#include "cart.h"', "src/cart.h"),
        ("lib/a.rb", "require_relative 'cart'", "lib/cart"),
        ("src/A.php", "use App\\Shop\\Cart;", "Shop/Cart"),
    ],
)
def test_imports_are_read_as_paths(path, text, imported):
    assert imported in [each.path for each in imports_in(path, text)]


@given(
    st.sampled_from(["a.py", "b/a.ts", "a.go", "src/a.rs", "A.java", "a.c", "a.rb", "a.php", "a.txt"]),
    texts("import ", "from ", "use ", "crate", "::", "{", "}", ",", ";", "(", ")", '"', ".", "\n", "a"),
)
def test_a_blank_line_before_changes_no_import(path, text):
    assert imports_in(path, f"\n{text}") == imports_in(path, text)


@pytest.mark.parametrize(
    ("pattern", "path", "holds"),
    [
        ("*.sql", "db/a.sql", True),
        ("db/**", "db", True),
        ("db", "db/a.sql", True),
        ("pages/[id].tsx", "pages/[id].tsx", True),
        ("db/*.sql", "web/db.py", False),
    ],
)
def test_a_pattern_bears_on_a_path(pattern, path, holds):
    assert bears_on([pattern], path) is holds
