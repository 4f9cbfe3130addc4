"""Which tests or which script a shell command asks for. Whether it ran tests is told by its output."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from codemem.parsing.shell import Command, Pipeline, parse_shell

MAX_COMMAND = 20_000
MAX_SHOWN = 240
_LEADING_WORDS = 12

_QUOTED = r"""\\.|'[^']*+'|"(?:[^"\\]|\\.)*+\""""
_PLUMBING = re.compile(rf"""({_QUOTED})|\|.*|<<.*|(?<!\S)[\d&]?(?:>>?|<)(?:&[\d-]| ?\S++)""", re.DOTALL)
_PASSES_ON = re.compile(
    r"(?:(?:\w+=\S*|exec|npx|bunx|xvfb-run|timeout(?: -\S+)* \d\S*"
    r"|(?!(?:go|cargo) )\w+ (?:run|exec))(?: -[np] \S+| -\S+)* )*(?:\S*/)?"
)
_INTERPRETER = re.compile(
    r"(?:(?:python|pypy|py)[\d.]*(?:\.exe)?(?: -[WX] ?\S+| -[uBsEIObq]+)*|node|ruby|php|perl|bash|sh|tsx"
    r"|ts-node|java|(?:go|cargo) run|(?P<script>\S+\.(?:py|sh)))(?= |$)"
)
_RUNNER = re.compile(
    r"(?:\S*/)?(?:py\.?test(?:-3)?|unittest|nose(?:tests|2)?|tox|nox|run_?tests?\.(?:py|sh)"
    r"|(?<=bin/)(?:doc)?test|jest|vitest|mocha|rspec|phpunit(?:\.phar)?|ctest|gotestsum|nextest)"
)
_TEST_TASK = re.compile(r"--test|(?P<project>[\w:@/-]*[:#])?tests?(?:[:_-](?P<part>[\w:-]+))?")
# These read, move or install things, so `test` among their words is a name, and a log is an old one.
_HANDLES_FILES = re.compile(
    r"cd|pushd|ls|cat|bat|head|tail|less|[ef]?grep|rg|sed|awk|jq|find|fd|tree|wc|diff|echo|printf|test|\[+"
    r"|mkdir|rmdir|rm|cp|mv|ln|touch|chmod|stat|du|tar|which|type|man|curl|wget|sleep|source|\.|[pk]*kill"
    r"|pgrep|ps|pip[\d.]*|gh|glab|git|Get-Content|Select-String"
)
_PRINTERS = {
    *("cat", "bat", "head", "tail", "less", "more", "tac", "sed", "awk", "jq", "grep", "egrep", "rg", "ag"),
    *("curl", "gh", "glab", "log", "logs", "show", "Get-Content", "Select-String"),
}
_OTHER_VERBS = {
    *("install", "add", "remove", "uninstall", "show", "list", "info", "why", "new", "init", "activate"),
    *("build", "lint", "fmt", "format", "check", "vet", "create", "pip"),
}
_HOOKED = {"commit", "push"}
_NO_RUN = {"--version", "-V", "--help", "-h", "--collect-only", "--co", "--list", "--no-run", "--dry-run"}
_TOOLS = {
    *("pip", "venv", "py_compile", "compileall", "flake8", "black", "isort", "ruff", "mypy", "json.tool"),
    "setup.py",
}
_FILTERS = {
    *("-k", "-m", "-run", "-t", "--filter", "--grep", "--deselect", "--ignore", "--tag", "--tests"),
    *("--test-name-pattern", "--testNamePattern", "--example", "--skip"),
    *("--testPathPattern", "--testPathPatterns", "-g", "-R", "--name"),
}
_PACKAGES = {"--filter", "-F", "-C", "--workspace", "-w", "--prefix", "--dir", "--cwd", "-pl"}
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
_EVERYTHING = {".", "./...", "discover", "run"}
_PREFERENCE = ("suite", "script", "other", "hook", "remote")


