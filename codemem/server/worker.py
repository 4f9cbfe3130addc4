"""A worker process. Its arguments are its sockets: one for control, then one for each thread."""

import gc
import os
import signal
import socket
import sys
import threading
import time
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import TYPE_CHECKING

from codemem.errors import CodememError
from codemem.server import frames
from codemem.server.jobs import perform, wire_operations
from codemem.server.logs import start_logging
from codemem.server.reports import PULSE_SECONDS, Greeting, Pulse
from codemem.settings import Settings

if TYPE_CHECKING:
    from codemem.memory import Memory


def warm_memory(settings: Settings) -> "Memory":
    from codemem.memory import Memory

    memory = Memory(settings=settings)
    memory.warm_up()
    gc.freeze()  # Or each full collection would walk all that the libraries have loaded.
    gc.set_threshold(20_000)
    return memory


def main(control: socket.socket, *channels: socket.socket) -> None:
    # A service manager may signal every process. The front says when the requests in flight are done.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    start_logging()
    settings, _ = frames.receive(control)
    stop = threading.Event()
    threading.Thread(target=_follow_front, args=(control, stop), daemon=True).start()
    warmed: Future[Memory] = Future()
    reporter = threading.Thread(target=_report, args=(control, warmed), daemon=True)
    reporter.start()
    try:
        memory = warm_memory(settings)
    except (CodememError, OSError) as error:
        warmed.set_exception(error)
        reporter.join()
        return
    with memory:
        for channel in channels:
            threading.Thread(target=_serve, args=(channel, memory), daemon=True).start()
        warmed.set_result(memory)
        stop.wait()


def _report(control: socket.socket, warmed: "Future[Memory]") -> None:
    """The only writer of the control socket. If the process freezes, so does this, and the front sees it."""
    with suppress(OSError):
        while wait([warmed], PULSE_SECONDS).not_done:
            frames.send(control, Pulse(False))
        if error := warmed.exception():
            frames.send(control, error)
            return
        memory = warmed.result()
        frames.send(control, Greeting(bool(memory.embedding_problem), wire_operations()))
        while True:
            time.sleep(PULSE_SECONDS)
            frames.send(control, Pulse(bool(memory.embedding_problem)))


def _follow_front(control: socket.socket, stop: threading.Event) -> None:
    with suppress(EOFError, OSError):
        while True:
            frames.receive(control)
            stop.set()
    os._exit(1)  # The front was killed, and its successor must not find old writers at work.


def _serve(channel: socket.socket, memory: "Memory") -> None:
    try:
        with suppress(EOFError, OSError):
            while True:
                _serve_one(channel, memory)
    finally:
        os._exit(1)  # Better replaced than left with a thread that never answers.


def _serve_one(channel: socket.socket, memory: "Memory") -> None:
    job, body = frames.receive(channel)
    reply = perform(job, memory, body)
    frames.send(channel, (reply, bool(memory.embedding_problem)))


if __name__ == "__main__":
    main(*(socket.socket(fileno=int(number)) for number in sys.argv[1:]))
