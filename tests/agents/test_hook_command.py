import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codemem.agents.setup.program import command_line, hook_program

HOOK = ["hook", "--agent", "codex"]
EITHER = "powershell or cmd"
FOLDERS = st.text("ab é'’$`%!^&;()#~,=[]", min_size=1, max_size=8)


@given(FOLDERS)
def test_sh_hands_on_every_word_as_it_is(folder):
    line = command_line(["printf", "%s|", folder, f"/{folder}/codemem"], "sh")
    assert subprocess.check_output(["sh", "-c", line]).decode() == f"{folder}|/{folder}/codemem|"


@pytest.mark.parametrize(
    ("shell", "program", "line"),
    [
        (EITHER, "C:/Tools/codemem.exe", r"C:\Tools\codemem.exe hook"),
        ("powershell", "C:/Tools/codemem.exe", r"C:\Tools\codemem.exe hook"),
        (EITHER, "C:/Zoë O'Neil/codemem.exe", r"""cmd /d /c call "C:\Zoë O'Neil\codemem.exe" hook"""),
        (EITHER, "C:/%TEMP%/codemem.exe", "& 'C:/%TEMP%/codemem.exe' hook"),
        ("powershell", "C:/$Ada O'Neil’s/codemem.exe", "& 'C:/$Ada O''Neil’’s/codemem.exe' hook"),
    ],
)
def test_the_shells_of_windows(shell, program, line):
    assert command_line([program, "hook"], shell) == line


@given(FOLDERS, st.sampled_from(["sh", "powershell", EITHER]), st.booleans())
def test_each_spelling_is_known_again(folder, shell, is_module):
    words = [f"C:/{folder}/python.exe", "-P", "-m", "codemem"] if is_module else [f"C:/{folder}/codemem.exe"]
    assert hook_program(command_line([*words, *HOOK], shell)).replace("\\", "/") == words[0]


@pytest.mark.parametrize(
    "command",
    [
        "echo codemem hook",
        "codemem hook && mine",
        "codemem hook;mine",
        "not-codemem hook",
        "codemem status",
        "'",
        r"C:\Tools\codemem.exe hook & mine",
        "& 'C:/Tools/codemem.exe' hook; mine",
        "& 'C:/Tools/codemem.exe hook",
    ],
)
def test_other_peoples_commands_are_not_taken_for_ours(command):
    assert hook_program(command) is None
