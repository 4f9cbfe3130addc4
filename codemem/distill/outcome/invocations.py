"""Which tests or which script a shell command runs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

MAX_COMMAND = 20_000
MAX_SHOWN = 240

_HEREDOC = re.compile(
    r"<<-? ?['\"]?(\w{1,40}+)['\"]?([^\n]{0,300}+)\n(.*?)(?:\n\s{0,20}\1(?=\s|$)|$)", re.DOTALL
)
_WORD = r"""(?:\\.|[^\s;|&()<>'"]|'[^']*+'|"(?:[^"\\]|\\.)*+")++"""
_TOKEN = re.compile(rf"\d?>&[\d-]|&>>?|\d?>>?|&&|\|\||[;|&\n()<]|{_WORD}", re.DOTALL)
_SEPARATORS = {"&&", "||", ";", "|", "&", "\n", "(", ")"}
_REDIRECT = re.compile(r"[\d&]?>>?|<")
_PREFIX = re.compile(
    r"(?:(?:\w+=\S*|env|time|sudo|exec|do|then|npx(?: -y| --yes)?|bunx|(?:pnpm|yarn|npm) exec"
    r"|xvfb-run|timeout(?: -\S+)* \d\S*|bundle exec"
    r"|(?:uv|poetry|pipenv|pdm|hatch|pixi) run(?: --\S+)*"
    r"|(?:conda|mamba|micromamba) run(?: -[np] \S+| --\S+)*) )*"
    r"(?:\S*/)?"
)
_PYTHON = r"(?:python|pypy)[\d.]*(?:\.exe)?(?: -[WX] ?\S+| -[uBsEIObq]+)*"
_RUNNERS = (
    r"py\.?test(?:-3)?|unittest|nose(?:tests|2)?|tox|nox|run_?tests?\.(?:py|sh)|(?<=bin/)(?:doc)?test"
    r"|(?:manage\.py|setup\.py|django|django-admin|go|cargo|dotnet|swift|mix|deno|rails|rake|bazel) test"
    r"|cargo nextest run|(?:npm|pnpm|yarn|bun)(?: run)? test[\w:-]*"
    r"|node(?: --\S+){0,8}? --test|jest|vitest(?: run)?|mocha"
    r"|(?:make|just|mvnw?(?:\.cmd)?|gradlew?(?:\.bat)?|sbt|composer)"
    r"(?: \S+){0,8}? (?:\S*:)?(?:tests?|check|verify)(?:[-_]\w+)?"
    r"|rspec|phpunit(?:\.phar)?|ctest|gotestsum|cargo \+\S+ test"
)
_SUITE = re.compile(rf"(?:(?:{_PYTHON}|coverage run|bash|sh|php) (?:-m )?(?:\S*/)?)?(?:{_RUNNERS})(?= |$)")
_INTERPRETERS = rf"{_PYTHON}|node|ruby|php|perl|bash|sh|tsx|ts-node|java|(?:go|cargo) run"
_SCRIPT = re.compile(rf"(?:{_INTERPRETERS}|\S+\.(?:py|sh))(?= |$)")
_WRAPPER = re.compile(r"\./|scripts/|bin/|(?:make|just|docker|podman|npm|pnpm|yarn|mvn|gradle|composer) ")
_NO_RUN = {"--version", "-V", "--help", "-h", "--collect-only", "--co", "--list", "--no-run", "setup.py"}
_TOOLS = {"pip", "venv", "py_compile", "compileall", "flake8", "black", "isort", "ruff", "mypy", "json.tool"}
_FILTERS = {
    *("-k", "-m", "-run", "-t", "--filter", "--grep", "--deselect", "--ignore", "--tag", "--tests"),
    *("--test-name-pattern", "--testNamePattern", "--example", "--skip"),
}
_SELF_FILTERS = {"-Dtest", "--lf", "--last-failed"}
_VALUED = {
    *("-p", "-n", "-W", "-c", "-o", "-e", "--tb", "--settings", "--parallel", "--verbosity"),
    *(
        "--maxfail",
        "--reporter",
        "--test-reporter",
        "--format",
        "--features",
        "--config",
        "-timeout",
        "-tags",
    ),
}
_EVERYTHING = {".", "./...", "discover"}


@dataclass(frozen=True, slots=True)
class Invocation:
    kind: Literal["suite", "script", "inline", "wrapper"]
    command: str
    """Without the `cd`, pipes and redirections around it."""
    targets: tuple[str, ...] = ()
    """The tests or the script that it names. A suite with none runs everything."""
    selection: tuple[str, ...] = ()
    """Options that narrow a suite down, a script's arguments, or inline code."""
    owns_exit_code: bool = True

    def repeats(self, other: "Invocation") -> bool:
        return (self.kind, self.targets, self.selection) == (other.kind, other.targets, other.selection)

    def covers(self, other: "Invocation") -> bool:
        """Whether this runs all that `other` does."""
        if self.kind != "suite" or other.kind != "suite":
            return self.repeats(other)
        if self.selection and self.selection != other.selection:
            return False
        return not self.targets or (bool(other.targets) and all(map(self._holds, other.targets)))

    def overlaps(self, other: "Invocation") -> bool:
        return any(map(self._holds, other.targets)) or any(map(other._holds, self.targets))

    def includes(self, test: str) -> bool:
        """Whether this names the test, or a file, class or package that holds it."""
        return self.kind == "suite" and not self.selection and self._holds(test)

    def _holds(self, name: str) -> bool:
        return any(_dotted(target) in _dotted(name) for target in self.targets)


def find_invocation(command: str) -> Invocation | None:
    """The last test run in a command line, or else its last script."""
    command = command[:MAX_COMMAND].replace("\\\n", " ")
    body = ""
    if "<<" in command:
        body = "\n".join(match[3] for match in _HEREDOC.finditer(command))
        command = _HEREDOC.sub(r"\2", command)
    found = [run for words, last in _simple_commands(command) if (run := _invocation(words, last, body))]
    return min(reversed(found), key=lambda run: (run.kind != "suite", run.kind == "wrapper"), default=None)


def _simple_commands(command: str) -> Iterator[tuple[list[str], bool]]:
    """Each command's words, and whether its failure would be the exit code of the whole line."""
    tokens = _TOKEN.findall(command.strip().rstrip(";"))
    masked_until = max((i for i, t in enumerate(tokens) if t in _SEPARATORS and t not in "&&()"), default=-1)
    if tokens[-1:] == ["&"]:
        masked_until = len(tokens)
    words: list[str] = []
    for index, (before, token) in enumerate(zip(["", *tokens], [*tokens, ";"], strict=True)):
        if token in _SEPARATORS:
            if words:
                yield words, index > masked_until
            words = []
        elif not (_REDIRECT.match(token) or _REDIRECT.fullmatch(before)):
            words.append(token)


def _invocation(words: list[str], owns_exit_code: bool, body: str) -> Invocation | None:
    line = " ".join(words)
    head = " ".join(word[:MAX_SHOWN].replace(" ", "_") for word in words[:20])
    start = prefix.end() if (prefix := _PREFIX.match(head)) else 0
    suite = _SUITE.match(head, start)
    shown = line if len(line) <= MAX_SHOWN else f"{line[:MAX_SHOWN].rpartition(' ')[0]} …"
    if _NO_RUN.intersection(words[1:]):
        return None
    if not (match := suite or _SCRIPT.match(head, start)):
        return (
            Invocation("wrapper", shown, (), tuple(words), owns_exit_code) if _WRAPPER.match(head) else None
        )
    length = head.count(" ", 0, match.end()) + 1
    arguments = [word.strip("'\"") for word in words[length:]]
    if suite:
        arguments += [word for word in words[:length] if word.startswith("-Dtest=")]
        return Invocation("suite", shown, *_tests(arguments), owns_exit_code)
    if match[0].endswith((".py", ".sh")):
        arguments.insert(0, words[length - 1])
    if not arguments or arguments[0] in ("-c", "-e", "-r", "-"):
        shown = " ".join([*words[: length + 1], "…"]) if body or "\n" in line or shown != line else line
        return Invocation("inline", shown, (), (" ".join(arguments[1:]) + body,), owns_exit_code)
    script, *rest = arguments[1:] if arguments[0] == "-m" and arguments[1:] else arguments
    if script in _TOOLS:
        return None
    return Invocation("script", shown, (script.removeprefix("./"),), tuple(rest), owns_exit_code)


def _tests(arguments: list[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    targets, selection = [], []
    for before, word in zip(["", *arguments], arguments, strict=False):
        if before in _FILTERS or (
            word not in _FILTERS and word.partition("=")[0] in _FILTERS | _SELF_FILTERS
        ):
            selection.append(word)
        elif not (word.startswith("-") or word.isdigit() or before in _VALUED or word in _EVERYTHING):
            targets.append(word.removeprefix("./"))
    return tuple(sorted(targets)), tuple(selection)


def _dotted(name: str) -> str:
    """One spelling for paths, node ids and module labels, with a dot at both ends."""
    parts = re.split(r"[/.:\[\]]+", name.replace(".py", ""))
    return f".{'.'.join(filter(None, parts))}."