@dataclass(frozen=True, slots=True)
class Invocation:
    kind: Literal["suite", "script", "inline", "other", "hook", "remote"]
    """The last three ran tests only if they print a log: any program, git's hooks, and CI."""
    command: str
    """Without the `cd`, pipes and redirections around it."""
    targets: tuple[str, ...] = ()
    """The tests or the script that it names. A suite with none runs everything."""
    selection: tuple[str, ...] = ()
    """Options that narrow a suite down, a script's arguments, or inline code."""
    owns_exit_code: bool = True
    is_alone: bool = True
    """No other program, such as a linter, stands in the same line to cause an exit code."""
    part: str = ""
    """Which of the project's suites it is, as in `test:integration`."""
    filters: tuple[str, ...] = ()
    """The commands that its output went through."""
    prints_files: bool = False
    """The same line prints a file, a search or a history, so some of the output may be old text."""

    def repeats(self, other: "Invocation") -> bool:
        return (self.kind, self.part, self.targets, self.selection) == (
            other.kind,
            other.part,
            other.targets,
            other.selection,
        )

    def covers(self, other: "Invocation") -> bool:
        """Whether this runs all that `other` does."""
        if self.kind != "suite" or other.kind != "suite":
            return self.repeats(other)
        if self.part != other.part or not set(self.selection) <= set(other.selection):
            return False
        return not self.targets or (bool(other.targets) and all(map(self._holds, other.targets)))

    def overlaps(self, other: "Invocation") -> bool:
        return any(map(self._holds, other.targets)) or any(map(other._holds, self.targets))

    def includes(self, test: str) -> bool:
        """Whether this names the test, or a file, class or package that holds it."""
        return self.kind == "suite" and not self.selection and self._holds(test)

    def _holds(self, name: str) -> bool:
        return any(_dotted(target) in _dotted(name) for target in self.targets)


@lru_cache(maxsize=4)
def pipelines_of(command: str) -> tuple[Pipeline, ...]:
    return tuple(parse_shell(command[:MAX_COMMAND]))


@lru_cache(maxsize=4)
def find_invocation(command: str) -> Invocation | None:
    """The last test command in a command line, or else its last script, or else its last program."""
    pipelines = pipelines_of(command)
    masked_until = max((i for i, pipeline in enumerate(pipelines) if pipeline.joint != "&&"), default=0)
    in_background = command.rstrip().endswith("&")
    found = []
    for index, pipeline in enumerate(pipelines):
        if run := _of_pipeline(pipeline):
            owns_exit_code = index >= masked_until and not run.filters and not in_background
            found.append(replace(run, owns_exit_code=owns_exit_code))
    best = min(reversed(found), key=_preference, default=None)
    programs = sum(run.kind == "other" for run in found)
    prints_files = any(map(_prints_files, pipelines))
    return replace(best, is_alone=not programs, prints_files=prints_files) if best else None


def _prints_files(pipeline: Pipeline) -> bool:
    """Later commands only filter what the first printed, unless they are handed files."""
    first, *later = pipeline.commands
    sources = (first, *(command for command in later if "xargs" in command.words))
    return any(_PRINTERS.intersection(command.words[:_LEADING_WORDS]) for command in sources)


def _preference(run: Invocation) -> int:
    return _PREFERENCE.index("script" if run.kind == "inline" else run.kind)


def shown_command(pipeline: Pipeline) -> str:
    """Its first command on one line, without pipes and redirections."""
    shown = re.sub(r"^(?:do|then|else|if) ", "", " ".join(_without_plumbing(pipeline).split()))
    return shown if len(shown) <= MAX_SHOWN else f"{shown[:MAX_SHOWN].rpartition(' ')[0]} …"


def _without_plumbing(pipeline: Pipeline) -> str:
    return _PLUMBING.sub(lambda match: match[1] or "", pipeline.text.replace("\\\n", " "))


