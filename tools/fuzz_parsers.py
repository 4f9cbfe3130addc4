"""Fuzz one parser, from the texts of its tests: `python tools/fuzz_parsers.py TARGET [libFuzzer's options]`.

atheris is not in the lock: `uv pip install --python .venv/bin/python atheris`. A run lasts a minute unless
`-max_total_time=SECONDS` is given. An input that raises, or takes over five seconds, ends the run and is
saved as `crash-*` or `timeout-*`; give that file after the target to repeat it.
"""

import json
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["codemem"]):
    from parser_inputs import DOORS, TESTS, add, exchange, raise_swallowed_faults, texts_in

    from codemem.distill.distiller import distill
    from codemem.distill.lessons.rule_wording import rule_features
    from codemem.errors import InvalidInput
    from codemem.knowledge.questions import asked_in
    from codemem.knowledge.stances import clash_of, stance_of
    from codemem.model.records import Message
    from codemem.parsing.apply_patch import parse_apply_patch
    from codemem.parsing.commands import job_of
    from codemem.parsing.diffs import format_diff, parse_diffs, strip_diffs
    from codemem.parsing.imports import imports_in
    from codemem.parsing.own_words import own_sentences
    from codemem.parsing.secrets import redact
    from codemem.parsing.symbols import outline, symbols_in, with_symbols
    from codemem.parsing.testlogs import read_test_log
    from codemem.parsing.times import span_of
    from codemem.parsing.traces import error_signature, final_failure, find_failures
    from codemem.sources.cleaning import storable
    from codemem.sources.files import Evidence, read_file

_OPTIONS = ["-max_total_time=60", "-timeout=5", "-max_len=8192", "-print_final_stats=1"]
_SUFFIXES = ("py", "js", "ts", "go", "rs", "java", "c", "cpp", "rb", "php", "cs", "kt")
_NEXT_MESSAGE = "\x1e"
_SOURCE = "import os\n\ndef total(items):\n    return sum(items) + 1\n"
_LOGS = "parsing/logs/*"


def diffs(text: str) -> None:
    format_diff([with_symbols(change) for change in parse_diffs(text)])
    strip_diffs(text)
    parse_apply_patch(text)
    DOORS["exclusions"](text)


def shell(text: str) -> None:
    command, _, output = text.partition(_NEXT_MESSAGE)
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


def transcripts(text: str) -> None:
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file, suppress(InvalidInput):
        file.write(text)
        file.flush()
        found = read_file(Path(file.name))
        for history in () if isinstance(found, Evidence) else found:
            distill(storable(history.records))


def chat(text: str) -> None:
    parts = text.split(_NEXT_MESSAGE)
    distill(storable(Message("assistant" if at % 2 else "user", part) for at, part in enumerate(parts)))


def lessons(text: str) -> None:
    for sentence in own_sentences(text):
        rule_features(sentence)
        clash_of(stance_of(sentence), stance_of(text))
    asked_in(text)
    job_of(text)
    span_of(text, datetime.now())
    imports_in(f"a.{_SUFFIXES[len(text) % len(_SUFFIXES)]}", text)


TARGETS: dict[str, tuple[Callable[[str], object], tuple[str, ...]]] = {
    "diffs": (diffs, ("parsing/test_diffs.py", "parsing/test_apply_patch.py")),
    "shell": (shell, ("parsing/test_shell.py", "parsing/test_scripts.py", "sources/test_terminal.py")),
    "sed": (sed, ("parsing/test_sed.py",)),
    "testlogs": (read_test_log, (_LOGS, "parsing/test_testlogs.py", "parsing/test_runners.py")),
    "traces": (traces, (_LOGS, "parsing/test_traces.py")),
    "secrets": (redact, ("parsing/test_secrets.py",)),
    "symbols": (symbols, ("parsing/test_symbols.py",)),
    "transcripts": (transcripts, ("sources/transcripts/*.py",)),
    "chat": (chat, ("sources/test_reader.py", "sources/test_echoes.py")),
    "lessons": (lessons, ("parsing/test_lesson_parsers.py", "distill/lessons/*.py", "knowledge/*.py")),
    "queries": (DOORS["query"], ("parsing/test_requests.py", "parsing/test_versions.py", "search/*.py")),
}


def whole_sessions(target: str) -> list[str]:
    """The tests build these with code, so they are among no module's constants."""
    sys.path.insert(0, str(TESTS.parent))
    from tests import sessions
    from tests.sources.transcripts import wrong_then_right

    if target == "transcripts":
        writers = (*sessions.WRITERS, *wrong_then_right.WRITERS)
        return [write(writer()) for writer in writers for write in (sessions.jsonl, json.dumps)]
    fix = [
        Message("user", sessions.TASK),
        *exchange("Read", "1\tdef total(items):\n2\t" + sessions.OLD, file_path="cart/pricing.py"),
        *exchange("Bash", sessions.FAILED, command=sessions.COMMAND),
        *exchange("Edit", "The file has been updated.", **sessions.edit(sessions.ROOT)),
        *exchange("Bash", sessions.PASSED, command=sessions.COMMAND),
        *exchange("Bash", sessions.DIFF, command="git diff"),
        Message("assistant", sessions.ANSWER),
    ]
    return [_NEXT_MESSAGE.join(message.text for message in fix)] if target == "chat" else []


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[1] not in TARGETS:
        sys.exit(f"{__doc__}\nTargets: {', '.join(TARGETS)}")
    program, target, *options = sys.argv
    run, globs = TARGETS[target]
    raise_swallowed_faults()
    if all(option.startswith("-") for option in options):
        corpus = Path(tempfile.mkdtemp(prefix="codemem-corpus-"))
        print(f"The corpus is left in {corpus}; give that folder to go on from it.", flush=True)
        for number, text in enumerate([*texts_in(*globs), *whole_sessions(target)]):
            (corpus / str(number)).write_bytes(text.encode(errors="replace"))
        options.append(str(corpus))
    atheris.Setup([program, *_OPTIONS, *options], lambda data: run(data.decode(errors="replace")))
    atheris.Fuzz()


if __name__ == "__main__":
    main()
