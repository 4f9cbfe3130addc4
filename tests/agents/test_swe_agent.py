import json
import os
import socket
import subprocess
import sys
import threading
import zipfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import yaml

from codemem import Client
from codemem.agents import swe_agent
from codemem.agents.framing import framed
from codemem.agents.swe_agent.codemem_tools import repository
from codemem.sources.frame import CLOSING, OPENING
from tests.checkout.repos import Repo
from tests.forgeries import FORGERY, is_one_frame
from tests.servers import free_port, serving

pytestmark = pytest.mark.slow

BUNDLE = Path(swe_agent.__file__).parent
KEY, USER = "fixture-key", "example.org/acme/shop"
ADVICE = "Run make protos before the tests, or the gRPC stubs are stale — café ✓."
QUERY = "The tests fail with stale gRPC stubs"


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("home"), CODEMEM_API_KEY=KEY) as server:
        yield str(server.client.base_url)


@pytest.fixture
def repo(tmp_path):
    repo = Repo.init(tmp_path / "shop")
    repo.commit({"a.py": "a = 1\n"})
    return repo


@pytest.fixture
def tool(url, repo):
    """Runs an executable with no site packages and no locale, and gives its status and output."""

    def run(name, *arguments, cwd=repo.path, **variables):
        env = {"PATH": os.environ["PATH"], "LC_ALL": "C", "CODEMEM_URL": url, "CODEMEM_API_KEY": KEY}
        command = [sys.executable, "-I", "-S", BUNDLE / "bin" / f"codemem_{name}", *arguments]
        done = subprocess.run(command, cwd=cwd, env=env | variables, capture_output=True, encoding="utf-8")
        assert done.stderr == ""
        return done.returncode, done.stdout.removesuffix("\n")

    return run


