"""Look for time that grows faster than the input: `python tools/bench_patterns.py patterns|doors|add`.

patterns  each regular expression, on runs of its own literals and classes, up to a megabyte
doors     long lines and many short ones, as a prompt, a command, a result, an edit, a diff and a query
add       one Add of 32 MB, as one message and as very many

Prints what is not linear, and then exits with 1.
"""

import argparse
import importlib
import pkgutil
import re
import signal
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

MEGABYTE = 1 << 20
RUNS = [*" aA1\"'`([{</\\-._:=\t\n", "a ", "a.", "a/", "a-", "1.", "a:", "a=", " \n", "\n ", "()", "a,"]
LINES = ["\n", "a\n", " a\n", "```\n", "```bash\n", "def f():\n", "a/b.py:1: x\n", "--- a\n", "@@ -1 +1 @@\n"]
SECRETS = ["key=", 'token:"', "password a ", "mysql -p", "://a:", "cookie: a=", "\x1b[1m", "ab_aB3"]
METHODS = ("match", "fullmatch", "search", "findall", "finditer", "sub", "split")
_CLASSES = {"CATEGORY_DIGIT": "1", "CATEGORY_SPACE": " ", "CATEGORY_NOT_WORD": "-"}
_NOISE_SECONDS = 0.004
_FIRST_ADD_SECONDS = 10.0  # The smallest Add has hundreds of steps already, and nothing to be compared with.
_STEP = 4
_MOST_GROWTH = 9  # For four times the input, linear time grows 4 times and quadratic time 16.


class OutOfTime(BaseException):
    """Not an Exception, which the distiller would swallow."""


def seconds(run: Callable[[str], object], text: str, limit: float) -> float:
    def stop(*_: object) -> None:
        raise OutOfTime

    signal.signal(signal.SIGVTALRM, stop)
    start = time.thread_time()
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, limit)
        run(text)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    except OutOfTime:
        return float("inf")
    return time.thread_time() - start


def growth(
    run: Callable[[str], object], build: Callable[[int], str], sizes: list[int], first_seconds: float = 0.5
) -> tuple[str, float]:
    """A complaint at the first size where time is not linear, and the last time measured."""
    before = 0.0
    for size in sizes:
        allowed = max(before * _MOST_GROWTH, _NOISE_SECONDS) if before else first_seconds
        timed = partial(seconds, run, build(size), allowed * 1.5)
        if (taken := timed()) > allowed and (taken := timed()) > allowed:
            return f"{before:.3f} s, then over {allowed:.3f} s at {size} characters", taken
        before = taken
    return "", before


