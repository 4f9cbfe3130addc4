"""Ending a command together with whatever it started.

On Windows, a process is missed if the one that started it has already ended.
"""

import os
import signal
import sys
from contextlib import suppress

_CLOCK_SLACK_SECONDS = 2  # A process's start is kept by a coarser clock.


def end_all(pid: int, began: float) -> None:
    """`pid` was started in a session of its own, no earlier than `began` by `time.time()`."""
    if sys.platform == "win32":
        end_descendants(pid, began)
    else:
        # macOS refuses a group that has only zombies left.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


def end_descendants(pid: int, began: float) -> None:
    """For Windows, which has no groups to signal. There an orphan still names its parent.

    So may a stranger whose parent once had the same id, but it is older.
    """
    import psutil

    running = psutil.process_iter(["ppid", "create_time"])
    young = [each for each in running if (each.info["create_time"] or 0) >= began - _CLOCK_SLACK_SECONDS]
    family = {pid}
    while children := {each.pid for each in young if each.info["ppid"] in family} - family:
        family |= children
    for process in (each for each in young if each.pid in family):
        with suppress(psutil.Error):
            process.kill()
