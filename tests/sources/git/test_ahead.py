import os
import signal
import subprocess
import sys
from contextlib import closing, suppress
from itertools import islice

import pytest

from codemem.errors import InvalidInput
from codemem.sources.git import read_repository
from codemem.sources.git.ahead import WORTH_A_PROCESS, read_ahead
from tests.cli.driving import COMMAND

pytestmark = pytest.mark.slow

COMMITS = 2 * WORTH_A_PROCESS


@pytest.fixture
def commits(repo):
    """Together they are more than a pipe holds."""
    rows = []
    for number in range(COMMITS):
        text = "".join(f"RATE_{number}_{line} = rate_of({line})\n" for line in range(150))
        rows += ["commit refs/heads/main", f"committer Test <test@example.com> {repo.clock + number} +0000"]
        rows += ["data <<END", f"Add rates {number}", "END", f"M 644 inline rates/r{number}.py"]
        rows += [f"data {len(text)}", text]
    importing = ["git", "-c", f"fastimport.unpackLimit={4 * COMMITS}", "fast-import", "--quiet"]
    subprocess.run(importing, cwd=repo.path, input="\n".join(rows).encode(), check=True, timeout=60)
    return read_repository(repo.path, "acme/shop")


@pytest.fixture
def readers(monkeypatch):
    """The Python processes that are started."""
    started = []

    class Noted(subprocess.Popen):
        def __init__(self, command, **options):
            super().__init__(command, **options)
            started.extend([self] * (command[0] == sys.executable))

    monkeypatch.setattr(subprocess, "Popen", Noted)
    return started


def test_a_process_reads_the_same_whatever_is_in_the_working_folder(commits, readers, repo, monkeypatch):
    (repo.path / "pickle.py").write_text("raise SystemExit(3)")
    monkeypatch.setattr(sys, "path", [each for each in sys.path if each])
    monkeypatch.chdir(repo.path)
    assert list(read_ahead(commits, commits.newest())) == list(commits)[::-1]
    assert [each.returncode for each in readers] == [0]


def test_few_commits_start_no_process(commits, readers):
    assert (len(list(read_ahead(commits, commits.newest(20)))), readers) == (20, [])


def test_a_process_that_dies_loses_nothing(commits, readers):
    items = read_ahead(commits, commits.newest())
    first = list(islice(items, 3))
    readers[0].kill()
    assert [*first, *items] == list(commits)[::-1]


@pytest.mark.skipif(sys.platform == "win32", reason="It has no SIGSTOP")
def test_signals_cut_no_commit_short(commits, readers, monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    items = read_ahead(commits, commits.newest())
    read, expected = [next(items)], list(commits)[::-1]  # Meanwhile the pipe fills.
    for item in items:
        read.append(item)
        readers[0].send_signal(signal.SIGSTOP)
        readers[0].send_signal(signal.SIGCONT)
    assert (read, readers[0].returncode) == (expected, 0)


def test_a_python_that_cannot_start_loses_nothing(commits, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "gone"))
    assert len(list(read_ahead(commits, commits.newest()))) == COMMITS


def test_a_damaged_repository_is_reported_after_what_could_be_read(commits, repo):
    blob = repo.git("rev-parse", f"HEAD:rates/r{COMMITS - 10}.py")
    (path := repo.path / ".git/objects" / blob[:2] / blob[2:]).chmod(0o600)
    path.unlink()
    read = []
    with pytest.raises(InvalidInput, match=blob):
        read.extend(read_ahead(commits, commits.newest()))
    assert [item.id for item in read] == commits.newest(9)


def test_a_walk_that_is_given_up_ends_its_process(commits, readers):
    with closing(read_ahead(commits, commits.newest())) as items:
        next(items)
    assert readers[0].returncode is not None


@pytest.mark.usefixtures("commits")
def test_a_script_without_a_main_guard_runs_once(repo, tmp_path):
    script = tmp_path / "script.py"
    script.write_text("from codemem.cli import main\nprint('begun')\nmain(['ingest', '.', '--user', 'ann'])")
    env = {**os.environ, "CODEMEM_EMBEDDER": "none"}
    output = subprocess.check_output([sys.executable, script], cwd=repo.path, env=env, text=True, timeout=180)
    assert (output.count("begun"), f"ann: {COMMITS} stored" in output) == (1, True)


@pytest.mark.skipif(sys.platform == "win32", reason="It has no process groups")
@pytest.mark.parametrize("send", ["kill", "killpg"])
@pytest.mark.usefixtures("commits")
def test_ctrl_c_is_quiet_and_leaves_no_process(repo, send):
    options = {"cwd": repo.path, "env": {**os.environ, "CODEMEM_EMBEDDER": "none"}, "start_new_session": True}
    with subprocess.Popen([*COMMAND, "ingest", "."], stderr=subprocess.PIPE, **options) as process:
        try:
            assert process.stderr.readline().startswith(b"Reading . (1/")
            getattr(os, send)(process.pid, signal.SIGINT)
            assert (process.communicate(timeout=120)[1], process.returncode) == (b"", 130)
            with pytest.raises(ProcessLookupError):
                os.killpg(process.pid, 0)
        finally:
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
