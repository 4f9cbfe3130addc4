import subprocess
import sys
import zipfile
from dataclasses import dataclass, field, replace
from html.parser import HTMLParser
from pathlib import Path

import pytest

from codemem.inspector.markup import SHOWN_CHARACTERS, card_runs
from codemem.model.episodes import Anchor
from codemem.replay.history.results import Case, HistoryReport, Result
from codemem.replay.page import history_page, tasks_page
from codemem.replay.tasks.results import TaskResult, TasksReport, Trial

ROOT = Path(__file__).parents[2]
PATCH = "--- a/cart.py\n+++ b/cart.py\n@@ -1 +1 @@\n-total = 0\n+total = 1\n"
MARKUP = "</pre></title>\"'><script>alert(1)</script><img src=x>&amp;{{ 7 * 7 }}\ud800\0"


@dataclass
class Element:
    tag: str
    attributes: dict
    inside: list = field(default_factory=list)
    raw: str = ""

    @property
    def text(self):
        return " ".join(self.raw.split())

    def all(self, tag, css=None):
        return [e for e in self.inside if e.tag == tag and css in (None, e.attributes.get("class"))]


class Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Element("", {})]

    def handle_starttag(self, tag, attrs):
        element = Element(tag, dict(attrs))
        for parent in self.open:
            parent.inside.append(element)
        if tag != "meta":
            self.open.append(element)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        for parent in self.open:
            parent.raw += data


def parsed(page):
    parser = Parser()
    parser.feed(page.encode().decode())
    [root] = parser.open
    return root


def tasks(text=""):
    """Every stored string ends with `text`."""
    failed = Trial(False, 0, (), (f"the cause{text}",), "", "", f"1 failed{text}")
    solved = Trial(True, 1, (f"a card{text}",), (), PATCH + text, f"applied{text}", f"1 passed{text}")
    trials = {"none": failed, "relevant": solved, "noisy": failed}
    first = TaskResult(f"total{text}", f"backport{text}", f"It is 0{text}", True, ("the cause",), trials)
    second = replace(first, kind="place", trials=trials | {"noisy": solved})
    unrun = replace(first, name=f"crate{text}", trials={}, problem=f"cargo is missing{text}")
    return TasksReport(f"an agent{text}", f"codemem{text}", (first, second, unrun))


def history(text=""):
    place = Anchor(f"cart.py{text}", f"total{text}")
    hit, miss = Result(f"b{text}", f"Add totals{text}", (place,)), Result("", "", (Anchor("setup.py"),))
    results = {"codemem": (hit,), "bm25": (), "frequent": (miss,)}
    first = Case(
        f"a{text}", f"Fix it{text}", PATCH + text, (place.path,), (place,), results, (f"a card{text}",)
    )
    second = replace(first, message="Fix it again", results=results | {"bm25": (hit,)})
    return HistoryReport(f"shop{text}", f"c{text}", 9, f"none{text}", 0.2, (first, second))


def test_the_tasks_page_leads_with_the_scores_and_names_what_was_not_run():
    page = parsed(tasks_page(tasks()))
    assert page.all("h1")[0].text == (
        "2 of 2 tasks solved with relevant history, 1 with noisy history and 0 with none"
    )
    assert [(page.all(tag)[0].text) for tag in ("dt", "dd")] == ["crate", "cargo is missing"]
    assert [cell.text.split()[0] for cell in page.all("td")[:3]] == ["0%", "100%", "50%"]


def test_a_bar_is_as_long_as_its_share_and_its_whisker_spans_the_interval():
    noisy = parsed(tasks_page(tasks())).all("div", "bar noisy")[0]
    assert noisy.all("rect")[0].attributes["width"] == "50.0%"
    [whisker] = [line.attributes for line in noisy.all("line") if line.attributes.get("y1") == "50%"]
    assert [float(whisker[end][:-1]) for end in ("x1", "x2")] == pytest.approx([9.45, 90.55], abs=0.06)


