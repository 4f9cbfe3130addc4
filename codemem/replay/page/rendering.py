"""Fills the templates. Nothing is ever marked as safe, so all stored text is escaped."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from codemem.replay.history.results import DEPTHS, HEADLINE, HEADLINE_DEPTH, HistoryReport
from codemem.replay.page.colours import card_runs, patch_runs
from codemem.replay.tasks.results import CONDITIONS, TasksReport
from codemem.sources.cleaning import encodable

# One generated file in a patch would otherwise outweigh the rest of the page.
SHOWN_CHARACTERS = 50_000


def tasks_page(report: TasksReport) -> str:
    return _render("tasks.html", report=report, conditions=CONDITIONS)


def history_page(report: HistoryReport) -> str:
    return _render("history.html", report=report, depths=DEPTHS, depth=HEADLINE_DEPTH, headline=HEADLINE)


def _render(name: str, **values: object) -> str:
    templates = Environment(
        loader=PackageLoader("codemem.replay.page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "card_runs": card_runs,
        "patch_runs": patch_runs,
        "clipped": _clipped,
        "counted": lambda number, noun: f"{number:,} {noun}{'' if number == 1 else 's'}",
        "percent": lambda share, digits=0: f"{share:.{digits}%}",
    }
    return encodable(templates.get_template(name).render(values))


def _clipped(text: str) -> str:
    """Without its middle if it is too long, since a log has its point at the end."""
    if len(text) <= SHOWN_CHARACTERS:
        return text
    half = SHOWN_CHARACTERS // 2
    return f"{text[:half]}\n… {len(text) - 2 * half:,} characters left out …\n{text[-half:]}"
