"""The table of tools: what each call, with its result, did."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from codemem.model.events import FileEvent, Ran
from codemem.model.records import ToolCall, ToolResult
from codemem.sources import editor, window
from codemem.sources.terminal import Terminal

Kind = Literal["shell", "read", "search", "edit", "plan", "other"]


@dataclass(frozen=True, slots=True)
class _FileTool:
    kind: Kind
    read: Callable[[editor.Arguments, ToolResult | None], Sequence[FileEvent]]


@dataclass(frozen=True, slots=True)
class _Shell:
    keeps_directory: bool = False
    reports_failure: bool = False
    """A failing command always says so, hence silence means success."""


_TOOLS: dict[str, _FileTool | _Shell] = {
    name: tool
    for names, tool in (
        ("Bash", _Shell(keeps_directory=True, reports_failure=True)),
        ("execute_bash terminal bash_command run run_terminal_cmd", _Shell(keeps_directory=True)),
        ("fenced_shell bash shell shell_command local_shell exec_command container.exec", _Shell()),
        ("run_shell_command execute_command run_command", _Shell()),
        ("read read_file view view_file", _FileTool("read", editor.read)),
        ("grep grep_search search_file_content", _FileTool("search", editor.search)),
        (
            "edit multiedit replace edit_file search_replace strreplace str_replace",
            _FileTool("edit", editor.edit),
        ),
        ("write write_file create_file write_to_file", _FileTool("edit", editor.write)),
        (
            "str_replace_editor str_replace_based_edit_tool file_editor text_editor",
            _FileTool("edit", editor.editor),
        ),
        ("apply_patch applypatch", _FileTool("edit", editor.patch)),
        ("submit", _FileTool("other", editor.submit)),
    )
    for name in names.split()
}
_EVENTLESS: dict[str, Kind] = {"todowrite": "plan", "update_plan": "plan", "glob": "search"}
_TYPES_INTO_SHELL = "write_stdin"
_UNFINISHED = ("Command running in background", "Command timed out", "[Request interrupted")


def kind_of(call: ToolCall) -> Kind:
    tool = _TOOLS.get(_name(call))
    if tool is None:
        return _EVENTLESS.get(_name(call), "other")
    if isinstance(tool, _Shell):
        return "shell"
    return "read" if call.arguments.get("command") == "view" else tool.kind


def read_call(call: ToolCall, result: ToolResult | None, terminal: Terminal) -> Sequence[FileEvent | Ran]:
    """Without a result, an edit is taken as applied and anything else gives nothing."""
    name = _name(call)
    if result and window.is_window(name, result):
        return terminal.note(window.window_events(name, call.arguments, result))
    if result and name == _TYPES_INTO_SHELL:
        return terminal.resume(result)
    tool = _TOOLS.get(name)
    if isinstance(tool, _Shell):
        return _run(tool, call, result, terminal)
    if tool is None or (kind_of(call) == "edit" and editor.is_refused(result)):
        return []
    # OpenHands has one `edit` action with the subcommands of `str_replace_editor`.
    read = editor.editor if tool.read is editor.edit and "command" in call.arguments else tool.read
    return terminal.note(read(call.arguments, result))


def _name(call: ToolCall) -> str:
    if call.tool in _TOOLS:
        return call.tool
    return call.tool.lower().rpartition("__")[2].removeprefix("functions.")


def _run(
    shell: _Shell, call: ToolCall, result: ToolResult | None, terminal: Terminal
) -> list[FileEvent | Ran]:
    script = _script(call.arguments)
    program = "".join(script.split(maxsplit=1)[:1])
    if result and window.is_window(program, result):
        return [*terminal.note(window.window_events(program, window.typed_arguments(script), result))]
    if (
        result
        and result.is_error
        and result.text.startswith(("<tool_use_error>", "The user ", "Permission "))
    ):
        return []
    if result and result.exit_code is None:
        finished = not result.text.startswith(_UNFINISHED)
        if finished and (result.is_error or shell.reports_failure):
            result = ToolResult(result.text, exit_code=int(result.is_error))
    directory = editor.text_of(call.arguments, "workdir", "cwd", "directory", "dir_path") or ""
    return terminal.run(script, result, directory.removeprefix("file://"), shell.keeps_directory)


def _script(arguments: editor.Arguments) -> str:
    argv = arguments.get("command") or arguments.get("cmd")
    if isinstance(argv, list):
        return shlex.join(word for word in argv if isinstance(word, str))
    return editor.text_of(arguments, "command", "cmd", "keystrokes", "input") or ""
