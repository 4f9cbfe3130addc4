import json
import shutil
import socket
import threading
from contextlib import contextmanager

import pytest
import uvicorn

from codemem import Memory
from codemem.agents.connectors import NAMES, agent_named
from codemem.agents.hook.log import log_error
from codemem.agents.setup import files
from codemem.settings import Settings
from tests.agents.first_release import install_as_first_release
from tests.checkout.repos import Repo
from tests.cli.driving import codemem, write
from tests.servers import create_app
from tests.stores import home


@pytest.fixture(autouse=True)
def repo(isolated, tmp_path, monkeypatch):
    made = Repo.init(tmp_path / "cart")
    made.git("config", "codemem.name", "cart")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))
    monkeypatch.setenv("CODEMEM_EMBEDDER", "none")
    monkeypatch.chdir(made.path)
    return made


def examined(*faults):
    """Each check as one line of text. Exactly those named are faults, and each has a remedy."""
    result = codemem("doctor", "--json")
    report = json.loads(result.stdout)
    assert [each["name"] for each in report["checks"] if each["status"] == "fault"] == list(faults)
    assert all(each["mend"] for each in report["checks"] if each["status"] in ("fault", "warning"))
    assert (result.exit_code, report["ok"]) == (int(bool(faults)), not faults)
    return {each["name"]: "{status}: {detail} {mend}".format(**each) for each in report["checks"]}


def remember():
    with Memory() as memory:
        memory.remember(user_id="cart", text="Run make protos first")


def test_a_new_machine_has_no_fault_and_is_left_untouched():
    found = examined()
    assert all(found[name].startswith("absent") for name in NAMES)
    assert "codemem ingest" in found["repository"] and not list(home().iterdir())


def test_a_working_set_up(monkeypatch):
    remember()
    for name in NAMES:
        codemem("install", name)
    monkeypatch.delenv("CODEMEM_EMBEDDER")
    found = examined()
    assert all(found[name].startswith("ok") for name in ("store", "model", "hook", *set(NAMES) - {"codex"}))
    assert found["codex"].startswith("warning") and "/hooks" in found["codex"]
    assert "384" in found["model"] and "codemem reindex" in found["repository"]


@pytest.mark.parametrize(("marker", "cause"), [('{"format": 99}', "Upgrade"), ("{", "format.json")])
def test_a_store_of_an_unknown_format(marker, cause):
    write(home() / "format.json", marker)
    assert cause in examined("store")["store"]


def test_a_store_that_cannot_be_written(monkeypatch, tmp_path):
    monkeypatch.setenv("CODEMEM_HOME", str(write(tmp_path / "file", "") / "home"))
    assert "cannot write" in examined("store")["store"]


def test_a_store_that_does_not_open():
    remember()
    for manifest in home().glob("store/*/_versions/*.manifest"):
        manifest.write_bytes(b"damaged")
    assert "codemem repair" in examined("store")["store"]


def test_a_missing_model(monkeypatch, tmp_path):
    monkeypatch.setenv("CODEMEM_EMBEDDER", f"onnx:{tmp_path}")
    assert str(tmp_path) in examined("model")["model"]


def test_a_bad_variable(monkeypatch):
    monkeypatch.setenv("CODEMEM_URL", "nowhere")
    assert "CODEMEM_URL must be" in examined("settings")["settings"]


@contextmanager
def team_server(settings):
    """In a thread, since a process would take seconds to start."""
    with Memory(settings=settings) as memory, socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(create_app(memory, settings), log_config=None))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def test_the_team_server(monkeypatch, tmp_path):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with team_server(Settings(tmp_path / "server", api_key="right", embedder="none")) as url:
        monkeypatch.setenv("CODEMEM_URL", url)
        assert "CODEMEM_API_KEY" in examined("server")["server"]
        monkeypatch.setenv("CODEMEM_API_KEY", "right")
        assert examined()["server"].startswith("ok")
    assert "ConnectError" in examined("server")["server"]


def test_the_repository(repo):
    repo.git("config", "--unset", "codemem.name")
    assert "has no commits" in examined("repository")["repository"]
    repo.git("config", "codemem.enabled", "false")
    assert "switched off" in examined()["repository"]
    repo.write({".git/config": "[core"})
    assert "bad config line" in examined("repository")["repository"]
    shutil.rmtree(repo.path / ".git")
    assert examined()["repository"].startswith("absent")


@pytest.mark.parametrize("which", [0, 1])
@pytest.mark.parametrize("name", ["claude-code", "codex"])
def test_half_a_set_up_is_a_fault_that_install_mends(name, which):
    codemem("install", name)
    path = agent_named(name).parts(None)[which].path
    path.unlink()
    assert f"{path} lacks" in examined(name)[name]
    codemem("install", name)
    assert "lacks" not in examined()[name]


@pytest.mark.parametrize("name", ["claude-code", "codex"])
def test_the_first_releases_set_up_is_no_fault(name):
    install_as_first_release(name, agent_named(name).home())
    assert examined()[name].startswith("warning: an older codemem")


def test_the_plugin(monkeypatch, tmp_path):
    settings = agent_named("claude-code").parts(None)[0].path
    write(settings, '{"enabledPlugins": {"codemem@codemem": false, "other@codemem": true}}')
    assert examined()["claude-code"].startswith("absent")
    write(settings, '{"enabledPlugins": {"codemem@codemem": true}}')
    (tmp_path / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "not on PATH" in examined("claude-code")["claude-code"]
    write(tmp_path / "codemem", "").chmod(0o755)
    assert examined()["claude-code"].startswith("ok: set up by the plugin")
    codemem("install", "claude-code")
    assert examined()["claude-code"].startswith("warning: set up twice")


@pytest.mark.parametrize("name", NAMES)
def test_a_command_that_is_gone(name, repo):
    files.apply(files.additions(agent_named(name).parts(repo.path), ["/gone away/codemem"]), private=False)
    found = examined(f"{name} (project)")[f"{name} (project)"]
    assert "/gone away/codemem" in found and f"`codemem install {name} --project`" in found
    codemem("install", name, "--project")
    examined()


def test_a_file_that_cannot_be_parsed():
    path = write(agent_named("codex").parts(None)[1].path, "[")
    assert f"{path} is not valid TOML" in examined("codex")["codex"]


def test_hooks_that_the_agent_has_switched_off():
    write(agent_named("codex").parts(None)[1].path, "[features]\nhooks = false\n")
    write(agent_named("claude-code").parts(None)[0].path, '{"disableAllHooks": true}')
    codemem("install", "codex")
    codemem("install", "claude-code")
    found = examined()
    assert found["codex"].startswith("warning: features.hooks")
    assert found["claude-code"].startswith("warning: disableAllHooks")


def test_the_hooks_errors_are_shown():
    log_error(home(), "Stop", "the disk is full")
    result = codemem("doctor")
    assert result.exit_code == 0 and "Stop the disk is full" in result.stdout
