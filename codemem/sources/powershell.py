"""A PowerShell script in the spelling that bash shares with it, so that one reader serves both.

Files that cmdlets such as `Set-Content` write are not seen.
"""

import re

_DIFFERENT = re.compile(
    r"""(?P<here>@(?P<quote>['"])\r?\n.*?(?:\n(?P=quote)@|\Z))
      |(?P<single>'[^']*+')
      |(?P<double>"(?:[^"`]++|`.)*+")
      |(?P<continued>`\r?\n)
      |(?P<dropped>(?:^|(?<=[;\n])|(?<=&&))[ \t]{0,40}&[ \t]|\$env:(?=\w{1,64}=))
      |(?P<spaced>\$env:(?P<variable>\w{1,64})[ ]{1,9}=[ ]{0,9})
      |(?P<nothing>\$null\b)
      |(?<![\w-])(?P<cmdlet>(?:Set|Push)-Location|Get-Content|Remove-Item)(?![\w-])
      |\\""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_ALIASES = {"set-location": "cd", "push-location": "pushd", "get-content": "cat", "remove-item": "rm"}
_PATH = re.compile(r'"(?:[A-Za-z]:|\.{1,2})\\')


def as_bash(script: str) -> str:
    return _DIFFERENT.sub(_respelled, script)


def _respelled(match: re.Match[str]) -> str:
    text = match[0]
    match match.lastgroup:
        case "here":
            return "'" + text[2:-2].strip("\r\n").replace("'", "'\\''") + "'"
        case "single":
            return text
        case "double":
            return text.replace("\\", "/" if _PATH.match(text) else "\\\\").replace("`", "\\")
        case "continued" | "dropped":
            return " "
        case "spaced":
            return f"{match['variable']}="
        case "nothing":
            return "/dev/null"
        case "cmdlet":
            return _ALIASES.get(text.lower(), text)
        case _:
            return "/"
