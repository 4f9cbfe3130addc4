"""Fuzz the parsers in turn, each for an amount of CPU time, starting from the texts of their tests.

usage: python tools/fuzz_parsers.py FOLDER [TARGET...] [--seconds 120] [--replay]

It needs Linux and atheris, which is not in the lock: `uv pip install --target DIR atheris`, with DIR on
PYTHONPATH. FOLDER keeps each target's corpus, findings and totals, so a later run goes on from there.
A finding is an input that raises, or takes over five seconds of CPU. The exit status is 1 if there is one.
"""

import argparse
import json
import multiprocessing
import os
import shutil
import signal
import sys
import tempfile
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import atheris

if TYPE_CHECKING:
    from fuzzing import Target

SLOW_SECONDS = 5
# libFuzzer's own limit is in wall time, and ends the run. It is for code that no signal interrupts.
LIBFUZZER_OPTIONS = ["-timeout=120", "-report_slow_units=120", "-max_len=16384", "-rss_limit_mb=4096"]


class TooSlow(BaseException):
    """No `Exception`, which the distiller would catch."""


class Fuzzing:
    """One target's run, in a process of its own, as libFuzzer can be started only once."""

    def __init__(self, target: "Target", folder: Path, seconds: float) -> None:
        self._target, self._folder, self._seconds = target, folder, seconds
        self._totals = totals_in(folder)
        self._counted_to = 0.0

    def fuzz(self) -> None:
        from fuzzing.json_mutations import mutated

        self._enter()
        corpus = self._folder / "corpus"
        corpus.mkdir(exist_ok=True)
        for number, seed in enumerate(self._target.seeds()):
            data = seed.encode(errors="replace") if isinstance(seed, str) else seed
            (corpus / f"seed-{number}").write_bytes(data)
        self._target.run(data)  # What is loaded at first use is not the parser's time.
        os.dup2(os.open(self._folder / "log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
        arguments = ["fuzz", *LIBFUZZER_OPTIONS, f"-artifact_prefix={self._folder}/findings/", str(corpus)]
        atheris.Setup(arguments, self._try, **({"custom_mutator": mutated} if self._target.is_json else {}))
        self._counted_to = cpu_seconds()
        atheris.Fuzz()

    def replay(self) -> NoReturn:
        """Findings that no longer fail move into the corpus."""
        self._enter()
        for path in findings_in(self._folder):
            path.with_suffix(".txt").unlink(missing_ok=True)
            self._attempt(path.replace(self._folder / "corpus" / path.name).read_bytes())
        os._exit(0)

    def _enter(self) -> None:
        def interrupt(*_: object) -> NoReturn:
            raise TooSlow

        (self._folder / "findings").mkdir(parents=True, exist_ok=True)
        signal.signal(signal.SIGPROF, interrupt)

    def _try(self, data: bytes) -> None:
        self._attempt(data)
        self._totals["inputs"] += 1
        if (spent := cpu_seconds() - self._counted_to) >= 1:
            self._counted_to += spent
            self._totals["seconds"] += spent
            (self._folder / "totals.json").write_text(json.dumps(self._totals))
            if self._totals["seconds"] >= self._seconds:
                os._exit(0)

    def _attempt(self, data: bytes) -> None:
        signal.setitimer(signal.ITIMER_PROF, SLOW_SECONDS)
        try:
            self._target.run(data)
        except (Exception, TooSlow) as error:
            signal.setitimer(signal.ITIMER_PROF, 0)
            self._keep(data, error)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)

    def _keep(self, data: bytes, error: BaseException) -> None:
        """The shortest input for each kind of error at each line."""
        frames = traceback.extract_tb(error.__traceback__)
        last = next(
            (each for each in reversed(frames) if f"{os.sep}codemem{os.sep}" in each.filename), frames[-1]
        )
        path = self._folder / "findings" / f"{type(error).__name__}-{Path(last.filename).stem}-{last.lineno}"
        if not path.exists() or len(data) < path.stat().st_size:
            path.write_bytes(data)
            path.with_suffix(".txt").write_text("".join(traceback.format_exception(error)), errors="replace")


def cpu_seconds() -> float:
    """With that of child processes, such as git."""
    return sum(os.times()[:4])


def totals_in(folder: Path) -> dict[str, float]:
    path = folder / "totals.json"
    return json.loads(path.read_text()) if path.exists() else {"seconds": 0, "inputs": 0}


def findings_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("findings/*") if not path.suffix)


def load_targets() -> dict[str, "Target"]:
    sys.path.append(str(Path(__file__).resolve().parent.parent))  # For the tests' sessions.
    from fuzzing import agents, histories, service, texts
    from parser_inputs import raise_swallowed_faults

    raise_swallowed_faults()
    return texts.TARGETS | histories.TARGETS | agents.TARGETS | service.TARGETS


def ends_well(work: Callable[[], None]) -> bool:
    """A fork saves instrumenting the code again. This process never loads LanceDB."""
    process = multiprocessing.get_context("fork").Process(target=work)
    process.start()
    process.join()
    return process.exitcode == 0


def run(folder: Path, names: list[str], seconds: float, replays: bool) -> bool:
    targets, is_clean = load_targets(), True
    if unknown := set(names) - targets.keys():
        sys.exit(f"No target {min(unknown)}. There are: {', '.join(targets)}")
    for name in names or targets:
        fuzzing, has_ended_well = Fuzzing(targets[name], folder / name, seconds), True
        if replays:
            has_ended_well = not findings_in(folder / name) or ends_well(fuzzing.replay)
        elif totals_in(folder / name)["seconds"] < seconds:
            has_ended_well = ends_well(fuzzing.fuzz)
        totals, found = totals_in(folder / name), [path.name for path in findings_in(folder / name)]
        found += [] if has_ended_well else [f"it stopped early: see {folder / name / 'log'}"]
        print(
            f"{name:18} {totals['seconds']:5.0f} s {totals['inputs']:10,} inputs  {', '.join(found)}",
            flush=True,
        )
        is_clean &= not found
    return is_clean


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("targets", nargs="*", help="all, if none is named")
    parser.add_argument("--seconds", type=float, default=120, help="for each target, earlier runs included")
    parser.add_argument("--replay", action="store_true", help="only try the findings again")
    options = parser.parse_intermixed_args()
    folder, scratch = options.folder.absolute(), Path(tempfile.mkdtemp(prefix="codemem-fuzz-"))
    # Targets write agents' settings, so nothing may lead them to the real ones.
    search_path = os.environ["PATH"]
    os.environ.clear()
    os.environ.update(PATH=search_path, HOME=str(scratch / "home"))
    os.chdir(scratch)
    try:
        with atheris.instrument_imports(include=["codemem"]):
            return int(not run(folder, options.targets, options.seconds, options.replay))
    finally:
        shutil.rmtree(scratch)


if __name__ == "__main__":
    sys.exit(main())
