import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from docker.errors import APIError
from docker.models.containers import Container

from codemem.errors import InvalidInput
from codemem.replay.tasks import containers
from codemem.replay.tasks.containers import MEMORY_BYTES, PROCESSES, Containers
from codemem.replay.tasks.sandbox import OUTPUT_BYTES, Run
from tests.engines import IMAGE, service, use_only, wait_until

pytestmark = pytest.mark.slow

LONG = "sleep 987"
REPLAY = f"""
import sys
from pathlib import Path
from codemem.replay.tasks import containers
containers.GRACE_SECONDS = 1
with containers.Containers({IMAGE!r}) as sandbox:
    sandbox.run({LONG!r}, Path.cwd(), float(sys.argv[1]))
"""


def busy_container(engine):
    def find():
        for found in engine.containers():
            if found["State"] == "running" and engine.client.api.inspect_container(found["Id"])["ExecIDs"]:
                return found["Id"]
        return None

    return wait_until(find)


def run(command, folder, seconds=60):
    with Containers(IMAGE) as sandbox:
        return sandbox.run(command, folder, seconds)


def test_a_command_works_on_a_copy_and_leaves_nothing(engine, tmp_path):
    (tmp_path / "src").mkdir(mode=0o700)
    (tmp_path / "src/名.txt").write_text("one\n")
    (tmp_path / "check").write_text(f"echo two >> src/名.txt; cat src/* > new; cat new >&2; {LONG} & exit 3")
    (tmp_path / "check").chmod(0o700)
    assert run("./check", tmp_path) == Run(3, "one\ntwo\n")
    assert (tmp_path / "src/名.txt").read_text() == "one\n"
    assert not (tmp_path / "new").exists()
    assert engine.containers() == []


def test_there_is_no_network_and_memory_and_processes_are_capped(engine, tmp_path):
    caps = "cat memory.max pids.max 2>/dev/null || cat memory/memory.limit_in_bytes pids/pids.max"
    result = run(f"ls /sys/class/net; cd /sys/fs/cgroup; {caps}", tmp_path)
    assert result.output.split() == ["lo", str(MEMORY_BYTES), str(PROCESSES)]


def test_going_over_the_memory_cap_fails_the_command_and_not_the_replay(engine, tmp_path, monkeypatch):
    monkeypatch.setattr(containers, "MEMORY_BYTES", 24 * 1024**2)
    assert run("numbers=$(seq 20000000)", tmp_path).exit_code == 128 + signal.SIGKILL


def test_the_time_limit_stops_a_command_and_keeps_the_end_of_its_output(engine, tmp_path):
    result = run(f"seq 20000; {LONG}", tmp_path, seconds=1)
    assert result.exit_code is None
    assert len(result.output) == OUTPUT_BYTES
    assert result.output.endswith("19999\n20000\n")
    assert engine.containers() == []


def test_a_container_that_is_gone_before_its_kill_is_answered_is_still_a_timeout(
    engine, tmp_path, monkeypatch
):
    kill = Container.kill

    def answered_late(container):
        kill(container)
        wait_until(lambda: not engine.containers())
        kill(container)

    monkeypatch.setattr(Container, "kill", answered_late)
    assert run(LONG, tmp_path, seconds=0.2).exit_code is None


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda s: s.name)
def test_no_container_outlives_an_ended_replay(engine, tmp_path, ending):
    seconds = "2" if ending == signal.SIGKILL else "600"
    with subprocess.Popen([sys.executable, "-c", REPLAY, seconds], cwd=tmp_path) as replay:
        try:
            busy_container(engine)
        finally:
            replay.send_signal(ending)
    assert replay.returncode in (-ending, 128 + ending)
    if ending == signal.SIGKILL:
        wait_until(lambda: not engine.containers())
    assert engine.containers() == []


def test_an_exception_removes_the_containers_of_other_threads_too(engine, tmp_path):
    with ThreadPoolExecutor() as pool:
        with pytest.raises(LookupError), Containers(IMAGE) as sandbox:
            running = pool.submit(sandbox.run, LONG, tmp_path, 60)
            busy_container(engine)
            raise LookupError
        assert engine.containers() == []
        assert isinstance(running.exception(), InvalidInput)
    assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL


def test_an_engine_that_dies_is_an_error_and_not_a_failed_run(engine, tmp_path, monkeypatch):
    with service(engine.folder) as doomed, ThreadPoolExecutor() as pool:
        use_only(doomed.host, monkeypatch)
        running = pool.submit(run, LONG, tmp_path)
        orphan = busy_container(engine)
        doomed.process.kill()
        with pytest.raises(InvalidInput, match="The container engine failed"):
            running.result()
    with suppress(APIError):  # Podman reports an error if the container is gone before it answers.
        engine.client.api.kill(orphan)
    wait_until(lambda: not engine.containers())


def test_a_missing_image_is_named_and_not_pulled(engine):
    with pytest.raises(InvalidInput, match=r"no image 'localhost/absent'.*docker pull localhost/absent"):
        Containers("localhost/absent").__enter__()


def test_a_missing_engine_is_named(tmp_path, monkeypatch):
    use_only(f"unix://{tmp_path}/absent", monkeypatch)
    with pytest.raises(InvalidInput, match=r"No container engine .*/absent.*DOCKER_HOST"):
        Containers(IMAGE).__enter__()


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    use_only(f"unix://{tmp_path}/absent", monkeypatch)
    monkeypatch.setitem(sys.modules, "docker", None)
    with pytest.raises(InvalidInput, match=r"install 'codemem-swe\[docker\] @ file://"):
        Containers(IMAGE).__enter__()
