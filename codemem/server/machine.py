"""What the service asks of the operating system, where systems differ."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress

_OPEN_FILES = (65_536, 10_240)  # The second is the most that macOS grants.


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def allow_more_files() -> None:
    """The usual 1,024 would not cover the connections that admission allows. Windows has no such limit."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        for wanted in _OPEN_FILES:
            limit = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
            with suppress(ValueError, OSError):
                if 0 <= soft < limit:
                    resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard))
                return


def start_with_sockets(
    command: Sequence[str], env: Mapping[str, str], sockets: Sequence[int]
) -> subprocess.Popen[bytes]:
    """A process that inherits those sockets under the same numbers, and that Ctrl-C does not reach."""
    if sys.platform == "win32":
        for handle in sockets:
            os.set_handle_inheritable(handle, True)
        return subprocess.Popen(
            command,
            env=env,
            stdin=subprocess.DEVNULL,
            startupinfo=subprocess.STARTUPINFO(lpAttributeList={"handle_list": list(sockets)}),
            creationflags=subprocess.CREATE_NEW_PROCESS_GROUP,
        )
    return subprocess.Popen(
        command, env=env, stdin=subprocess.DEVNULL, pass_fds=sockets, start_new_session=True
    )
