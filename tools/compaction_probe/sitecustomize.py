"""bench_faults.py puts this on its servers' path. While LanceDB compacts, a file lies in $COMPACTION_FLAGS.

A file that outlives the server proves that it died in a compaction.
"""

import os
import sys
import threading
from importlib.machinery import PathFinder
from pathlib import Path


def flagged(optimize):
    def run(*arguments, **options):
        flag = Path(os.environ["COMPACTION_FLAGS"], f"{os.getpid()}-{threading.get_ident()}")
        flag.touch()
        try:
            return optimize(*arguments, **options)
        finally:
            flag.unlink()

    return run


class Finder:
    """Waits for LanceDB's import, which takes seconds that not every process spends."""

    @staticmethod
    def find_spec(name, path, target=None):
        if name != "lancedb.table":
            return None
        spec = PathFinder.find_spec(name, path)
        execute = spec.loader.exec_module

        def execute_and_flag(module):
            execute(module)
            module.LanceTable.optimize = flagged(module.LanceTable.optimize)

        spec.loader.exec_module = execute_and_flag
        return spec


sys.meta_path.insert(0, Finder)
