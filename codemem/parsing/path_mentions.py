"""The paths that a command, its output or a request spells out."""

import re

_MAX_CHARS = 6000
_NAME = r"[\w@+-][\w.@+-]{0,80}+"
_RELATIVE = re.compile(rf"(?<![\w./\\@+:~$-])(\.[/\\])?(\.?{_NAME}(?:[/\\]\.?{_NAME}){{1,20}}+)")
_FILE_NAME = re.compile(r"\.[A-Za-z]\w{0,9}$")
_HOST = re.compile(r"[^./]+\.[^/]*/")
_CREATED = re.compile(r"^ create mode \d{6} (.{1,300})$", re.MULTILINE)
_STAT = re.compile(r"^ (?!\.\.\.)(\S{1,300}+) ++\| ++\d", re.MULTILINE)
_PORCELAIN = re.compile(r"^(?:[ MAD]?[MAD]|[MAD] ) (\S{1,300})$", re.MULTILINE)
_MODIFIED = re.compile(r"^\t(?:modified|deleted|new file): ++(.{1,300})$", re.MULTILINE)
_DOTTED = re.compile(r"(?<![\w.-])[\w-]{1,80}+(?:\.[\w-]{1,40}+){1,4}+")
_MAKES_CHECKOUT = re.compile(r"\bgit (?:-C \S{1,300} )?(clone|worktree add) ([^;&|<>\n]{1,400})")
_VALUE_OPTIONS = frozenset(
    {"--depth", "-b", "-B", "--branch", "-o", "--origin", "-c", "--filter", "--reference", "--reason"}
)


def relative_paths(text: str) -> list[str]:
    """Those near the text's ends. A folder counts only after `./`, and is given a closing slash."""
    if len(text) > _MAX_CHARS:
        text = text[: _MAX_CHARS // 2].rpartition(" ")[0] + " " + text[-_MAX_CHARS // 2 :].partition(" ")[2]
    paths = []
    for dot, word in _RELATIVE.findall(text):
        path = word.replace("\\", "/").rstrip(".")
        is_file = bool(_FILE_NAME.search(path))
        if (is_file or dot) and not _HOST.match(path):
            paths.append(path if is_file else f"{path}/")
    return list(dict.fromkeys(paths))


def files_committed_anew(output: str) -> list[str]:
    """The new files that `git commit` lists, from the repository's root."""
    return _CREATED.findall(output) if " create mode " in output else []


def paths_from_root(command: str, output: str) -> list[str]:
    """The paths that git prints from the repository's root, whichever folder it is run in."""
    if "git " not in command or "--relative" in command:
        return []
    output = output[:_MAX_CHARS]
    listed = _PORCELAIN.findall(output) if "status --porcelain" in command else []
    return [*files_committed_anew(output), *_STAT.findall(output), *listed]


def checkouts_made(command: str) -> list[tuple[str, bool]]:
    """Each folder that the command checks a repository out in, and whether that is a linked worktree."""
    made = []
    for verb, arguments in _MAKES_CHECKOUT.findall(command[:_MAX_CHARS]):
        words = [word.strip("\"'") for word in arguments.split()]
        operands = [
            word
            for before, word in zip(["", *words], words, strict=False)
            if not word.startswith("-") and before not in _VALUE_OPTIONS and not word.isdigit()
        ]
        if operands and verb == "clone":
            named_after_origin = operands[0].rstrip("/").rpartition("/")[2].removesuffix(".git")
            made.append((operands[1] if operands[1:] else named_after_origin, False))
        elif operands:
            made.append((operands[0], True))
    return made


def file_names(text: str) -> set[str]:
    """The words that may be a file's name, without its folders."""
    return set(_DOTTED.findall(text[: _MAX_CHARS // 2] + " " + text[_MAX_CHARS // 2 :][-_MAX_CHARS // 2 :]))


def uncommitted_files(status: str) -> list[str]:
    """The tracked files that `git status` lists as changed, in its long or its short form."""
    return [*_MODIFIED.findall(status[:_MAX_CHARS]), *_PORCELAIN.findall(status[:_MAX_CHARS])]