def test_a_task_opens_to_all_that_happened_under_each_condition():
    task = parsed(tasks_page(tasks())).all("details")[0]
    none, relevant, _ = task.all("details")
    assert task.all("pre")[0].text == "It is 0"
    assert [item.text for item in none.all("li")] == ["the cause"]
    assert [pre.raw.strip() for pre in relevant.all("pre")] == [
        "a card",
        PATCH.strip(),
        "applied",
        "1 passed",
    ]
    assert [line.text for line in relevant.all("span", "added")] == ["+total = 1"]
    assert [line.text for line in relevant.all("span", "removed")] == ["-total = 0"]


def test_only_the_built_in_agent_gets_the_warning():
    assert "nothing about an LLM" in tasks_page(replace(tasks(), agent="built-in"))
    assert "LLM" not in tasks_page(tasks())


def test_no_score_is_shown_when_nothing_ran():
    page = parsed(tasks_page(replace(tasks(), tasks=tasks().tasks[2:])))
    assert page.all("h1")[0].text == "No task could be run"
    assert not page.all("svg")


def test_the_history_page_compares_the_rankers_and_opens_each_fix():
    page = parsed(history_page(history()))
    assert "100% of 2 fix commits, BM25 for 50% and the most often changed files for 0%" in page.text
    assert "This sample cannot tell codemem from BM25" in page.text
    assert [bar.attributes["width"] for bar in page.all("rect")[:3]] == ["100.0%", "50.0%", "0.0%"]
    _, oldest = page.all("details")
    assert oldest.all("summary")[0].text.endswith("✓ codemem ✗ bm25 ✗ frequent")
    assert [path.text for path in oldest.all("code", "good")] == ["✓ cart.py"]
    assert [pre.raw.strip() for pre in oldest.all("pre")] == ["Fix it", "a card", PATCH.strip()]


@pytest.mark.parametrize(("render", "report"), [(tasks_page, tasks), (history_page, history)])
def test_stored_text_stays_text_and_nothing_is_loaded(render, report):
    page, harmless = parsed(render(report(MARKUP))), parsed(render(report("words")))
    assert [(e.tag, list(e.attributes)) for e in page.inside] == [
        (e.tag, list(e.attributes)) for e in harmless.inside
    ]
    assert f"a card{MARKUP[:-2]}\ufffd\ufffd" in page.text
    assert not [e for e in page.inside if e.tag == "script" or {"src", "href"} & set(e.attributes)]
    assert page.all("meta")[1].attributes["content"].startswith("default-src 'none';")


def test_a_ranker_gains_nothing_in_the_headline_by_naming_more_files_and_loses_nothing_by_repeating_one():
    [case, _] = history().cases
    wide = Result("a", "", tuple(map(Anchor, ["a.py", "b.py", "c.py", "cart.py"])))
    same, right = (Result("b", "", (Anchor(path),)) for path in ("a.py", "cart.py"))
    results = {"codemem": (wide,), "bm25": (same,) * 6 + (right,), "frequent": ()}
    report = replace(history(), cases=(replace(case, results=results),) * 20)
    assert (
        "codemem named a changed one for 0% of 20 fix commits, BM25 for 100%"
        in parsed(history_page(report)).text
    )
    assert report.verdicts == {"bm25": "behind", "frequent": "cannot tell"}


def test_a_huge_text_loses_its_middle_and_says_so():
    task = replace(tasks().tasks[0], issue="start" + "x" * (SHOWN_CHARACTERS + 990) + "final")
    issue = parsed(tasks_page(replace(tasks(), tasks=(task,)))).all("pre")[0].text
    assert issue.replace("x", "") == "start … 1,000 characters left out … final"


def test_only_the_diff_of_a_card_is_coloured():
    runs = list(card_runs("- an item\n```diff\n-old\n```\n- another"))
    assert runs == [("", "- an item\n```diff\n"), ("removed", "-old\n"), ("", "```\n- another\n")]


def test_the_wheel_holds_the_templates(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        shipped = {Path(name).name for name in wheel.namelist() if "replay/page/templates/" in name}
    assert shipped == {path.name for path in ROOT.glob("codemem/replay/page/templates/*")} != set()
