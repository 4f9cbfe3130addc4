"""Parsers of plain text, seeded with the strings of their tests."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

from parser_inputs import DOORS, add, exchange, texts_in

from codemem.agents.hook.cues import failure_in, task_in
from codemem.agents.setup.program import hook_program
from codemem.checkout.excerpts import excerpt_outline
from codemem.checkout.identity import remote_identity
from codemem.distill.distiller import distill
from codemem.distill.lessons.rule_wording import rule_features
from codemem.errors import InvalidInput
from codemem.inspector.markup import card_runs
from codemem.inspector.pages import fields_in
from codemem.knowledge.notes import read_paths
from codemem.knowledge.questions import asked_in
from codemem.knowledge.stances import clash_of, stance_of
from codemem.knowledge.timeline import read_filters
from codemem.model.records import Message, ToolCall, ToolResult
from codemem.parsing import listings, path_mentions
from codemem.parsing.apply_patch import parse_apply_patch
from codemem.parsing.commands import job_of
from codemem.parsing.commit_messages import revert_reason, without_trailers
from codemem.parsing.commit_output import commits_made
from codemem.parsing.diffs import format_diff, parse_diffs, strip_diffs
from codemem.parsing.globs import bears_on
from codemem.parsing.imports import imports_in
from codemem.parsing.inert import inert, inert_line
from codemem.parsing.languages import language_of
from codemem.parsing.obstacles import obstacle_in
from codemem.parsing.own_words import own_sentences
from codemem.parsing.paths import role
from codemem.parsing.release_tags import comparable_numbers, release_in
from codemem.parsing.scripts import script_edits
from codemem.parsing.secrets import redact, redact_arguments, redact_lines
from codemem.parsing.symbols import outline, symbols_in, with_symbols
from codemem.parsing.testlogs import read_test_log
from codemem.parsing.times import span_of
from codemem.parsing.traces import error_signature, final_failure, find_failures
from codemem.parsing.versions import release_number, repo_name, stated_version, version_in_run
from codemem.search.failure_query import condensed
from codemem.search.query import read_query, sendable
from codemem.sources.cleaning import storable
from codemem.sources.echoes import without_cards
from codemem.sources.exclusions import Exclusions
from codemem.sources.notices import job_status, running_session, shown_in, started_job
from codemem.sources.powershell import as_bash
from codemem.sources.results import unwrap
from fuzzing import SEPARATOR, Target, on_text, parts_of
from tests import sessions

_SUFFIXES = ("py", "js", "ts", "go", "rs", "java", "c", "cpp", "rb", "php", "cs", "kt")
_SOURCE = "import os\n\ndef total(items):\n    return sum(items) + 1\n"
_LOGS = "parsing/logs/*"
_NOW = datetime(2026, 3, 31, 12)
_FIX = SEPARATOR.join(
    message.text
    for message in (
        Message("user", sessions.TASK),
        *exchange("Read", "1\tdef total(items):\n2\t" + sessions.OLD, file_path="cart/pricing.py"),
        *exchange("Bash", sessions.FAILED, command=sessions.COMMAND),
        *exchange("Edit", "The file has been updated.", **sessions.edit(sessions.ROOT)),
        *exchange("Bash", sessions.PASSED, command=sessions.COMMAND),
        *exchange("Bash", sessions.DIFF, command="git diff"),
        Message("assistant", sessions.ANSWER),
    )
)
_TIMES = ("2026-01-31", "2026-01-31T09:00+01:00", "2026-01", "yesterday", "monday", "2 weeks ago", "3 months")
_PATTERNS = ("src/**/*.py", "pages/[id].tsx", "!a/[b-d]?/", "/docs/\\#*")


def diffs(text: str) -> None:
    format_diff([with_symbols(change) for change in parse_diffs(text)])
    strip_diffs(text)
    parse_apply_patch(text)
    DOORS["exclusions"](text)


def shell(text: str) -> None:
    command, _, output = text.partition(SEPARATOR)
    add(
        *exchange("Write", "Done", file_path="a.py", content=_SOURCE),
        *exchange("Bash", output, command=command),
    )


def sed(text: str) -> None:
    quoted = text.replace("'", "'\\''")
    shell("; ".join(f"{program} '{quoted}' a.py" for program in ("sed -i", "sed -Ei", "perl -pi -e")))


def traces(text: str) -> None:
    for failure in [*find_failures(text), final_failure(text)]:
        error_signature(failure.error)


def symbols(text: str) -> None:
    path = f"a.{_SUFFIXES[len(text) % len(_SUFFIXES)]}"
    outline(path, text)
    symbols_in(path, [line or None for line in text.split("\n")])
    imports_in(path, text)
    if language := language_of(path):
        excerpt_outline(language, text.split("\n"), "total")


def chat(text: str) -> None:
    parts = text.split(SEPARATOR)
    distill(storable(Message("assistant" if at % 2 else "user", part) for at, part in enumerate(parts)))


def lessons(text: str) -> None:
    for sentence in own_sentences(text):
        rule_features(sentence)
        clash_of(stance_of(sentence), stance_of(text))
    asked_in(text)
    job_of(text)


def scripts(text: str) -> None:
    if script_edits(text):
        shell(f"python - <<'END'\n{text}\nEND")


def secrets(text: str) -> None:
    redact(text)
    redact_lines(text.split("\n"))
    redact_arguments(text.split(" "))


def outputs(text: str) -> None:
    for read in (
        *(obstacle_in, job_status, running_session, shown_in, started_job),
        *(path_mentions.files_committed_anew, path_mentions.uncommitted_files, listings.search_views),
    ):
        read(text)
    unwrap(ToolResult(text))
    listings.numbered_views("a.py", text)
    commits_made("git commit -m a", text)
    path_mentions.paths_from_root("git status", text)


def prompts(text: str) -> None:
    task_in(text)
    DOORS["prompt"](text)
    DOORS["prose"](text)


def queries(text: str) -> None:
    read_query(text)
    sendable(text)
    condensed(text)


def versions(text: str) -> None:
    for read in (stated_version, repo_name, release_number, release_in, remote_identity, role):
        read(text)
    first, second = parts_of(text, 2)
    comparable_numbers(first, second or "v1.2.3")
    version_in_run(first, second)
    revert_reason(without_trailers(text))


def filters(text: str) -> None:
    span_of(text, _NOW)
    for name in ("since", "until", "path"):
        with suppress(InvalidInput):
            read_filters({name: text}, None, lambda _: None)


def globs(text: str) -> None:
    pattern, path = parts_of(text, 2)
    path = path or "src/cart/pricing.py"
    try:
        patterns = read_paths(pattern.split("\n"))
    except InvalidInput:
        patterns = ()
    bears_on(patterns, path)  # What was accepted must match without an error.
    with suppress(InvalidInput):
        records = [ToolCall("Read", {"file_path": path}, "1"), Message("user", path)]
        list(Exclusions(pattern.split("\n")).applied(records))


def cards(text: str) -> None:
    without_cards(text)
    inert_line(text)
    list(card_runs(inert(text)))
    fields_in(text.encode())


def other_shells(text: str) -> None:
    as_bash(text)
    hook_program(text)
    add(*exchange("PowerShell", "ok", command=text))


def _target(run: Callable[[str], object], *tests: str, more: tuple[str, ...] = ()) -> Target:
    return Target(on_text(run), lambda: [*texts_in(*tests), *more])


TARGETS = {
    "diffs": _target(diffs, "parsing/test_diffs.py", "parsing/test_apply_patch.py"),
    "shell": _target(shell, "parsing/test_shell.py", "sources/test_terminal.py"),
    "other_shells": _target(other_shells, "agents/test_install.py", "sources/test_tools.py"),
    "sed": _target(sed, "parsing/test_sed.py"),
    "scripts": _target(scripts, "parsing/test_scripts.py"),
    "testlogs": _target(read_test_log, _LOGS, "parsing/test_testlogs.py", "parsing/test_runners.py"),
    "traces": _target(traces, _LOGS, "parsing/test_traces.py"),
    "failures": _target(lambda text: failure_in("make", text, 1), _LOGS, "agents/test_hook_cues.py"),
    "outputs": _target(
        outputs, "parsing/test_l*.py", "parsing/test_path_mentions.py", "sources/test_runs.py"
    ),
    "secrets": _target(secrets, "parsing/test_secrets.py"),
    "symbols": _target(symbols, "parsing/test_symbols.py"),
    "chat": _target(chat, "sources/test_reader.py", "sources/test_echoes.py", more=(_FIX,)),
    "prompts": _target(
        prompts, "parsing/test_prompts.py", "distill/cause/*.py", "distill/tasks/test_titles.py"
    ),
    "lessons": _target(lessons, "parsing/test_lesson_parsers.py", "distill/lessons/*.py", "knowledge/*.py"),
    "queries": _target(queries, "parsing/test_requests.py", "parsing/test_versions.py", "search/*.py"),
    "versions": _target(
        versions,
        "parsing/test_versions.py",
        "parsing/test_release_tags.py",
        "parsing/test_commit_messages.py",
    ),
    "filters": _target(filters, "knowledge/test_filters.py", more=_TIMES + _PATTERNS),
    "globs": _target(globs, "sources/test_exclusions.py", more=_PATTERNS),
    "cards": _target(cards, "sources/test_echoes.py", "parsing/test_inert.py", "search/test_cards.py"),
}
