"""Which commands a script ran, with which words, input and output."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from codemem.parsing.here_documents import HereDocument
from codemem.parsing.shell_tokens import Token, tokenize

_REDIRECT = re.compile(r"<<[<-]?|[<>&|]{1,3}-?")
_BARE = re.compile(r"\\(.)|\$\{(\w{1,64})\}|\$(\w{1,64})", re.DOTALL)
_EXPANSION = re.compile(r'\\([$`"\\\n])|\$\{(\w{1,64})\}|\$(\w{1,64})')
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|.)", re.DOTALL)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"'}
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w{0,63})=")
_PREFIXES = frozenset({"if", "then", "else", "elif", "do", "{", "!", "time", "sudo", "env", "export"})
_LONGEST_VALUE = 300


@dataclass(slots=True)
class Command:
    """One program's words, unquoted, without leading keywords and assignments."""

    words: list[str] = field(default_factory=list)
    stdin: str | None = None
    source: str = ""
    """The file after `<`."""
    target: str = ""
    """The file that takes standard output."""
    append: bool = False

    @property
    def name(self) -> str:
        return self.words[0].rpartition("/")[2] if self.words else ""

    @property
    def arguments(self) -> list[str]:
        return self.words[1:]

    def parse(self, *valued: str) -> tuple[dict[str, str], list[str]]:
        """Split the arguments into options and operands. The `valued` options take the next word."""
        options: dict[str, str] = {}
        operands: list[str] = []
        words = iter(self.arguments)
        for word in words:
            if word == "--":
                operands.extend(words)
            elif word in valued:
                options[word] = next(words, "")
            elif word[:2] in valued:
                options[word[:2]] = word[2:]
            elif word[:1] == "-" and word[1:].isalpha() and "-" + word[-1] in valued:
                options[word] = next(words, "")
            elif word.startswith("-") and word != "-":
                name, _, value = word.partition("=")
                options[name] = value
            else:
                operands.append(word)
        return options, operands


@dataclass(slots=True)
class Pipeline:
    """Commands joined by pipes. `joint` is the operator before it, and `depth` counts subshells."""

    commands: list[Command] = field(default_factory=lambda: [Command()])
    text: str = ""
    joint: str = ";"
    depth: int = 0
    captured: bool = False
    """It stands in a substitution such as `$(…)`, which takes its output, and precedes the outer command."""
    background: bool = False


def parse_shell(script: str) -> list[Pipeline]:
    tokens, documents = tokenize(script)
    pipelines = _Builder(script, documents, {}, Pipeline()).read(iter(tokens), 0)
    return [p for p in pipelines if p.commands[0].words or p.commands[0].target]


def unescape(text: str) -> str:
    """Interpret backslashes as `$'...'`, `printf` and `echo -e` do."""
    return _ESCAPE.sub(lambda m: chr(int(m[1][1:], 16)) if m[1][1:] else _ESCAPES.get(m[1], m[0]), text)


class _Builder:
    """Gathers the tokens of a script, or of one substitution, into pipelines."""

    def __init__(
        self, script: str, documents: dict[int, HereDocument], variables: dict[str, str], first: Pipeline
    ) -> None:
        self.script = script
        self.documents = documents
        self.variables = variables
        self.done: list[Pipeline] = []
        self.current = first
        self.start: int | None = None
        self.word: list[str] = []
        self.redirect = ""
        self.shown_documents: list[str] = []
        self.limit = len(script)

    def read(self, tokens: Iterator[Token], at: int) -> list[Pipeline]:
        for kind, start, end in tokens:
            if start >= self.limit or kind == "leave":
                break
            if kind == "enter":
                first = Pipeline(joint=self.current.joint, depth=self.current.depth + 1, captured=True)
                self.done += _Builder(self.script, self.documents, self.variables, first).read(tokens, end)
                continue
            if start > at and self.script[at:start] != "\\\n":
                self._end_word()
            if kind == "operator":
                self._operator(self.script[start:end], at)
            elif kind == "skipped":
                self._end_word()
                continue
            else:
                self.start = start if self.start is None else self.start
                if kind == "redirect":
                    self._begin_redirect(start)
                else:
                    self.word.append(self._unquoted(kind, self.script[start:end]))
            at = end
        self._operator(";", at)
        return self.done

    def _unquoted(self, kind: str, text: str) -> str:
        if kind == "bare":
            return _BARE.sub(self._value, text)
        if kind == "single":
            return text[1:].removesuffix("'")
        if kind == "double":
            return _EXPANSION.sub(self._value, text[1:].removesuffix('"'))
        if kind == "ansi":
            return unescape(text[2:].removesuffix("'"))
        return "[[" if text.startswith(("[[", "((")) else text  # A condition's inside is no command.

    def _value(self, match: re.Match[str]) -> str:
        return match[1].strip("\n") if match[1] else self.variables.get(match[2] or match[3], match[0])

    def _end_word(self) -> None:
        if not self.word:
            return
        word, command = "".join(self.word), self.current.commands[-1]
        if self.redirect:
            self._end_redirect(command, word)
        elif command.words:
            command.words.append(word)
        elif assignment := _ASSIGNMENT.match(word):
            if len(word) < _LONGEST_VALUE:
                self.variables[assignment[1]] = word[assignment.end() :]
        elif word not in _PREFIXES:
            command.words.append(word)
        self.word, self.redirect = [], ""

    def _begin_redirect(self, at: int) -> None:
        descriptor = self.word.pop() if len(self.word) == 1 and self.word[0].isdigit() else ""
        self._end_word()
        operator = next(_REDIRECT.finditer(self.script, at))[0]
        self.redirect = "" if operator.endswith("&-") else descriptor + operator
        if document := self.documents.get(at):
            self._take_document(document)

    def _end_redirect(self, command: Command, word: str) -> None:
        operator = self.redirect.lstrip("1&")
        if operator == "<<<":
            command.stdin = word + "\n"
        elif operator == "<":
            command.source = word
        elif operator in (">", ">>", ">|"):
            command.target, command.append = word, operator == ">>"

    def _take_document(self, document: HereDocument) -> None:
        if document.start > self.limit:
            return
        if not document.closing:
            self.limit = document.start - 1
        body = document.body(self.script)
        if len(self.current.commands) == 1:
            self.shown_documents.append(f"\n{body}{document.mark}")
        if not document.is_literal:
            body = _EXPANSION.sub(lambda match: match[0] if match[1] == '"' else self._value(match), body)
        self.current.commands[-1].stdin = body

    def _operator(self, operator: str, end: int) -> None:
        self._end_word()
        current, self.redirect = self.current, ""
        if operator in ("|", "|&"):
            current.commands.append(Command())
            return
        begun = bool(current.commands[-1].words or current.commands[-1].target)
        if operator == "\n" and not begun and len(current.commands) > 1:
            return
        if self.start is not None:
            current.text = self.script[self.start : end] + "".join(self.shown_documents)
            current.background = operator == "&"
            self.done.append(current)
        joint = operator if operator in ("&&", "||") else ";"
        if operator == "(" or (operator == "\n" and self.start is None):
            joint = current.joint
        depth = max(0, current.depth + (operator == "(") - (operator == ")"))
        self.current = Pipeline(joint=joint, depth=depth, captured=current.captured)
        self.start, self.shown_documents = None, []
