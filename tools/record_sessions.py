"""Play a fixture's session scripts in real checkouts, and save what happened as its past sessions.

usage: python tools/record_sessions.py fixtures/repos/NAME [SCRIPT...]

Each scripts/NAME.toml becomes sessions/NAME.json. The words are the script's; every file shown and every
command's output is real, with this machine's folders renamed.
"""

import argparse
import json
import re
import sys
import tempfile
from collections.abc import Iterator
from datetime import date
from pathlib import Path

import msgspec

from codemem.errors import InvalidInput
from codemem.replay.tasks.fixtures import ProjectFile, read_as
from codemem.replay.tasks.repository import Repository
from codemem.replay.tasks.sandbox import Subprocess

ROOT = "/repo"
SECONDS = 120
# Bytecode is checked by whole seconds, so a quick edit of the same length would go unseen.
VARIABLES = {"RUST_BACKTRACE": "0", "PYTHONDONTWRITEBYTECODE": "1"}
LIBRARIES = re.compile(r"/[^\s\"']*/(?=lib/python3|lib/rustlib)")


class Step(msgspec.Struct, forbid_unknown_fields=True):
    """One of `say`, `user`, `run`, `read`, `edit` (with `old` and `new`) and `write` (with `text`)."""

    say: str = ""
    user: str = ""
    run: str = ""
    read: str = ""
    edit: str = ""
    old: str = ""
    new: str = ""
    write: str = ""
    text: str = ""


class Script(msgspec.Struct, forbid_unknown_fields=True):
    base: str
    date: date
    task: str
    step: list[Step]


def exchange(tool: str, result: str, **arguments: str) -> list[tuple[str, str]]:
    return [("assistant", f"[tool_use {tool}] {json.dumps(arguments)}"), ("user", f"[tool_result] {result}")]


def play(step: Step, checkout: Path) -> list[tuple[str, str]]:
    name = step.read or step.edit or step.write
    file, shown = checkout / name, f"{ROOT}/{name}"
    if step.run:
        run = Subprocess(VARIABLES).run(step.run, checkout, SECONDS)
        output = LIBRARIES.sub("/usr/", run.output.replace(str(checkout), ROOT)).rstrip()
        return exchange(
            "Bash", f"Exit code {run.exit_code}\n{output}" if run.exit_code else output, command=step.run
        )
    if step.read:
        lines = (f"{number:6}→{line}" for number, line in enumerate(file.read_text().splitlines(), 1))
        return exchange("Read", "\n".join(lines), file_path=shown)
    if step.edit:
        if (count := file.read_text().count(step.old)) != 1:
            raise InvalidInput(f"{name} has {step.old!r} {count} times")
        file.write_text(file.read_text().replace(step.old, step.new))
        result = f"The file {shown} has been updated."
        return exchange("Edit", result, file_path=shown, old_string=step.old, new_string=step.new)
    if step.write:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(step.text)
        return exchange("Write", f"File created successfully at: {shown}", file_path=shown, content=step.text)
    return [("user", step.user.strip())] if step.user else [("assistant", step.say.strip())]


def messages(script: Script, checkout: Path) -> Iterator[dict[str, str]]:
    yield {"role": "user", "content": script.task.strip()}
    for step in script.step:
        yield from ({"role": role, "content": text} for role, text in play(step, checkout))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("fixture", type=Path)
    parser.add_argument("scripts", nargs="*", help="names without .toml; all by default")
    options = parser.parse_args()
    fixture: Path = options.fixture
    (fixture / "sessions").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder).resolve()
        repository = Repository.build(
            fixture, read_as(fixture / "project.toml", ProjectFile).name, work / ".all"
        )
        for name in options.scripts or sorted(path.stem for path in fixture.glob("scripts/*.toml")):
            print(name, flush=True)
            script = read_as(fixture / f"scripts/{name}.toml", Script)
            repository.check_out(script.base, work / name)
            session = {
                "base": script.base,
                "date": str(script.date),
                "messages": list(messages(script, work / name)),
            }
            (fixture / f"sessions/{name}.json").write_text(
                json.dumps(session, indent=1, ensure_ascii=False) + "\n"
            )


if __name__ == "__main__":
    try:
        main()
    except InvalidInput as error:
        sys.exit(str(error))
