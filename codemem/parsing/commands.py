"""What a command is for, and its form: how it starts, without the arguments that change from run to run."""

import re
from dataclasses import dataclass
from itertools import pairwise

from codemem.model.lessons import Purpose

_LEADING_WORDS = 9
_WORD = re.compile(r"""(?:"[^"]{0,300}"|'[^']{0,300}'|\S){1,400}""")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w{0,63}=")
# The name of a tool, or a part of the name of a task or a script. Of several, the first here counts.
_PURPOSES: dict[Purpose, re.Pattern[str]] = {
    "lint": re.compile(
        r"\w{0,12}lint|fmt|gofmt|rustfmt|format|type-?check|tsc|vet|clippy|ruff|mypy|pyright|flake8|black|isort"
        r"|prettier|biome|rubocop|phpstan|shellcheck|pre-commit"
    ),
    "test": re.compile(
        r"(?:py|unit|vi|run|nex|nose|c|go)?tests?|gotestsum|jest|mocha|r?spec|tox|nox|phpunit|e2e|verify"
    ),
    "generate": re.compile(r"gen|generate|codegen|regen(?:erate)?|proto[cs]?|makemigrations|sqlc|mockgen"),
    "build": re.compile(r"build|compile|assemble"),
}
_LAUNCHERS = re.compile(
    r"npm|npx|pnpm|yarn|bunx?|deno|node|uvx?|poetry|pipenv|pdm|hatch|pixi|conda|(?:python|pypy)[\d.]{0,5}|bash|sh"
    r"|go|cargo|make|just|task|mise|rake|rails|bundle|composer|php|mvnw?|gradlew?|dotnet|bazel|cmake|mix|swift"
    r"|turbo|nx|buf|docker(?:-compose)?|timeout"
)
_OTHER_BUSINESS = {
    "install",
    "add",
    "remove",
    "uninstall",
    "view",
    "show",
    "info",
    "list",
    "ls",
    "why",
    "logs",
}
_NO_RUN = {"--version", "-V", "--help", "-h", "--list", "--collect-only", "--dry-run", "--watch"}
_NAMES_A_PACKAGE = {"--filter", "-F", "-C", "--workspace", "-w", "workspace", "--prefix", "--cwd", "--dir"}
_SUBCOMMANDS = {"run", "check", "format", "test"}
_OPT_IN = re.compile(r"(?<= )(?:-tags|--features)[ =]\S{1,60}")
_INTERPRETER = re.compile(r"(?:python|pypy)[\d.]{0,5}|node|ruby|php|tsx|ts-node|bun|deno|bash|sh")
_ECOSYSTEMS = {
    "python": re.compile(r"(?:python|pypy|pip)[\d.]{0,5}|pytest|uvx?|poetry|pipenv|pdm|hatch|tox|nox"),
    "node": re.compile(r"np[mx]|pnpm|yarn|bunx?|node|jest|vitest|mocha"),
    "gradle": re.compile(r"gradlew?"),
    "maven": re.compile(r"mvnw?"),
}
# Nobody should be told to run these as a matter of course.
_HAS_SIDE_EFFECTS = re.compile(
    r" (?:--push|-u|--update(?:-?[sS]napshots?)?|--snapshot-update|publish|deploy)(?: |$)|^make -n "
)
_SETUP = re.compile(
    r"(?:^| )(?:install|sync|ci|restore|download|tidy|vendor|migrate|up|build_ext|develop)(?: |$)|^chmod \+x "
    r"|^(?:yarn|bundle|npm i|pnpm i)$|^(?:uv|poetry|npm|pnpm|yarn|bun|cargo|go) (?:add|get) |^git submodule "
)


@dataclass(frozen=True, slots=True)
class Job:
    """`subject` is what is run, by whichever launcher: a purpose, a script's name, or else the program."""

    form: str
    subject: str
    program: str
    purpose: Purpose | None = None
    tool: str = ""
    """The task or the tool that tells the purpose."""
    package: str = ""
    """The one of a monorepo that an option picks."""


def job_of(command: str) -> Job | None:
    """`command` is one program with its arguments. None if it only asks for help or a version."""
    words = _WORD.findall(command[:2_000])
    start = next((at for at, word in enumerate(words) if not _ASSIGNMENT.match(word)), None)
    if start is None or not _NO_RUN.isdisjoint(words):
        return None
    program = words[start].rpartition("/")[2]
    if found := _purpose_in(words, start):
        purpose, end = found
        tool, opted = words[end - 1].rpartition("/")[2], _OPT_IN.findall(" ".join(words[end - 1 :]))
        form = [*words[:end], *_SUBCOMMANDS.intersection(words[end : end + 1]), *opted]
        package = (name for option, name in pairwise(words[:end]) if option in _NAMES_A_PACKAGE)
        return Job(" ".join(form), purpose, program, purpose, tool, " ".join(package))
    for at, word in enumerate(words[start : start + _LEADING_WORDS], start):
        if _INTERPRETER.fullmatch(word.rpartition("/")[2]) and (at == start or _LAUNCHERS.fullmatch(program)):
            operands = [each for each in words[at + 1 : at + 3] if not each.startswith("-") or each == "-c"]
            return Job(" ".join(words[: at + 1]), "".join(operands[:1]).rpartition("/")[2], program)
    return Job(" ".join(words[: start + 1]), program, program)


def is_routine(command: str) -> bool:
    return not _HAS_SIDE_EFFECTS.search(command)


def ecosystem_of(program: str) -> str:
    """Programs of one can stand in for each other."""
    return next((name for name, pattern in _ECOSYSTEMS.items() if pattern.fullmatch(program)), program)


def is_setup(command: str) -> bool:
    """Whether it installs, starts or prepares something that other commands need."""
    return bool(_SETUP.search(" ".join(command.split()[:5]))) and not command.startswith(("gh ", "ssh "))


def _purpose_in(words: list[str], start: int) -> tuple[Purpose, int] | None:
    """With the end of the word that tells it. An unknown program's arguments may be anything."""
    program = words[start].rpartition("/")[2]
    reach = _LEADING_WORDS if _LAUNCHERS.fullmatch(program) else 1
    for at, word in enumerate(words[start : start + reach], start):
        if word in _OTHER_BUSINESS or word in ("-c", "-e"):
            return None
        if at > start and (
            words[at - 1] in _NAMES_A_PACKAGE or (word[0] in "-'\"" and word not in ("--test", "--build"))
        ):
            continue
        name = word.rpartition("/")[2].lower().removeprefix("--")
        stem, _, suffix = name.partition(".")
        # A script such as test_issue.py is one test, and not the way to run them.
        is_script = bool(suffix) or "/" in word
        parts = {stem, *re.split(r"[:_-]", stem)}
        for purpose, pattern in _PURPOSES.items():
            whole = purpose == "test" and is_script
            if any(map(pattern.fullmatch, [stem.replace("_", "").replace("-", "")] if whole else parts)):
                return purpose, at + 1
        is_last = is_script or words[at - 1] == "-m"  # What follows are its own arguments.
        if (
            at > start
            and is_last
            and name not in ("manage.py", "setup.py")
            and not _LAUNCHERS.fullmatch(name)
        ):
            return None
    return None
