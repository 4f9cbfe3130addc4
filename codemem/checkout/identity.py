"""The name that all clones and worktrees of a repository share."""

import re
from pathlib import Path
from urllib.parse import unquote

from codemem.errors import InvalidInput
from codemem.plumbing.git import Git

_URL = re.compile(r"[a-z][a-z0-9+.-]*://(?:.*@)?(\[[^]]+\]|[^/:]+)(?::\d*)?/([^?#]*)", re.IGNORECASE)
_FILE_URL = re.compile(r"^file://(?:/(?=[A-Za-z]:/))?")  # With the slash before a Windows drive.
_SCP = re.compile(r"(?:[^/]*@)?(\[[^]]+\]|[^/\\:]{2,}):(?!//)(.*)")
_HELPER = re.compile(r"^\w+::")
_SSH_HOSTS = {
    "ssh.github.com": "github.com",
    "altssh.gitlab.com": "gitlab.com",
    "altssh.bitbucket.org": "bitbucket.org",
    "ssh.dev.azure.com": "dev.azure.com",
}
_WALK_SECONDS = 60.0


def remote_identity(url: str) -> str:
    """`host/owner/name` from any spelling of a remote; empty for a local path."""
    url = _HELPER.sub("", url.strip())
    found = None if url.startswith("file://") else _URL.match(url) or _SCP.match(url)
    if not found:
        return ""
    host = _SSH_HOSTS.get(found[1].lower(), found[1].lower())
    path = "/".join(filter(None, unquote(found[2]).split("/"))).removesuffix(".git").rstrip("/")
    if host == "dev.azure.com":
        path = path.removeprefix("v3/").replace("/_git/", "/")
    return f"{host}/{path}"


def local_origin(url: str, root: Path) -> Path:
    return root / (unquote(_FILE_URL.sub("", url)) if _FILE_URL.match(url) else url)


def root_commit(git: Git) -> str:
    """The oldest first commit of any branch, so that an orphan branch or a merged project changes nothing."""
    walk = ("rev-list", "--first-parent", "--max-parents=0", "--timestamp", "--ignore-missing")
    rows = git.run(*walk, "--branches", "HEAD", "--", timeout=_WALK_SECONDS).decode().split()
    if not rows:
        raise _nameless(git, "has no commits")
    _, commit = min(zip(map(int, rows[::2]), rows[1::2], strict=True))
    # The edge of a shallow clone passes for a root, but differs from clone to clone.
    if b"\nparent " in git.contents([commit])[commit].partition(b"\n\n")[0]:
        raise _nameless(git, "is a shallow clone")
    return commit


def _nameless(git: Git, reason: str) -> InvalidInput:
    return InvalidInput(
        f"The repository at {git.folder} {reason} and no origin to name it by. "
        "Name it with `git config codemem.name NAME`, or pass --user."
    )
