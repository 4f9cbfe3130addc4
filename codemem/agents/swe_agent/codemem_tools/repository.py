"""The repository's identity and version, by the same rules as `codemem.checkout`."""

import os
import re
import subprocess
from urllib.parse import unquote

_URL = re.compile(r"[a-z][a-z0-9+.-]*://(?:.*@)?(\[[^]]+\]|[^/:]+)(?::\d*)?/([^?#]*)", re.IGNORECASE)
_SCP = re.compile(r"(?:[^/]*@)?(\[[^]]+\]|[^/\\:]{2,}):(?!//)(.*)")
_SSH_HOSTS = {
    "ssh.github.com": "github.com",
    "altssh.gitlab.com": "gitlab.com",
    "altssh.bitbucket.org": "bitbucket.org",
    "ssh.dev.azure.com": "dev.azure.com",
}
_MAX_ORIGINS = 8
_KEPT_VARIABLES = ("GIT_CONFIG_", "GIT_EXEC_PATH", "GIT_CEILING_DIRECTORIES")


def find_root() -> str:
    """SWE-agent names the task's repository in `ROOT`, wherever the agent has gone since."""
    return _top(os.environ.get("ROOT", "")) or _top(".")


def is_enabled(root: str) -> bool:
    return _git(root, "config", "--bool", "codemem.enabled") != "false"


def identity(root: str) -> str:
    """Empty if the repository has none."""
    origins = _origins(root)
    for folder in origins:
        name = _git(folder, "config", "codemem.name") or _remote_identity(_url(folder))
        if name:
            return name
    return next(filter(None, map(_root_commit, reversed(origins))), "")


def version(root: str) -> "dict[str, str]":
    return {
        "name": _remote_identity(_url(_origins(root)[-1])).partition("/")[2],
        "commit": _git(root, "rev-parse", "--verify", "-q", "HEAD"),
        "branch": _git(root, "symbolic-ref", "-q", "HEAD").partition("refs/heads/")[2],
        "release": _git(
            root, "describe", "--tags", "--abbrev=0", "--match=*[0-9][._][0-9]*", "--match=v[0-9]*"
        ),
    }


def _remote_identity(url: str) -> str:
    url = re.sub(r"^\w+::", "", url)
    found = None if url.startswith("file://") else _URL.match(url) or _SCP.match(url)
    if not found:
        return ""
    host = _SSH_HOSTS.get(found.group(1).lower(), found.group(1).lower())
    path = re.sub(r"\.git$", "", "/".join(filter(None, unquote(found.group(2)).split("/")))).rstrip("/")
    if host == "dev.azure.com":
        path = re.sub(r"^v3/", "", path).replace("/_git/", "/")
    return host + "/" + path


def _origins(root: str) -> "list[str]":
    """This repository, the local one that it was cloned from, and so on."""
    chain = [root]
    while len(chain) < _MAX_ORIGINS:
        url = _url(chain[-1])
        if not url or _remote_identity(url):
            break
        path = unquote(url[len("file://") :]) if url.startswith("file://") else url
        folder = os.path.realpath(os.path.join(chain[-1], path))  # noqa: PTH118 (3.5 takes no Path here)
        if folder in chain or not (_top(folder) == folder or _git(folder, "rev-parse", "--git-dir") == "."):
            break
        chain.append(folder)
    return chain


def _root_commit(folder: str) -> str:
    walk = ("rev-list", "--first-parent", "--max-parents=0", "--timestamp", "--ignore-missing")
    rows = [row.split() for row in _git(folder, *walk, "--branches", "HEAD", "--").splitlines()]
    if not rows:
        return ""
    _, commit = min((int(time), name) for time, name in rows)
    # The edge of a shallow clone passes for a root, but differs from clone to clone.
    return "" if "\nparent " in _git(folder, "cat-file", "commit", commit).partition("\n\n")[0] else commit


def _url(folder: str) -> str:
    return _git(folder, "config", "--get-all", "remote.origin.url").partition("\n")[0].strip()


def _top(folder: str) -> str:
    return _git(folder, "rev-parse", "--show-toplevel")


def _git(folder: str, *arguments: str) -> str:
    """The output, or nothing where there is no git, no folder or no answer."""
    if not folder:
        return ""
    env = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k.startswith(_KEPT_VARIABLES)}
    try:
        output = subprocess.check_output(["git", *arguments], cwd=folder, env=env, stderr=subprocess.DEVNULL)
    except (OSError, ValueError, subprocess.CalledProcessError):
        return ""
    return os.fsdecode(output).strip()
