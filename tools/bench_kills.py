"""Send SIGKILL inside Adds, compactions, renewals, forgets, purges and repairs, and check each store.

usage: python tools/bench_kills.py [--kills 1000] [--only SCENARIO...] [--seed N] [--keep FOLDER]

A victim notes each stage as it begins and ends. A kill counts only if the process died of SIGKILL and its
last note is inside the scenario's operation. `bench_faults.py` kills whole servers. The exit status is 1 if
a check fails.
"""

import argparse
import logging
import multiprocessing
import os
import random
import shutil
import signal
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

TOOLS = Path(__file__).resolve().parent
sys.path.append(str(TOOLS.parent))  # For the tests' reading of a store's bytes.

from figures import Figure, report  # noqa: E402
from kills import victim  # noqa: E402
from kills.checks import check, states_without_a_kill  # noqa: E402
from kills.scenarios import SCENARIOS, use_small_batches  # noqa: E402

PATIENCE_SECONDS = 120
SHARE_BETWEEN_STAGES = 0.25
TRIES_A_KILL = 5
PROCESSES = multiprocessing.get_context("forkserver")


class Series:
    """One scenario, killed again and again, each time on a fresh copy of its store."""

    def __init__(self, name: str, folder: Path, rng: random.Random) -> None:
        self._name, self._scenario, self._rng = name, SCENARIOS[name], rng
        self._start, self._home, self._notes = folder / "start", folder / "home", folder / "notes"
        self._scenario.prepare(self._start)
        self._states = states_without_a_kill(self._scenario, self._fresh_home())
        self._run_victim(None)
        self._rehearsal = victim.notes_in(self._notes)

    def run(self, kills: int, keep: Path | None) -> Iterator[Figure]:
        landed: Counter[str] = Counter()
        failures: Counter[str] = Counter()
        for _ in range(TRIES_A_KILL * kills):
            if landed.total() == kills:
                break
            was_killed, last = self._run_victim(self._aim()), victim.notes_in(self._notes)[-1]
            if not (was_killed and self._is_inside(last)):
                continue
            landed[last.stages[-1]] += 1
            try:
                check(self._scenario, self._home, last.acknowledged, self._states)
            except Exception as error:
                failures[f"killed in {'/'.join(last.stages)}: {type(error).__name__}: {error}"] += 1
                if keep:
                    shutil.copytree(self._home, keep / f"{self._name}-{landed.total()}")
        stages = ", ".join(f"{stage} {number}" for stage, number in landed.most_common())
        yield Figure(f"{landed.total()} kills, by innermost stage: {stages}", landed.total() == kills)
        yield Figure(f"{landed.total() - failures.total()} passed every check", not failures)
        yield from (Figure(f"{number} {failure}", False) for failure, number in failures.most_common())

    def _is_inside(self, note: victim.Note) -> bool:
        return any(stage in self._scenario.inside for stage in note.stages)

    def _aim(self) -> victim.Aim:
        """At a step from one note to the next, however short. Frequent stages count for less."""
        notes = self._rehearsal
        numbers = [number for number, note in enumerate(notes) if self._is_inside(note)]
        counts = Counter(notes[number].stages[-1] for number in numbers)
        [number] = self._rng.choices(numbers, [counts[notes[each].stages[-1]] ** -0.5 for each in numbers])
        is_at_once = self._rng.random() < SHARE_BETWEEN_STAGES
        seconds = self._rng.uniform(0, notes[number + 1].time - notes[number].time)
        return victim.Aim(number, 0 if is_at_once else seconds)

    def _run_victim(self, aim: victim.Aim | None) -> bool:
        """Whether it was killed."""
        process = PROCESSES.Process(
            target=victim.run, args=(self._name, self._fresh_home(), self._notes, aim)
        )
        process.start()
        process.join(PATIENCE_SECONDS)
        if (status := process.exitcode) not in (0, -signal.SIGKILL):
            process.kill()
            sys.exit(
                f"A victim in {self._name} {'hung' if status is None else f'ended with status {status}'}."
            )
        return status != 0

    def _fresh_home(self) -> Path:
        shutil.rmtree(self._home, ignore_errors=True)
        return shutil.copytree(self._start, self._home)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=1000, help="shared evenly between the scenarios")
    parser.add_argument("--only", nargs="+", choices=SCENARIOS, default=list(SCENARIOS))
    parser.add_argument("--seed", type=int, help="of the aim; the timing still varies")
    parser.add_argument("--keep", type=Path, help="a folder for the homes that fail a check")
    options = parser.parse_args()
    # The fork server does not inherit `sys.path`.
    os.environ["PYTHONPATH"] = os.pathsep.join(sys.path)
    PROCESSES.set_forkserver_preload(["kills.victim", "kills.checks"])
    use_small_batches()
    logging.disable(logging.WARNING)  # Of the damage that the scenarios do on purpose.
    missed, rng = False, random.Random(options.seed)
    for number, name in enumerate(options.only):
        kills = len(range(number, options.kills, len(options.only)))
        with tempfile.TemporaryDirectory() as folder:
            missed |= report(name, Series(name, Path(folder), rng).run(kills, options.keep))
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
