"""Runs inside the network namespace: the model, one command, and then a wait for codemem's workers."""

import ctypes
import fcntl
import json
import pickle
import socket
import struct
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import psutil

from tests.live.model.server import Model
from tests.live.programs import URL

SECONDS = 240
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1
_PR_SET_CHILD_SUBREAPER = 36


def main(folder):
    command, env, scenes, typed = pickle.loads((folder / "play.pickle").read_bytes())
    _raise_loopback()
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # Detached processes stay our children.
    model = Model(URL, scenes)
    threading.Thread(target=model.serve_forever, daemon=True).start()
    try:
        status = subprocess.run(command, env=env, input=typed.encode(), timeout=SECONDS).returncode
        while busy := list(filter(_is_codemem_at_work, _descendants())):
            if psutil.wait_procs(busy, SECONDS)[1]:
                raise SystemExit("codemem's worker did not end")
        return status
    finally:
        (folder / "requests.json").write_text(json.dumps(model.requests))
        for process in _descendants():
            with suppress(psutil.NoSuchProcess):
                process.kill()


def _raise_loopback():
    assert [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))] == []
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))


def _descendants():
    return psutil.Process().children(recursive=True)


def _is_codemem_at_work(process):
    with suppress(psutil.NoSuchProcess):
        return any(word == "hook" or word.startswith("codemem.agents.hook") for word in process.cmdline())
    return False


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