def repeated(head: str, unit: str, size: int) -> str:
    return head + unit * (size // len(unit)) + "\x01"


class Watched:
    """A compiled pattern that notes which of its methods the package asks for."""

    def __init__(self, pattern: re.Pattern[str], place: str) -> None:
        self.real, self.place = pattern, place
        self.methods: set[str] = set()

    def __getattr__(self, name: str) -> Any:
        self.methods |= {name} & set(METHODS)
        return getattr(self.real, name)


def find_patterns() -> list[Watched]:
    """Those compiled by importing every module, and by reading the texts of the tests."""
    found: dict[re.Pattern[str], Watched] = {}
    original = re._compile  # type: ignore[attr-defined]

    def watching(pattern: Any, flags: int) -> Any:
        if isinstance(pattern, Watched):
            return pattern
        compiled, caller = original(pattern, flags), sys._getframe(2)
        module = caller.f_globals.get("__name__", "")
        if not module.startswith("codemem") or not isinstance(pattern, str):
            return compiled
        return found.setdefault(compiled, Watched(compiled, f"{module}:{caller.f_lineno}"))

    re._compile = watching  # type: ignore[attr-defined]
    for module in pkgutil.walk_packages(importlib.import_module("codemem").__path__, "codemem."):
        try:
            if not module.name.endswith("__main__"):
                importlib.import_module(module.name)
        except ImportError as error:
            print(f"skipped {module.name}: {error}")
    from parser_inputs import DOORS, texts_in

    for text in texts_in("parsing/logs/*", "parsing/*.py", "sources/*.py"):
        for door in ("command", "result", "query"):
            DOORS[door](text)
    _add_written_methods()
    return list(found.values())


def _add_written_methods() -> None:
    for module in [module for name, module in sys.modules.items() if name.startswith("codemem.")]:
        source = Path(module.__file__).read_text() if module.__file__ else ""
        for name, method in re.findall(rf"(\w+)\.({'|'.join(METHODS)})\b", source):
            if isinstance(value := vars(module).get(name), Watched):
                value.methods.add(method)


def walk(nodes: Any, head: str, cases: set[tuple[str, str]]) -> str:
    """Text that nearly matches. Each repetition adds a case: what leads up to it, and what it repeats."""
    text = ""
    for code, value in nodes:
        match str(code):
            case "LITERAL":
                text += chr(value)
            case "ANY" | "NOT_LITERAL" | "NEGATE":
                text += "a"
            case "RANGE":
                text += chr(value[0])
            case "CATEGORY":
                text += _CLASSES.get(str(value), "a")
            case "IN":
                text += walk(value[:1], "", cases)
            case "BRANCH":
                options = [walk(option, head + text, cases) for option in value[1]]
                cases.update(("", head + text + option) for option in options[:8])
                text += options[0]
            case "SUBPATTERN" | "ATOMIC_GROUP":
                text += walk(value[3] if isinstance(value, tuple) else value, head + text, cases)
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                unit = walk(value[2], head + text, cases)
                if value[1] > 1:
                    lead = head + text
                    cases.add(("", "\\" + lead))  # An escaped quote opens nothing, and closes nothing.
                    cases.update([(lead, unit), (lead, " "), ("", lead + unit), (lead, lead[-2:] + unit)])
                text += unit * value[0]
        if str(code) != "LITERAL":
            cases.add((head, text))
    return text


def use(pattern: re.Pattern[str], method: str, text: str) -> object:
    if method == "finditer":
        return sum(1 for _ in pattern.finditer(text))
    return pattern.sub("", text) if method == "sub" else getattr(pattern, method)(text)


def check_patterns(only: str) -> Iterator[str]:
    patterns, tried = [watched for watched in find_patterns() if re.search(only, watched.place)], 0
    from parser_inputs import BOUNDED  # Only now: a pattern compiled earlier would not be found.

    for watched in patterns:
        cases = {("", run) for run in RUNS}
        walk(re._parser.parse(watched.real.pattern, watched.real.flags), "", cases)  # type: ignore[attr-defined]
        builders = [partial(repeated, *case) for case in sorted(cases) if case[1]]
        method = max(watched.methods or {"search"}, key=METHODS.index)  # The later ones do more.
        run = partial(use, watched.real, method)
        tried += len(builders)
        slowest = max(builders, key=lambda build: seconds(run, build(1024), 0.01))
        sizes = [MEGABYTE // _STEP**n for n in range(5, -1, -1)]
        complaint = growth(run, slowest, sizes)[0]
        if complaint and (function := BOUNDED.get(watched.place.partition(":")[0])):
            complaint = growth(function, slowest, sizes)[0]
        if complaint:
            guessed = "" if watched.methods else " (guessed)"
            yield f"{watched.place} {method}{guessed} {slowest.args!r}: {complaint}"
    print(f"{len(patterns)} patterns, {tried} lines")


def check_doors(units: list[str], size: int) -> Iterator[str]:
    from parser_inputs import DOORS, raise_swallowed_faults

    raise_swallowed_faults()
    slowest: dict[str, tuple[float, str]] = defaultdict(lambda: (0.0, ""))
    for door, run in DOORS.items():
        for unit in units:
            run(unit)  # Late imports and first compilations are not what is measured.
            complaint, taken = growth(run, partial(repeated, "", unit), [size // _STEP**n for n in (2, 1, 0)])
            slowest[door] = max(slowest[door], (taken, unit))
            if complaint:
                yield f"{door} {unit!r}: {complaint}"
        print(f"{door}: at most {slowest[door][0]:.2f} s for {size} characters of {slowest[door][1]!r}")


def check_add(size: int) -> Iterator[str]:
    from parser_inputs import DOORS, add, exchange, raise_swallowed_faults

    def many(text: str) -> object:
        edits = (
            exchange("Edit", "Updated.", file_path=f"m{n}.py", old_string="a", new_string=text[n : n + 40])
            + exchange("Bash", "1 passed in 0.1s", command=f"pytest t{n}.py")
            for n in range(0, len(text), 250)
        )
        return add(*(message for edit in edits for message in edit))

    raise_swallowed_faults()
    for name, run in (("one message", DOORS["result"]), ("many messages", many)):
        run("warm")
        sizes = [size // _STEP**n for n in range(4, -1, -1)]
        complaint, taken = growth(
            run, partial(repeated, "", "total = sum(items) + 1\n"), sizes, _FIRST_ADD_SECONDS
        )
        print(f"{name}: {taken:.1f} s")
        if complaint:
            yield f"{name}: {complaint}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("check", choices=("patterns", "doors", "add"))
    parser.add_argument("--size", type=int, help="the largest input of doors and add, in characters")
    parser.add_argument("--unit", action="append", help="a text that doors repeats, in place of its own")
    parser.add_argument("--only", default="", help="a regular expression for the modules of the patterns")
    options = parser.parse_args()
    checks = {
        "patterns": partial(check_patterns, options.only),
        "doors": partial(check_doors, options.unit or RUNS + LINES + SECRETS, options.size or MEGABYTE),
        "add": partial(check_add, options.size or 32 * MEGABYTE),
    }
    complaints = 0
    for complaint in checks[options.check]():
        print("NOT LINEAR", complaint, flush=True)
        complaints += 1
    return min(complaints, 1)


if __name__ == "__main__":
    sys.exit(main())
