"""A small shell lexer: enough to tell which commands ran, with which words, input and output."""

import re
from dataclasses import dataclass, field

_TOKEN = re.compile(
    r"""(?P<blank>(?:[ \t\r]|\\\n)++)
      |(?P<redirect>\d?(?:<<<|<<-?|>>|>&|>\||>|<(?!\())|&>>?)
      |(?P<operator>&&|\|\||\|&?|[;&\n()])
      |'(?P<single>[^']*+)'?
      |\$'(?P<ansi>(?:[^'\\]++|\\.)*+)'?
      |"(?P<double>(?:[^"\\]++|\\.)*+)"?
      |\\(?P<escaped>.)
      |(?P<bare>[$<]\((?:[^()]++|\([^()]*+\))*+\)?|`[^`]*+`?|[^ \t\r\n'"\\<>|&;()$`]++|\$\{?\w++\}?|.)""",
    re.VERBOSE | re.DOTALL,
)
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


def parse_shell(script: str) -> list[Pipeline]:
    return _Lexer(script).run()


def unescape(text: str) -> str:
    """Interpret backslashes as `$'...'`, `printf` and `echo -e` do."""
    return _ESCAPE.sub(lambda m: chr(int(m[1][1:], 16)) if m[1][1:] else _ESCAPES.get(m[1], m[0]), text)


class _Lexer:
    def __init__(self, script: str) -> None:
        self.script = script
        self.at = 0
        self.start = 0
        self.pipelines = [Pipeline()]
        self.word: list[str] = []
        self.quoted = False
        self.redirect = ""
        self.documents: list[tuple[Pipeline, Command, str, bool, bool]] = []
        self.variables: dict[str, str] = {}

    def run(self) -> list[Pipeline]:
        while token := _TOKEN.match(self.script, self.at):
            self.at = token.end()
            kind = token.lastgroup or ""
            text = token[kind]
            if kind == "bare" and text.startswith("#") and not self.word:
                self._skip_comment(token.start())
            elif kind == "redirect" and text[0].isdigit() and self.word:
                self.word.append(text[0])
                self.at = token.start() + 1
            elif kind in ("blank", "redirect", "operator"):
                self._end_word()
                if kind == "redirect":
                    self.redirect = text
                elif kind == "operator":
                    self._operator(text, token.start())
            else:
                self._extend_word(kind, text)
        self._end_word()
        self._operator(";", len(self.script))
        return [p for p in self.pipelines if p.commands[0].words or p.commands[0].target]

    def _skip_comment(self, start: int) -> None:
        end = self.script.find("\n", start)
        self.at = len(self.script) if end < 0 else end

    def _extend_word(self, kind: str, text: str) -> None:
        self.quoted |= kind != "bare"
        if kind == "ansi":
            text = unescape(text)
        elif kind == "double" or (text.startswith("$") and kind == "bare"):
            text = self._expand(text)
        self.word.append(text)

    def _expand(self, text: str, keep: str = "") -> str:
        def value(match: re.Match[str]) -> str:
            if match[1]:
                return match[0] if match[1] == keep else match[1].strip("\n")
            return self.variables.get(match[2] or match[3], match[0])

        return _EXPANSION.sub(value, text)

    def _end_word(self) -> None:
        if not self.word:
            return
        word, command = "".join(self.word), self.pipelines[-1].commands[-1]
        if self.redirect:
            self._redirect(command, word)
        elif command.words:
            command.words.append(word)
        elif assignment := _ASSIGNMENT.match(word):
            if len(word) < _LONGEST_VALUE:
                self.variables[assignment[1]] = word[assignment.end() :]
        elif word not in _PREFIXES:
            command.words.append(word)
        self.word, self.quoted, self.redirect = [], False, ""

    def _redirect(self, command: Command, word: str) -> None:
        operator = self.redirect.lstrip("1&")
        if operator in ("<<", "<<-"):
            self.documents.append((self.pipelines[-1], command, word, self.quoted, operator == "<<-"))
        elif operator == "<<<":
            command.stdin = word + "\n"
        elif operator == "<":
            command.source = word
        elif operator in (">", ">>", ">|"):
            command.target, command.append = word, operator == ">>"

    def _operator(self, operator: str, start: int) -> None:
        current = self.pipelines[-1]
        self.redirect = ""
        if operator in ("|", "|&"):
            current.commands.append(Command())
            return
        begun = bool(current.commands[-1].words or current.commands[-1].target)
        if operator != "\n" or begun or len(current.commands) == 1:
            current.text = self.script[self.start : start].strip().lstrip("\\\n \t")
            joint = operator if operator in ("&&", "||") else ";"
            if not begun and operator in "\n(":
                joint = current.joint
            depth = max(0, current.depth + (operator == "(") - (operator == ")"))
            self.pipelines.append(Pipeline(joint=joint, depth=depth))
        if operator == "\n":
            self._read_documents()
        if self.pipelines[-1] is not current:
            self.start = self.at

    def _read_documents(self) -> None:
        shown: dict[int, tuple[Pipeline, list[str]]] = {}
        for pipeline, command, mark, quoted, untab in self.documents:
            lines = []
            while self.at < len(self.script):
                end = self.script.find("\n", self.at)
                end = len(self.script) if end < 0 else end
                line, self.at = self.script[self.at : end], end + 1
                line = line.lstrip("\t") if untab else line
                if line.rstrip() == mark:
                    break
                lines.append(line + "\n")
            body = "".join(lines)
            command.stdin = body if quoted else self._expand(body, keep='"')
            if command is pipeline.commands[0]:
                shown.setdefault(id(pipeline), (pipeline, []))[1].append(f"\n{body}{mark}")
        for pipeline, texts in shown.values():
            pipeline.text += "".join(texts)
        self.documents = []
