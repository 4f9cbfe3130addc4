"""A job that never ends, in a module that a worker process can import."""

import threading


def work(memory, body):
    threading.Event().wait()