def _of_pipeline(pipeline: Pipeline) -> Invocation | None:
    first, *filters = pipeline.commands
    shown = shown_command(pipeline)
    is_whole = (
        not (shown.endswith(" …") or "\n" in _without_plumbing(pipeline).strip()) and first.stdin is None
    )
    run = _invocation(first, shown)
    if run and run.kind == "inline" and not is_whole:
        run = replace(run, command=f"{re.split(_QUOTED, run.command)[0].rstrip(' …')} …")
    return run and replace(run, filters=tuple(" ".join([c.name, *c.arguments])[:MAX_SHOWN] for c in filters))


def _invocation(command: Command, shown: str) -> Invocation | None:
    words = command.words
    if not words or _NO_RUN.intersection(words[1:]):
        return None
    leading = [word[:MAX_SHOWN].replace(" ", "_") for word in words[:_LEADING_WORDS]]
    if "git" in leading[:2]:
        return Invocation("hook", "") if _HOOKED.intersection(leading) else None
    if command.name in ("gh", "glab") and leading[1:2] in (["run"], ["ci"]):
        return Invocation("remote", "")
    if _HANDLES_FILES.fullmatch(command.name) and not _RUNNER.fullmatch(leading[0]):
        return None
    if suite := _suite(words, leading, shown):
        return suite
    head = " ".join(leading)
    start = prefix.end() if (prefix := _PASSES_ON.match(head)) else 0
    if not (match := _INTERPRETER.match(head, start)):
        return Invocation("other", shown, (), tuple(words))
    arguments = words[head.count(" ", 0, match.end()) + (not match["script"]) :]
    if not arguments or arguments[0] in ("-c", "-e", "-r", "-"):
        return Invocation("inline", shown, (), (" ".join(arguments[1:]) + (command.stdin or ""),))
    script, *rest = arguments[1:] if arguments[0] == "-m" and arguments[1:] else arguments
    if script in _TOOLS:
        return Invocation("other", shown, (), tuple(words))
    return Invocation("script", shown, (script.removeprefix("./"),), tuple(rest))


def _suite(words: list[str], leading: list[str], shown: str) -> Invocation | None:
    """Whatever stands before the name of a runner or of a test task only launches it."""
    for index, (before, word) in enumerate(zip(["", *leading], leading, strict=False)):
        if word in _OTHER_VERBS:
            return None
        is_value = before.startswith("-") and before not in ("-m", "--") and word in ("test", "tests")
        task = _TEST_TASK.fullmatch(word) if index and not (is_value and _takes_a_value(before)) else None
        if not (task or _RUNNER.fullmatch(word)):
            continue
        # A wrapper may have a `test` command of its own, which takes the real one.
        if (
            task
            and (inner := _suite(words[index + 1 :], leading[index + 1 :], shown))
            and "test" in leading[index + 2 :]
        ):
            return inner
        if before == "go" and "-c" in words[index:]:
            return None  # It only compiles them.
        targets, selection = _tests(words[index + 1 :])
        project, part = task.groups("") if task else ("", "")
        packages = (*_tests(words[:index], _PACKAGES)[1], *filter(None, [project]))
        return Invocation("suite", shown, targets, (*packages, *selection), part=part)
    return None


def _takes_a_value(option: str) -> bool:
    return "=" not in option and option not in (
        "-q",
        "-s",
        "-B",
        "-r",
        "-t",
        "--quiet",
        "--silent",
        "--offline",
    )


def _tests(arguments: list[str], filters: set[str] = _FILTERS) -> tuple[tuple[str, ...], tuple[str, ...]]:
    targets, selection = [], []
    for before, word in zip(["", *arguments], arguments, strict=False):
        if before in filters or (word not in filters and word.partition("=")[0] in filters | _SELF_FILTERS):
            selection.append(word)
        elif not (word.startswith("-") or word.isdigit() or before in _VALUED or word in _EVERYTHING):
            targets.append(word.removeprefix("./"))
    return tuple(sorted(targets)), tuple(selection)


def _dotted(name: str) -> str:
    """One spelling for paths, node ids and module labels, with a dot at both ends."""
    parts = re.split(r"[/.:\[\]]+", name.replace(".py", ""))
    return f".{'.'.join(filter(None, parts))}."
