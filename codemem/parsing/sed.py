"""`sed -i` and `perl -pi` as plans over a file of which only some lines may be known."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from posixpath import basename

from codemem.model.events import Replaced, Splice, Spliced
from codemem.parsing.listings import split_lines
from codemem.parsing.plans import RegexPlan, unknown_plan
from codemem.parsing.regexes import Dialect, compiled, matches
from codemem.parsing.sed_script import Address, Instruction, parse_script
from codemem.parsing.shell import Command

Lines = Sequence[str | None]

_IN_PLACE = re.compile(r"-[Ersn]{0,3}i|--in-place")
_EXTENDED = re.compile(r"-[Ers]{0,3}[Er]|-i[Er]$|--regexp-extended")
_PERL_FLAGS = re.compile(r"-[0-7lpw]{0,6}i")
_MOST_INSTRUCTIONS = 64
_LAST_LINE = 200_000
_MOST_GROWTH = 200_000


def sed_edits(command: Command, written: Mapping[str, str]) -> list[Spliced]:
    """`written` holds the files, by name, that an `r` or `-f` may read."""
    flags = [word for word in command.arguments if word.startswith("-")]
    if not any(_IN_PLACE.match(flag) for flag in flags):
        return []
    scripts, paths = _scripts_and_paths(command.arguments, written)
    dialect: Dialect = "extended" if any(_EXTENDED.match(flag) for flag in flags) else "basic"
    is_plain = "-n" not in flags and "-z" not in flags
    return _edits(parse_script("\n".join(scripts), dialect) if is_plain else None, paths, written)


def perl_edits(command: Command) -> list[Spliced]:
    flags = [word for word in command.arguments if word.startswith("-")]
    if not any(_PERL_FLAGS.match(flag) for flag in flags):
        return []
    script, *paths = [word for word in command.arguments if not word.startswith("-")] or [""]
    program = parse_script(script, "perl")
    if any(flag.startswith("-0") for flag in flags):
        whole = program[0].substitution if program and len(program) == 1 else None
        plan = RegexPlan(whole) if whole else unknown_plan
        return [Spliced(path, plan, _fallback(path, program)) for path in paths]
    return _edits(program, paths, {})


def _scripts_and_paths(arguments: list[str], written: Mapping[str, str]) -> tuple[list[str], list[str]]:
    scripts, operands = [], []
    words = iter(arguments)
    for word in words:
        if word in ("-e", "--expression", "-Ee", "-re"):
            scripts.append(next(words, ""))
        elif word == "-f":
            scripts.append(written.get(basename(next(words, "")), "?"))
        elif word not in ("", ".bak") and not word.startswith("-"):  # BSD's -i takes a suffix.
            operands.append(word)
    return (scripts, operands) if scripts else (operands[:1], operands[1:])


def _edits(
    program: tuple[Instruction, ...] | None, paths: list[str], written: Mapping[str, str]
) -> list[Spliced]:
    steps = list(_flattened(program or ()))
    names = [basename(step.text.strip()) for step in steps if step.verb == "r"]
    if not program or len(steps) > _MOST_INSTRUCTIONS or any(name not in written for name in names):
        return [Spliced(path, unknown_plan) for path in paths]
    plan = _Plan(program, {name: written[name] for name in names})
    return [Spliced(path, plan, _fallback(path, program)) for path in paths]


def _flattened(program: tuple[Instruction, ...]) -> Iterator[Instruction]:
    for instruction in program:
        yield instruction
        yield from _flattened(instruction.block)


def _fallback(path: str, program: tuple[Instruction, ...] | None) -> Replaced | None:
    if not program or len(program) > 1 or not (substitution := program[0].substitution):
        return None
    texts = substitution.as_texts()
    return Replaced(path, *texts, everywhere=program[0].first is None) if texts else None


class _UnseenError(Exception):
    """The edit depends on a line that was never shown."""


@dataclass(frozen=True, slots=True)
class _Plan:
    program: tuple[Instruction, ...]
    files: dict[str, str]

    def __call__(self, lines: Lines) -> list[Splice] | None:
        steps = list(_flattened(self.program))
        addresses = [a for step in steps for a in (step.first, step.last) if a]
        patterns = [a.pattern for a in addresses] + [s.substitution.pattern for s in steps if s.substitution]
        is_partial = not lines or None in lines
        furthest = max((a.line or 0 for a in addresses), default=0) if is_partial else 0
        if furthest > _LAST_LINE or any(p is not None and compiled(p) is None for p in patterns):
            return None
        try:
            splices = _Pass([*lines, *[None] * (furthest - len(lines))], self.files).run(self.program)
        except _UnseenError:
            return None
        return splices if splices or not is_partial else None


@dataclass(slots=True)
class _Pass:
    """One run over the file. An unseen line matches no pattern."""

    lines: list[str | None]
    files: dict[str, str]
    opened: dict[int, int] = field(default_factory=dict)
    """For each instruction inside its range, the line at which the range began."""
    number: int = 0
    line: str | None = None
    deleted: bool = False
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)

    def run(self, program: tuple[Instruction, ...]) -> list[Splice]:
        splices: list[Splice] = []
        self.opened = {id(step): 0 for step in program if step.first == Address(0) and step.last}
        for index in self._visited(program):
            self.number, self.line, self.deleted = index + 1, self.lines[index], False
            self.before, self.after = [], []
            self._execute(program)
            for splice in self._splices(index):
                if splices and splices[-1].end == splice.start and not (splices[-1].lines and splice.lines):
                    last = splices.pop()
                    splice = Splice(last.start, splice.end, last.lines + splice.lines)
                splices.append(splice)
        return splices

    def _visited(self, program: tuple[Instruction, ...]) -> Iterator[int]:
        first = min((step.first and step.first.line) or 1 for step in program)
        starts = [step.first.line if step.first else None for step in program]
        final = max(line or len(self.lines) for line in starts)
        for index in range(first - 1, len(self.lines)):
            if index >= final and not self.opened:
                return
            yield index

    def _splices(self, index: int) -> list[Splice]:
        if self.deleted or self.line != self.lines[index]:
            kept = [] if self.deleted or self.line is None else self.line.split("\n")
            return [Splice(index, index + 1, (*self.before, *kept, *self.after))]
        sides = ((index, self.before), (index + 1, self.after))
        return [Splice(at, at, tuple(added)) for at, added in sides if added]

    def _execute(self, program: tuple[Instruction, ...]) -> None:
        for step in program:
            if self.deleted or not self._selects(step):
                continue
            if step.substitution:
                self._substitute(step)
            elif step.verb == "{":
                self._execute(step.block)
            elif step.verb == "a":
                self.after += step.text.split("\n")
            elif step.verb == "r":
                self.after += split_lines(self.files[basename(step.text.strip())])
            elif step.verb == "i" or (step.verb == "c" and id(step) not in self.opened):
                self.before += step.text.split("\n")
            self.deleted |= step.verb in "cd"

    def _substitute(self, step: Instruction) -> None:
        assert step.substitution
        if self.line is not None:
            if len(self.line) > _MOST_GROWTH:
                raise _UnseenError
            self.line = step.substitution.apply(self.line)
        elif step.first and step.first.line and not step.last:
            if step.substitution.pattern not in (".*", "^.*$", "^.*"):
                raise _UnseenError
            self.line = step.substitution.apply("")

    def _selects(self, step: Instruction) -> bool:
        if step.first is None:
            return True
        start = self.opened.get(id(step))
        if start is None and not self._matches(step.first):
            return False
        if step.last is None:
            return True
        start = self.opened.setdefault(id(step), self.number)
        if step.last.line is not None:
            ends = self.number >= step.last.line + start * step.last.relative
        elif step.last.pattern and self.line is None and not step.substitution:
            raise _UnseenError
        else:
            ends = (self.number > start or not step.last.pattern) and self._matches(step.last)
        if ends:
            del self.opened[id(step)]
        return True

    def _matches(self, address: Address) -> bool:
        if address.pattern is not None:
            return self.line is not None and bool(matches(address.pattern, self.line))
        if address.line is None and self.number == len(self.lines) and self.line is None:
            raise _UnseenError
        return self.number == (len(self.lines) if address.line is None else address.line)
