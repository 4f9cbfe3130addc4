"""A task's hidden tests, run on a fresh checkout with a patch."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from codemem.plumbing.git import GitRefused
from codemem.replay.tasks.fixtures import ProjectFile, Task
from codemem.replay.tasks.repository import Repository, git
from codemem.replay.tasks.sandbox import Run, Sandbox


class Judge:
    def __init__(
        self, task: Task, project: ProjectFile, repository: Repository, sandbox: Sandbox, seconds: float
    ) -> None:
        self.task, self.version = task, repository.versions[task.spec.base]
        self._project, self._repository, self._sandbox, self._seconds = project, repository, sandbox, seconds
        self._runs: dict[str, Run] = {}

    @contextmanager
    def checkout(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="codemem-task-", ignore_cleanup_errors=True) as folder:
            self._repository.check_out(self.task.spec.base, Path(folder, "repo"))
            yield Path(folder, "repo")

    def problem(self) -> str:
        """Why no verdict of these tests would mean anything, if that is so."""
        try:
            solved = self.test(self.task.solution)
        except GitRefused as error:
            return f"solution.patch does not apply: {error}"
        if solved.exit_code == 0:
            return "the hidden tests pass without any change" if self.test("").exit_code == 0 else ""
        with self.checkout() as folder:
            probe = self._sandbox.run(self._project.toolchain, folder, self._seconds)
        if probe.exit_code != 0:
            return f"missing toolchain: `{self._project.toolchain}` failed: {probe.last_line}"
        return f"the hidden tests fail with solution.patch: {solved.last_line}"

    def test(self, patch: str) -> Run:
        """The same patch is tested once."""
        if patch not in self._runs:
            with self.checkout() as folder:
                if patch:
                    git(folder, "apply", "--whitespace=nowarn", text=patch)
                _overlay(self.task.hidden_tests, folder)
                run = self._sandbox.run(self.task.spec.test or self._project.test, folder, self._seconds)
            stopped = f"\n(Stopped after {self._seconds:g} s.)" if run.exit_code is None else ""
            self._runs[patch] = Run(run.exit_code, run.output + stopped)
        return self._runs[patch]


def _overlay(source: Path, target: Path) -> None:
    """Whatever the patch left in a test's place goes first: a link there could lead out of the checkout."""
    for path in sorted(source.rglob("*")):
        place = target / path.relative_to(source)
        if place.is_symlink() or place.is_file():
            place.unlink()
        if path.is_dir():
            place.mkdir(exist_ok=True)
        else:
            shutil.rmtree(place, ignore_errors=True)
            shutil.copyfile(path, place)
