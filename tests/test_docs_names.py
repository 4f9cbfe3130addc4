"""All that the manual names exists, and all that is public is in the manual."""

import re
import shlex
import subprocess
import sys
from dataclasses import fields

import click
import pytest

from codemem.cli import main
from codemem.settings import Settings
from tests.manual import HEADING, PAGES, ROOT, blocks, prose, spans, text_of

CALL = re.compile(r"(?:^|&& |\| )(?:[A-Z_]+=\S+ )*(?:codemem|tools/run) +(.+?)(?= &&| \| |$)", re.M)
VARIABLE = re.compile(r"CODEMEM_[A-Z_]*[A-Z]\b")


def calls_in(page):
    """The arguments of every `codemem` command on a page. A synopsis counts with all its options."""
    for text in [*spans(page), *(b.text for b in blocks(page) if b.language in ("sh", ""))]:
        for call in CALL.findall(text.replace("\\\n", " ")):
            yield shlex.split(re.sub(r"[\[\]]", "", call), comments=True)


def parsed(arguments, command=main, path=()):
    """The command that these arguments name. Raises what click would, short of checking values."""
    # A command keeps the help option of its first context, so that must be like the real one.
    context = click.Context(command, **main.context_settings)
    _, rest, _ = command.make_parser(context).parse_args(list(arguments))
    if rest and isinstance(command, click.Group):
        assert rest[0] in command.commands, f"no such command: {rest[0]}"
        return parsed(rest[1:], command.commands[rest[0]], (*path, rest[0]))
    assert not rest, f"too many arguments: {arguments}"
    return path


def commands(group=main, path=()):
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from commands(command, (*path, name))
        else:
            yield (*path, name), command


def flags():
    return [p.opts for _, command in commands() for p in command.params if isinstance(p, click.Option)]


@pytest.mark.parametrize("page", PAGES)
def test_every_command_and_flag_exists(page):
    for arguments in calls_in(page):
        parsed(arguments)
    lone = {span.split()[0] for span in spans(page) if re.match(r"--\w", span)} - {"--build-arg"}  # podman's
    assert lone <= {flag for spellings in flags() for flag in spellings}


def test_the_generated_sections_are_current():
    done = subprocess.run([sys.executable, ROOT / "tools/write_reference.py", "--check"], capture_output=True)
    assert done.returncode == 0, done.stderr


def test_every_command_and_flag_is_documented():
    assert {path for path, _ in commands()} <= set(map(parsed, calls_in("cli")))
    named = set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", text_of("cli")))
    assert [spellings for spellings in flags() if named.isdisjoint(spellings)] == []


def test_the_documented_variables_are_the_real_ones():
    settings = {f"CODEMEM_{field.name.upper()}" for field in fields(Settings)}
    spelled = {name for path in ROOT.glob("codemem/**/*.py") for name in VARIABLE.findall(path.read_text())}
    for_replay = {f"CODEMEM_{name}_FILE" for name in ("PROMPT", "ISSUE", "CARDS")}
    named = {name for page in PAGES for name in VARIABLE.findall(text_of(page))}
    assert named == settings | spelled | for_replay


def test_the_manual_stays_short():
    assert sum(len(text_of(page).split()) for page in PAGES) <= 13_000


@pytest.mark.parametrize("page", PAGES)
def test_every_link_resolves(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", re.sub(r"`[^`\n]+`", "", prose(page))):
        file, _, anchor = target.partition("#")
        path = PAGES[page].parent / file if file else PAGES[page]
        assert path.exists(), target
        if anchor:
            headings = HEADING.findall(prose(path.stem))
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], target


def test_the_readme_lists_every_page():
    assert set(re.findall(r"\(docs/(.+?)\.md\)", prose("README").partition("## Manual")[2])) == set(PAGES) - {
        "README"
    }


@pytest.mark.parametrize("page", PAGES)
def test_every_path_in_this_repository_exists(page):
    # The README's card names an invented project's tests.
    text = "\n".join([*spans(page), *(block.text for block in blocks(page) if block.language == "sh")])
    paths = re.findall(r"(?<![\w./-])(?:tools|tests|codemem|fixtures)/[\w./-]*", text)
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_layout_names_every_module():
    package = ROOT / "codemem"
    modules = {path.name for path in package.iterdir() if path.name[0] != "_" and path.name != "py.typed"}
    assert modules <= set(spans("contributing"))
    named = [span for span in spans("contributing") if re.fullmatch(r"[\w/]+(\.py|/)", span)]
    assert [name for name in named if not ((package / name).exists() or (ROOT / name).exists())] == []