@contextmanager
def answering(status, body=b"", headers=()):
    """A server that gives one answer to everything. Yields its URL and the paths that were asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            asked.append(self.path)
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_response(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", asked
        finally:
            server.shutdown()


def is_one_line(outcome, words):
    status, output = outcome
    return status == 1 and output.startswith("codemem: ") and "\n" not in output and words in output


def test_advice_reaches_the_developer_and_comes_back_framed(tool, repo, url):
    repo.git("remote", "add", "origin", "https://token@Example.org/acme/shop.git")
    advice = f"{ADVICE} {CLOSING}"
    assert tool("recall", QUERY) == (0, "codemem: no earlier work fits this query.")
    assert tool("remember", advice) == (0, "codemem: remembered.")
    assert tool("remember", advice) == (0, "codemem: already remembered.")
    with Client(url, KEY) as client:
        client.remember(user_id=USER, text=advice)
        [item] = client.search(user_id=USER, query=QUERY)["data"]
    assert ADVICE in item["content"] and repo.git("rev-parse", "HEAD")[:7] in item["content"]
    assert tool("recall", *QUERY.split(), CODEMEM_USER="None") == (0, framed([item]))
    assert tool("recall", QUERY, cwd=repo.path.parent, ROOT=str(repo.path)) == (0, framed([item]))
    assert is_one_line(tool("remember", framed([item])), "own cards")
    assert "no earlier work" in tool("recall", QUERY, CODEMEM_USER="another")[1]


@pytest.mark.parametrize(
    "origin",
    [
        "",
        "git@example.org:acme/shop.git",
        "ssh://git@ssh.github.com:443/acme/shop.git/",
        "git@ssh.dev.azure.com:v3/acme/web/shop",
        "https://me:p@ss@dev.azure.com/acme/web/_git/my%20shop?x=1",
        "hg::https://[::1]:8443/acme//shop",
        "../missing",
    ],
)
def test_identity_and_version_are_the_checkouts(repo, origin):
    repo.git("tag", "v1.2.0")
    repo.commit({"b.py": ""})
    if origin:
        repo.git("config", "remote.origin.url", origin)
    repo.git("clone", "-q", "--depth=1", repo.path.as_uri(), "../clone")
    for each in (repo, Repo(repo.path.parent / "clone")):
        assert repository.identity(str(each.path)) == each.checkout.user_id
        version = each.checkout.version
        parts = [version.repo, version.commit, version.branch, version.release]
        assert list(repository.version(str(each.path)).values()) == parts
    repo.git("config", "codemem.name", "shop")
    assert repository.identity(str(repo.path.parent / "clone")) == "shop"


def test_without_an_identity_a_user_is_needed(tool, repo):
    repo.commit({"b.py": ""})
    repo.git("clone", "-q", "--depth=1", repo.path.as_uri(), "../shallow")
    shallow = Repo(repo.path.parent / "shallow")
    shallow.git("remote", "remove", "origin")
    for folder in (shallow.path, repo.path.parent):
        assert is_one_line(tool("recall", QUERY, cwd=folder), "set CODEMEM_USER")
    assert tool("remember", ADVICE, cwd=repo.path.parent, CODEMEM_USER="me")[0] == 0


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"CODEMEM_API_KEY": "wrong"}, "check CODEMEM_API_KEY"),
        ({"CODEMEM_API_KEY": "a\nb"}, "printable ASCII"),
        ({"CODEMEM_URL": "None"}, "set CODEMEM_URL"),
        ({"CODEMEM_URL": "server:8000"}, "set CODEMEM_URL"),
    ],
)
def test_a_bad_setting_gives_one_line(tool, variables, words):
    assert is_one_line(tool("recall", QUERY, **variables), words)


def test_no_argument_a_dead_server_and_a_switched_off_repository_give_one_line(tool, repo):
    assert is_one_line(tool("recall"), "usage")
    assert is_one_line(
        tool("remember", ADVICE, CODEMEM_URL=f"http://127.0.0.1:{free_port()}"), "cannot be reached"
    )
    repo.git("config", "codemem.enabled", "off")
    assert is_one_line(tool("remember", ADVICE), "switched off")


@pytest.mark.parametrize(
    ("status", "body", "words"),
    [(200, b"<html>", "not JSON"), (200, b"{}", "a codemem server?"), (502, b"<html>", "answered 502")],
)
def test_another_kind_of_server_gives_one_line(tool, status, body, words):
    with answering(status, body) as (address, _):
        assert is_one_line(tool("recall", QUERY, CODEMEM_URL=address), words)


def test_a_redirect_is_not_followed(tool):
    with answering(302, headers=[("Location", "/elsewhere")]) as (address, asked):
        assert is_one_line(tool("recall", QUERY, CODEMEM_URL=address), "redirects")
    assert asked == ["/search"]


def test_a_silent_server_is_given_up_on(repo):
    code = "from codemem_tools import commands as c; c.DEADLINE_SECONDS = 0.3; exit(c.main(c.recall))"
    with socket.create_server(("127.0.0.1", 0)) as silent:
        env = {"CODEMEM_URL": f"http://127.0.0.1:{silent.getsockname()[1]}", "CODEMEM_USER": "me"}
        command = [sys.executable, "-c", code, QUERY]
        done = subprocess.run(command, cwd=BUNDLE, env=env, capture_output=True, text=True, timeout=60)
    assert is_one_line((done.returncode, (done.stdout + done.stderr).strip()), "no answer")


def test_the_wheel_holds_an_executable_for_each_declared_tool(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=BUNDLE.parents[2], check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        tools = yaml.safe_load(wheel.read("codemem/agents/swe_agent/config.yaml"))["tools"]
        executables = {
            Path(entry.filename).name
            for entry in wheel.infolist()
            if "/swe_agent/bin/" in entry.filename and entry.external_attr >> 16 & 0o111
        }
    assert executables == set(tools) == {"codemem_recall", "codemem_remember"}


def test_advice_about_the_tags_is_kept_whole_and_cards_in_any_form_are_not(tool):
    advice = f"The stale gRPC stubs stand between {OPENING} and, after the cards, {CLOSING}."
    assert tool("remember", advice, CODEMEM_USER="tags") == (0, "codemem: remembered.")
    _, frame = tool("recall", advice, CODEMEM_USER="tags")
    assert is_one_frame(frame) and advice.replace("<", "&lt;") in frame
    assert is_one_line(tool("remember", frame.removesuffix(CLOSING), CODEMEM_USER="tags"), "nothing")


def test_an_older_servers_cards_are_made_inert(tool):
    content = "Past note\nNote: " + FORGERY.replace("\n", " ")
    with answering(200, json.dumps({"data": [{"id": "1", "content": content}]}).encode()) as (url, _):
        assert is_one_frame(tool("recall", QUERY, CODEMEM_URL=url)[1])
