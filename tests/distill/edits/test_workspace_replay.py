"""Random work on a random file, checked against the true text and against git itself."""

import random
import subprocess

import pytest

from codemem.distill.edits.partial_file import PartialFile
from codemem.distill.edits.workspace import Workspace
from codemem.model.events import Diffed, Replaced, Splice, Spliced, Viewed, Wrote
from codemem.parsing.diffs import format_diff, parse_diffs

PATH = "cart/pricing.py"


def text_of(lines):
    return "".join(line + "\n" for line in lines)


class Work:
    """An agent that reads and edits one file, whose true text it keeps."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.original = self.fresh(self.random.randint(1, 50))
        self.lines = list(self.original)

    def fresh(self, count):
        return [
            self.random.choice(["", *[f"v{self.random.getrandbits(40):x} = 1"] * 5]) for _ in range(count)
        ]

    def span(self, most):
        start = self.random.randint(0, len(self.lines))
        return start, min(len(self.lines), start + self.random.randint(0, most))

    def view(self, start, end):
        return Viewed(PATH, tuple(self.lines[start:end]), start + 1, whole=end - start == len(self.lines))

    def step(self, careful):
        start, end = self.span(4)
        new = self.fresh(self.random.randint(0, 3))
        old = text_of(self.lines[start:end])
        if careful:
            yield self.view(max(0, start - 3), min(len(self.lines), end + 3))
        if self.random.random() < 0.5 and old.strip() and text_of(self.lines).count(old) == 1:
            yield Replaced(PATH, old, text_of(new))
        else:
            yield Spliced(PATH, lambda _: [Splice(start, end, tuple(new))])
        self.lines[start:end] = new
        if self.random.random() < 0.5:
            yield self.view(*self.span(20))

    def events(self, careful):
        return [event for _ in range(self.random.randint(1, 6)) for event in self.step(careful)]


def replayed(events, workspace=None):
    workspace = workspace or Workspace()
    for at, event in enumerate(events):
        workspace.apply(event, at)
    return workspace


def applied(folder, original, changes):
    file = folder / PATH
    file.parent.mkdir(exist_ok=True)
    file.write_text(original)
    diff = format_diff(changes).rstrip("\n") + "\n"
    for command in (["git", "apply"], ["patch", "-p1", "-f"]) if changes else ():
        if not subprocess.run(command, input=diff, text=True, cwd=folder, capture_output=True).returncode:
            break
    return file.read_text()


def git_diff(folder, before, after):
    for side, lines in (("a", before), ("b", after)):
        (folder / side / PATH).parent.mkdir(parents=True, exist_ok=True)
        (folder / side / PATH).write_text(text_of(lines))
    command = ["git", "diff", "--no-index", "--no-prefix", f"a/{PATH}", f"b/{PATH}"]
    return Diffed(
        tuple(parse_diffs(subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout))
    )


SEEDS = range(60)


def test_splices_compose_as_on_a_list():
    for seed in range(1500):
        work = Work(seed)
        partial = PartialFile().seeing(0, work.original, ends=True)
        for _ in range(4):
            cuts = sorted(work.random.choices(range(len(work.lines) + 1), k=6))
            splices = [Splice(*cuts[at : at + 2], tuple(work.fresh(seed % 4))) for at in (0, 2, 4)]
            partial = partial.spliced(splices)
            for splice in reversed(splices):
                work.lines[splice.start : splice.end] = splice.lines
            assert partial.listed() == work.lines
        assert partial.inverted().listed() == work.original


def test_edits_of_lines_that_were_read_give_a_diff_that_applies(tmp_path):
    for seed in SEEDS:
        work = Work(seed)
        fix = replayed(work.events(careful=True)).fix()
        assert all(change.exact for change in fix), seed
        assert applied(tmp_path, text_of(work.original), fix) == text_of(work.lines), seed


def test_a_diff_marked_exact_applies_however_little_was_read(tmp_path):
    for seed in range(len(SEEDS) * 4):
        work = Work(seed)
        fix = replayed(work.events(careful=False)).fix()
        if all(change.exact for change in fix):
            assert applied(tmp_path, text_of(work.original), fix) == text_of(work.lines), seed


def test_edits_go_on_from_a_printed_diff(tmp_path):
    for seed in SEEDS:
        work = Work(seed)
        events = [*work.events(careful=False), git_diff(tmp_path, work.original, work.lines)]
        if events[-1].changes:
            fix = replayed([*events, *work.events(careful=True)]).fix()
            assert applied(tmp_path, text_of(work.original), fix) == text_of(work.lines), seed


def test_a_later_task_claims_only_its_own_part_of_a_diff(tmp_path):
    for seed in SEEDS:
        work = Work(seed)
        workspace = replayed(work.events(careful=True)).next_task()
        baseline = text_of(work.lines)
        events = [*work.events(careful=True), git_diff(tmp_path, work.original, work.lines)]
        assert applied(tmp_path, baseline, replayed(events, workspace).fix()) == text_of(work.lines), seed


def test_reading_and_forking_change_no_later_result():
    for seed in SEEDS:
        events, watched = Work(seed).events(careful=seed % 2), Workspace()
        for at, event in enumerate(events):
            watched.apply(event, at)
            watched.fix(), watched.next_task(), watched.fork().apply(Wrote(PATH, "gone\n"), at)
        assert watched.fix() == replayed(events).fix()


@pytest.mark.parametrize("after", ["a\nb\nc", "a\nc", "a", "z\nb", "a\nb", "a\nb\n", "z\nb\n"])
@pytest.mark.parametrize("before", ["a\nb", "a\nb\n"])
def test_a_missing_final_line_feed_is_kept(tmp_path, before, after):
    workspace = replayed([Wrote(PATH, before)]).next_task()
    assert applied(tmp_path, before, replayed([Wrote(PATH, after)], workspace).fix()) == after
