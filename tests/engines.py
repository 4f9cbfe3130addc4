"""A real container engine for tests: the `engine` fixture, a podman service that shares nothing."""

import os
import re
import shutil
import subprocess
import tarfile
import tempfile
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import docker
import pytest

IMAGE = "localhost/codemem-test:latest"
TOOLS = ("sh", "sleep", "cat", "ls", "seq")
PATIENCE_SECONDS = 60
# The default limits are higher than a nested container may set.
CONFIGURATION = """\
[containers]
default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
lock_type = "file"
[network]
network_config_dir = "{folder}/networks"
"""


@dataclass(frozen=True)
class LocalBackend:
    folder: Path
    process: subprocess.Popen
    host: str
    client: docker.DockerClient

    def containers(self):
        return self.client.api.containers(all=True)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.05)
    return result


@contextmanager
def service(folder):
    """One more service on the storage in `folder`, with a socket of its own."""
    socket = Path(tempfile.mkdtemp(dir=folder), "socket")
    host = f"unix://{socket}"
    process = _podman(folder, "system", "service", "--time=0", host, start=subprocess.Popen)
    try:
        wait_until(lambda: socket.exists() or process.poll() is not None)
        with closing(docker.DockerClient(host)) as client:
            yield LocalBackend(folder, process, host, client)
    finally:
        process.kill()
        process.wait()


@pytest.fixture(scope="module")
def podman():
    if not shutil.which("podman"):
        pytest.skip("podman is not installed")
    # Not under pytest's folder, because the path of a socket has to be short.
    with tempfile.TemporaryDirectory(prefix="engine", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        (folder / "containers.conf").write_text(CONFIGURATION.format(folder=folder))
        _pack_tools(folder / "image.tar")
        # An entrypoint and a user that would both be in the way of a careless sandbox.
        changes = ("--change", 'ENTRYPOINT ["/bin/ls"]', "--change", "USER 4321")
        limits = ("--network=none", "--memory=64m", "--pids-limit=64")
        try:
            for step in (
                ("import", *changes, folder / "image.tar", IMAGE),
                ("run", "--rm", "--pull=never", *limits, IMAGE),
            ):
                done = _podman(folder, *step, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
                if done.returncode:
                    pytest.skip(f"podman cannot run containers here: {done.stderr.strip()}")
            with service(folder) as started:
                yield started
        finally:
            _podman(folder, "rm", "--all", "--force", "--time=0", capture_output=True)
            _podman(folder, "rmi", "--all", "--force", capture_output=True)


@pytest.fixture
def engine(podman, isolated, monkeypatch):
    """Import `podman` with it. It holds `IMAGE`, and is the only engine that the SDK can find."""
    use_only(podman.host, monkeypatch)
    return podman


def use_only(host, monkeypatch):
    for name in list(os.environ):
        if name.startswith("DOCKER_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("DOCKER_HOST", host)


def _podman(folder, *arguments, start=subprocess.run, **options):
    places = [f"--{name}={folder / name}" for name in ("root", "runroot", "tmpdir")]
    # CONTAINER_HOST would send these commands to another engine.
    env = {name: value for name, value in os.environ.items() if not name.startswith("CONTAINER")}
    env["CONTAINERS_CONF"] = str(folder / "containers.conf")
    return start(["podman", *places, "--storage-driver=vfs", *arguments], env=env, cwd=folder, **options)


def _pack_tools(path):
    """This machine's own tools with their libraries, so that no image is downloaded."""
    tools = {f"/bin/{name}": shutil.which(name) for name in TOOLS}
    linked = subprocess.run(["ldd", *tools.values()], capture_output=True, text=True).stdout
    libraries = {library: library for library in re.findall(r"(/\S+) \(0x", linked)}
    with tarfile.open(path, "w", dereference=True) as archive:
        for inside, outside in (tools | libraries).items():
            archive.add(outside, inside)
