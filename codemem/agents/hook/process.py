"""The hook as a process of its own, which an agent waits for several times in each step."""

import gc
import os
from collections.abc import Sequence
from typing import NoReturn


def main(arguments: Sequence[str]) -> NoReturn:
    gc.disable()  # Nearly all that it allocates is modules, and it ends within seconds.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy's idle threads spin as it loads.
    from codemem.agents.hook.run import run

    run(arguments)
    os._exit(0)  # All is written and closed. Taking the interpreter apart would cost a tenth more.
