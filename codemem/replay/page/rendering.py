"""A report as a page."""

from codemem.inspector import markup
from codemem.replay.history import summary
from codemem.replay.history.results import DEPTHS, HEADLINE, HEADLINE_DEPTH, HistoryReport
from codemem.replay.tasks.results import CONDITIONS, TasksReport


def tasks_page(report: TasksReport) -> str:
    return _render("tasks.html", report=report, conditions=CONDITIONS)


def history_page(report: HistoryReport) -> str:
    words = {"title": summary.headline(report), "verdicts": summary.verdicts(report)}
    return _render(
        "history.html", report=report, depths=DEPTHS, depth=HEADLINE_DEPTH, headline=HEADLINE, **words
    )


def _render(name: str, **values: object) -> str:
    return markup.render(markup.templates("codemem.replay.page"), name, **values)
