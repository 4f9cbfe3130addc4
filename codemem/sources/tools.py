"""The table of tools: what each call, with its result, did."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from codemem.model.events import FileEvent, Ran
from codemem.model.records import ToolCall, ToolResult
from codemem.parsing.listings import numbered_views
from codemem.sources import editor, window
from codemem.sources.awaited_runs import UNNAMED, AwaitedRun
from codemem.sources.notices import job_status, shown_in, started_job
from codemem.sources.powershell import as_bash
from codemem.sources.subagents import launched_agent, quoted_run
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
    is_powershell: bool = False


_TOOLS: dict[str, _FileTool | _Shell] = {
    name: tool
    for names, tool in (
        ("Bash", _Shell(keeps_directory=True, reports_failure=True)),
        ("powershell", _Shell(keeps_directory=True, reports_failure=True, is_powershell=True)),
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
        ("notebookedit edit_notebook edit_notebook_file", _FileTool("edit", editor.edit_notebook)),
        ("apply_patch applypatch", _FileTool("edit", editor.patch)),
        ("submit", _FileTool("other", editor.submit)),
    )
    for name in names.split()
}
_EVENTLESS: dict[str, Kind] = {"todowrite": "plan", "update_plan": "plan", "glob": "search"}
_TYPES_INTO_SHELL = "write_stdin"
_POLLS = ("taskoutput", "bashoutput", "agentoutputtool", "bashoutputtool")
_DELEGATES = ("task", "agent")
_UNFINISHED = ("Command timed out", "[Request interrupted")


def kind_of(call: ToolCall) -> Kind:
    tool = _TOOLS.get(_name(call))
    if tool is None:
        return _EVENTLESS.get(_name(call), "other")
    if isinstance(tool, _Shell):
        return "shell"
    return "read" if call.arguments.get("command") == "view" else tool.kind


def read_call(
    call: ToolCall, result: ToolResult | None, terminal: Terminal, session: str = ""
) -> Sequence[FileEvent | Ran]:
    """Without a result, an edit is taken as applied and anything else gives nothing.

    `session` is the id under which a command goes on running.
    """
    name = _name(call)
    if result and window.is_window(name, result):
        return terminal.note(window.window_events(name, call.arguments, result))
    if result and name == _TYPES_INTO_SHELL:
        return _resume(call, result, terminal)
    if result and name in _POLLS:
        return _poll(call, result, terminal)
    if result and name in _DELEGATES:
        return _delegate(result, terminal)
    tool = _TOOLS.get(name)
    if isinstance(tool, _Shell):
        return _run(tool, call, result, terminal, session)
    if result and kind_of(call) == "read" and (runs := _read_saved_output(call, result, terminal)):
        return runs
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
    shell: _Shell, call: ToolCall, result: ToolResult | None, terminal: Terminal, session: str
) -> list[FileEvent | Ran]:
    script = _script(call.arguments)
    script = as_bash(script) if shell.is_powershell else script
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
        finished = not (result.text.startswith(_UNFINISHED) or started_job(result.text))
        if finished and (result.is_error or shell.reports_failure):
            result = ToolResult(result.text, exit_code=int(result.is_error))
    directory = editor.text_of(call.arguments, "workdir", "cwd", "directory", "dir_path") or ""
    return terminal.run(script, result, directory.removeprefix("file://"), shell.keeps_directory, session)


def _resume(call: ToolCall, result: ToolResult, terminal: Terminal) -> list[Ran]:
    name = str(call.arguments.get("session_id"))
    news = AwaitedRun("", "", result.text, result.exit_code, has_ended=result.exit_code is not None)
    return terminal.awaited.polled(
        name if name in terminal.awaited.runs else UNNAMED, news, is_increment=True
    )


def _poll(call: ToolCall, result: ToolResult, terminal: Terminal) -> list[Ran]:
    name = editor.text_of(call.arguments, "task_id", "bash_id", "shell_id", "agentId")
    if not name or not (status := job_status(result.text)):
        return []
    runs = terminal.awaited.polled(name, status.news, "task_id" not in call.arguments, status.cut_off)
    if not status.is_agent:
        return runs
    is_report = runs and status.news.has_ended and not status.cut_off
    return quoted_run(status.news.output, terminal.last_output) if is_report else []


def _delegate(result: ToolResult, terminal: Terminal) -> list[Ran]:
    if agent := launched_agent(result.text):
        terminal.awaited.add(agent, AwaitedRun(""))
    if agent or result.is_error or shown_in(result.text).cut_off:
        return []
    return quoted_run(result.text, terminal.last_output)


def _read_saved_output(call: ToolCall, result: ToolResult, terminal: Terminal) -> list[Ran]:
    path = editor.path_of(call.arguments)
    if result.is_error or (name := terminal.awaited.writer_of(path)) is None:
        return []
    shown = shown_in(result.text)
    lines = [line for view in numbered_views(path, shown.output) for line in view.lines]
    lines = lines or shown.output.split("\n")
    is_part = shown.cut_off or editor.may_stop_early(call.arguments, len(lines))
    return terminal.awaited.read(name, "\n".join(lines), "part" if is_part else "end")


def _script(arguments: editor.Arguments) -> str:
    argv = arguments.get("command") or arguments.get("cmd")
    if isinstance(argv, list):
        return shlex.join(word for word in argv if isinstance(word, str))
    return editor.text_of(arguments, "command", "cmd", "keystrokes", "input") or ""
