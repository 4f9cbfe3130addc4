"""Tracebacks as Python, pytest and IPython print them, and bare error lines in any language."""

import re
from dataclasses import dataclass, field, replace

from codemem.model.episodes import Anchor, Failure
from codemem.parsing.traces.errors import ERROR_CLASS, MAX_ERROR, MAX_FRAMES

_NAME = r"(?P<symbol>[\w.<>]+)"
_FRAMES = (
    re.compile(rf'File "(?P<path>[^"]+)"(?:,? line \d+(?:,? in {_NAME})?| in (?P<page>\w+))'),
    re.compile(rf"File (?P<path>[^\s\"]+):\d+(?:, in {_NAME}|$)"),
    re.compile(rf"(?P<path>\S+\.pyx?)(?::\d+:)? in {_NAME}(?:\(|$)"),
)
# pytest's long style names the place below the source, and for the last frame below the error too.
_PYTEST_PLACE = re.compile(r"(?P<path>\S+\.py):\d+:(?: (?P<raised>[A-Z]\w+))?$")
_PYTEST_CRASH = "INTERNALERROR> "
_DEFINITION = re.compile(r"(?:async )?def (\w+)\(")
_KINDS = "Error|Exception|Warning|DoesNotExist|NotFound|Interrupt"
_KIND = re.compile(rf"(?:{_KINDS})$")
_QUOTED_ERROR = re.compile(r"(?<![\w.])(?:\w{1,40}\.){0,8}[A-Z]\w{1,60}(?:Error|Exception): +[^\s#]")
_CODE_ABOUT_ERRORS = ("except", "class ", ":raise", "assert", "print(", "if ", "elif ", "with ")
# The interpreter reports these while it starts or stops, and carries on.
_STRAY_SIGNS = ("Error processing line ", "Exception ignored ", "Error in atexit")
_STRAY_END = "Remainder of file ignored"
_STRAY_START = "|".join(_STRAY_SIGNS)
_STRAY = re.compile(
    rf"(?:{_STRAY_START}).*+(?:\n(?!{_STRAY_START}).*+){{0,60}}?"
    rf"\n[E \t]*+[\w.]++(?<=[a-z]):.*(?:\s*+{_STRAY_END})?"
)


def read(lines: list[str]) -> list[Failure]:
    scan = _Scan()
    for line in lines:
        scan.feed(line.removeprefix(_PYTEST_CRASH))
    return scan.failures


def without_strays(text: str) -> str:
    """The text less the tracebacks that did not stop the program."""
    if any(sign in text for sign in _STRAY_SIGNS):
        text = _STRAY.sub("", text)
    head, cut, tail = text.partition(_STRAY_END)
    if cut:  # What is left of a start-up traceback whose first line was cut off is indented.
        text = "\n".join(line for line in head.split("\n") if not line.startswith(" ")) + tail
    return text


@dataclass(slots=True)
class _Scan:
    failures: list[Failure] = field(default_factory=list)
    frames: list[Anchor] = field(default_factory=list)
    frame_indent: int = 0
    function: str = ""
    """The function whose source pytest is showing."""
    in_marked_block: bool = False
    message_follows: bool = False

    def feed(self, line: str) -> None:
        text = line.strip()
        if not text:
            return
        if text[0] in ">|":  # Quoted in a reply, or part of an exception group.
            text = text.lstrip(">| ")
        if text.startswith("E  ") or text == "E":
            self._marked(text[1:].strip())
            return
        self.in_marked_block = False
        indent = len(line) - len(line.lstrip(" \t>|"))
        if text.startswith("Traceback (most"):
            self.frames, self.message_follows = [], False
        elif (".py" in text or text.startswith("File ")) and self._frame(text, indent):
            self.message_follows = False
        elif self.message_follows:
            self._continue_message(text)
        elif text.startswith(("def ", "async def ")):
            if not self.function and (match := _DEFINITION.match(text)):
                self.function = match[1]
        elif self.frames or "Error:" in text or "Exception: " in text:
            self._error(text, indent)

    def _frame(self, text: str, indent: int) -> bool:
        for pattern in _FRAMES:
            if match := pattern.match(text):
                self.frames.append(_anchor(match["path"], match["symbol"] or match.groupdict().get("page")))
                self.frame_indent, self.function = indent, ""
                return True
        if not (match := _PYTEST_PLACE.match(text)):
            return False
        frame, self.function = _anchor(match["path"], self.function), ""
        if match["raised"] and self.failures and not self.frames:
            last = self.failures[-1]
            self.failures[-1] = replace(last, frames=(*last.frames, frame)[-MAX_FRAMES:])
        else:
            self.frames.append(frame)
            self.frame_indent = indent
        return True

    def _marked(self, text: str) -> None:
        """A line that pytest marked with `E`. The first of a block that names an error is the error."""
        if self.in_marked_block:
            if self.message_follows and text:
                self._continue_message(text)
        elif text.startswith("assert "):
            self._close(f"AssertionError: {text}")
            self.in_marked_block = True
        elif not self._frame(text, 0) and ERROR_CLASS.match(text):
            self._close(text)
            self.in_marked_block = True

    def _error(self, text: str, indent: int) -> None:
        if (match := ERROR_CLASS.match(text)) and self._is_error(match["name"], text, indent):
            self._close(text)
        elif self.frames and indent > self.frame_indent:
            return  # The frame's source line.
        elif ("Error: " in text or "Exception: " in text) and (error := _quoted_error(text)):
            self._close(error)

    def _is_error(self, name: str, text: str, indent: int) -> bool:
        """Any class can end a traceback, but elsewhere only its name tells an error from a label."""
        if self.frames and indent < self.frame_indent:
            return True
        if self.frames and indent == self.frame_indent:
            return bool(_KIND.search(name)) or ("." in name and ": " in text)
        return not self.frames and name.endswith(("Error", "Exception")) and text != name

    def _close(self, error: str) -> None:
        self.failures.append(Failure(error[:MAX_ERROR], frames=tuple(self.frames[-MAX_FRAMES:])))
        self.frames = []
        self.message_follows = error.endswith(":") and " " not in error

    def _continue_message(self, text: str) -> None:
        last = self.failures[-1]
        if any(character.isalnum() for character in text):
            self.failures[-1] = replace(last, error=f"{last.error} {text}"[:MAX_ERROR])
        self.message_follows = False


def _quoted_error(text: str) -> str:
    """An error in the middle of a line: in a sentence, or behind a logger's prefix."""
    if text.startswith(_CODE_ABOUT_ERRORS) or not (match := _QUOTED_ERROR.search(text)):
        return ""
    opener, error = text[: match.start()][-1:], text[match.start() :]
    return error.partition(opener)[0] if opener in ("`", '"') else error


def _anchor(path: str, symbol: str | None) -> Anchor:
    """`<module>`, `<lambda>` and the like are no symbols."""
    names = [name for name in (symbol or "").split(".") if not name.startswith("<")]
    return Anchor(path.replace("\\", "/"), ".".join(names))
