"""The repository, commit, branch and release that a text states."""

import re

from codemem.model.version import Version

_SCANNED_CHARS = 20_000
_NUMBER = r"v?(\d{1,4}(?:\.\d{1,4}){1,3})(?![\d.]{0,3}\d)"
_REPO = re.compile(
    r"\brepo(?:sitory)?\"?[:=] {0,3}\"?([\w.:/@-]{1,120}/[\w.-]{1,80})"
    r"|\binstance_id\"?: \"?([\w.-]{1,80}__[\w.-]{1,80})-\d",
    re.IGNORECASE,
)
_COMMIT = re.compile(
    r"(?:\bbase[_ ]commit\"?:?|\bcommit\"?[:=]|\b(?:at|on) commit) {0,3}[\"`]?([0-9a-f]{7,40})\b"
)
_BRANCH = re.compile(r"(?:\bbranch\"?:|\b[Oo]n branch) {1,3}[\"`']?(\w[\w./-]{0,100}\w)")
_RELEASE = re.compile(rf"(?:\b(?:version|release)\W{{0,8}}|(?<![\w./])(?=v\d)){_NUMBER}", re.IGNORECASE)
_OTHER_SOFTWARE = re.compile(
    r"\b(?:python|node|nodejs|npm|java|jdk|ruby|php|go|rustc?|gcc|clang|os|ubuntu|windows|macos|xml"
    r"|server|mysql|postgres(?:ql)?|sqlite3?|pip|cuda|chrome|firefox|docker|kernel|api)\W{0,4}$",
    re.IGNORECASE,
)
_LISTED = re.compile(r"\n[-* ]{0,4}(?!(?:In|On|With|Since|Using|The) )[\w.-]{1,20}[ .]$")
_CLONE = re.compile(r"\bgit clone (?:-\S{1,40} (?:\d{1,6} )?){0,4}(\S{1,200}/\S{1,100})")
_CHECKED_OUT = re.compile(r"^HEAD is now at ([0-9a-f]{7,40})\b", re.MULTILINE)
_REMOTE = re.compile(
    r"^(?:\w{2,10}://)?(?:[^/@]{1,200}@)?([^/:]{1,200}\.[^/:]{1,30}|localhost)(?::\d{1,5}/|[:/])"
)


def stated_version(text: str) -> Version:
    text = text[:_SCANNED_CHARS]
    named = _REPO.search(text)
    repo = repo_name(named[1] or named[2].replace("__", "/", 1)) if named else ""
    repo = repo if "/" in repo else ""
    return Version(repo, _first(_COMMIT, text), _first(_BRANCH, text), _release(text, repo))


def version_in_run(command: str, output: str) -> Version:
    """What a git command shows of the checkout."""
    if "git " not in command:
        return Version()
    output = output[:_SCANNED_CHARS]
    branch = _first(_BRANCH, output) if output.startswith("On branch") else ""
    cloned = _first(_CLONE, command)
    repo = "" if cloned.startswith((".", "/", "~", "$")) else repo_name(cloned)
    return Version(repo, _first(_CHECKED_OUT, output), branch)


def repo_name(url: str) -> str:
    """`owner/name` from any spelling of a remote."""
    return _REMOTE.sub("", url.strip()).strip("/").removesuffix(".git")


def release_number(release: str) -> tuple[int, ...]:
    """(major, minor, patch) from a release or a tag, or () when it has no number."""
    found = re.search(r"\d{1,9}(?:[._]\d{1,9}){0,2}", release)
    return (*map(int, re.split("[._]", found[0])), 0, 0)[:3] if found else ()


def _release(text: str, repo: str) -> str:
    """The project's own release. Reports also list those of the interpreter and of every library."""
    project = re.escape(repo.rpartition("/")[2])
    own = rf"\b{project}(?:[ =:-]{{1,4}}|\W{{1,3}}version\W{{1,12}}){_NUMBER}"
    if project and (release := _first(re.compile(own, re.IGNORECASE), text)):
        return release
    for found in _RELEASE.finditer(text):
        before = text[max(0, found.start() - 20) : found.start()]
        is_listed = bool(project) and (before.endswith("  ") or bool(_LISTED.search(before)))
        if not (is_listed or _OTHER_SOFTWARE.search(before)):
            return found[1]
    return ""


def _first(pattern: re.Pattern[str], text: str) -> str:
    found = pattern.search(text)
    return found[1] if found else ""
