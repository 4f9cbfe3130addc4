"""A sandbox that runs each command in a container of its own."""

import os
import tarfile
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING, Self
from uuid import uuid4

from codemem.errors import InvalidInput
from codemem.plumbing.extras import advice_on
from codemem.replay.stopping import unwinding_on_sigterm
from codemem.replay.tasks.sandbox import OUTPUT_BYTES, Run

if TYPE_CHECKING:
    from docker import DockerClient
    from docker.models.containers import Container

MEMORY_BYTES = 2 * 1024**3
PROCESSES = 512
GRACE_SECONDS = 60
"""How long past its time limit a container lives if nobody removes it. Copying the files counts too."""
_FOLDER = "/codemem-checkout"
_KILLED = 128 + 9
_LAST_OUTPUT_SECONDS = 2


class Containers:
    """Use it in a `with` block. What a command changes stays in its container: no file comes back."""

    def __init__(self, image: str) -> None:
        self._image = image
        self._living: set[str] = set()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._client = _connect()
            stack.callback(self._client.close)
            self._image_id = self._find_image()
            stack.enter_context(unwinding_on_sigterm())
            stack.callback(self._remove_all)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def run(self, command: str, folder: Path, seconds: float) -> Run:
        with tempfile.TemporaryFile() as files:
            with tarfile.open(fileobj=files, mode="w") as archive:
                archive.add(folder.resolve(), _FOLDER, filter=_open_to_any_user)
            files.seek(0)
            with self._engine_failures(), self._container(seconds) as container:
                container.put_archive("/", files)
                return self._execute(container, command, seconds)

    def _find_image(self) -> str:
        from docker.errors import NotFound, NullResource

        with self._engine_failures():
            try:
                return str(self._client.images.get(self._image).id)
            except (NotFound, NullResource):
                raise InvalidInput(
                    f"The container engine has no image {self._image!r}, and codemem never pulls one. "
                    f"Build it, or run: docker pull {self._image}"
                ) from None

    @contextmanager
    def _container(self, seconds: float) -> Iterator["Container"]:
        # Named beforehand, so that it can be removed even if the engine's answer is never read.
        name = f"codemem-replay-{uuid4().hex}"
        self._living.add(name)
        try:
            container = self._client.containers.create(
                self._image_id,
                name=name,
                # It ends and goes by itself if this process is killed. The shell stays to reap orphans.
                entrypoint=["/bin/sh", "-c"],
                command=[f"sleep {ceil(seconds) + GRACE_SECONDS}; exit"],
                auto_remove=True,
                network_mode="none",
                mem_limit=MEMORY_BYTES,
                memswap_limit=MEMORY_BYTES,
                pids_limit=PROCESSES,
                security_opt=["no-new-privileges"],
                environment={"NO_COLOR": "1"},
                use_config_proxy=False,  # A proxy's address may hold a password.
            )
            container.start()
            yield container
        finally:
            self._remove(name)

    def _execute(self, container: "Container", command: str, seconds: float) -> Run:
        from docker.errors import APIError

        api = self._client.api
        execution = api.exec_create(container.id, ["/bin/sh", "-c", command], workdir=_FOLDER)["Id"]
        tail = _Tail(api.exec_start(execution, stream=True))
        tail.start()
        tail.join(seconds)
        if tail.is_alive():
            with suppress(APIError):  # Podman reports an error if the container is gone before it answers.
                container.kill()
            tail.join(_LAST_OUTPUT_SECONDS)
            return Run(None, tail.text)
        state = api.exec_inspect(execution)
        if tail.failure or state["Running"] or state["ExitCode"] is None:
            raise ConnectionError(tail.failure or "the output broke off before the command ended")
        # The memory cap and a container stopped from outside give the same code. Only the first is a result.
        if state["ExitCode"] == _KILLED and container.exec_run(["/bin/sh", "-c", ":"]).exit_code != 0:
            raise ConnectionError("the container was stopped")
        return Run(state["ExitCode"], tail.text)

    def _remove(self, name: str) -> None:
        # The engine may be removing it already. If the engine is gone, the container ends by itself.
        with suppress(OSError):
            self._client.api.kill(name)  # Podman's forced removal alone would wait ten seconds first.
        with suppress(OSError):
            self._client.api.remove_container(name, v=True, force=True)
        self._living.discard(name)

    def _remove_all(self) -> None:
        """Those of other threads, and one whose removal was interrupted."""
        for name in list(self._living):
            self._remove(name)

    @contextmanager
    def _engine_failures(self) -> Iterator[None]:
        from docker.errors import DockerException

        try:
            yield
        except (DockerException, OSError) as error:
            raise InvalidInput(
                f"The container engine failed with the image {self._image!r}: {error}. "
                "Check that the engine is running, and that the image has /bin/sh and sleep."
            ) from error


class _Tail(threading.Thread):
    """Keeps the end of a stream. It is a thread because the SDK reads streams with no time limit."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        super().__init__(daemon=True)
        self._chunks = chunks
        self._kept = b""
        self.failure: Exception | None = None

    def run(self) -> None:
        try:
            for chunk in self._chunks:
                self._kept = (self._kept + chunk)[-OUTPUT_BYTES:]
        except Exception as error:
            self.failure = error

    @property
    def text(self) -> str:
        return self._kept.decode(errors="replace")


def _connect() -> "DockerClient":
    try:
        import docker
    except ImportError as error:
        raise InvalidInput(f"Containers need the docker SDK. {advice_on('docker')}") from error
    try:
        return docker.from_env()  # Asks the engine for its version.
    except (docker.errors.DockerException, OSError) as error:
        place = os.environ.get("DOCKER_HOST") or "its default address"
        raise InvalidInput(
            f"No container engine could be reached at {place}. Start Docker or `podman system service`, "
            f"or set DOCKER_HOST to a socket that you may use. The cause: {error}"
        ) from error


def _open_to_any_user(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    """The image chooses the user, and a rootless engine cannot map this machine's ids."""
    entry.mode = 0o777 if entry.mode & 0o100 else 0o666
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    return entry
