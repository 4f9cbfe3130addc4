"""What task runners do to a log: they label each task's lines, and name the tasks that failed."""

import re
from collections import defaultdict

_NAME = r"[\w@.][\w@./#:+-]{0,120}+"
_LABELLED = re.compile(
    r"\n(?P<label>"
    r"\[(?!(?:INFO|WARN|WARNING|ERROR|DEBUG)\])[^\]\n]{1,80}+\]:?"  # mise, concurrently, task, yarn
    rf"|(?!\d{{1,9}} ){_NAME} {{1,40}}+\|"  # docker compose, foreman
    rf"|{_NAME}(?:(?<!:) {_NAME})?(?<=:)"  # turbo, nx, lerna; pnpm and bun, with the script's name
    r"|#\d{1,4}(?= \d)"  # docker build, which adds the time
    r")(?:(?<=\d) \d{1,6}\.\d{1,3})?(?: (?P<line>[^\n]*)|(?=\n))"
)
_FAILED_TASKS = re.compile(
    r"\n {0,4}Failed: {1,8}(?=\S{1,200}#)([^\n]{1,500})"  # turbo
    r"|\n {0,4}Failed tasks:((?:\n {0,4}- \S{1,200}){1,50})"  # nx
    r"|\n(\S{1,200} \S{1,80}): Failed(?=\n)"  # pnpm
    r"|\n\[([^\]\n]{1,80})\] ERROR task failed"  # mise
)
_TESTING = re.compile(r"(?:^|[#: ])(?:test|spec|e2e)[\w:-]{0,40}$")


def streams(log: str) -> dict[str, str]:
    """The lines under each label, without it. Many a label is none, but a word that starts a line."""
    found = defaultdict(list)
    for label, line in _LABELLED.findall(log):
        found[label].append(line)
    return {
        label: "\n".join(lines) for label, lines in found.items() if len(lines) > 1 or _names_a_task(label)
    }


def without(log: str, labels: set[str]) -> str:
    return _LABELLED.sub(lambda match: "" if match["label"] in labels else match[0], log)


def failed_test_tasks(log: str) -> list[str]:
    """They tell of a package whose own summary was cut off, or which crashed before it had one."""
    listed = ("".join(groups) for groups in _FAILED_TASKS.findall(log))
    tasks = (task.strip(" -") for names in listed for task in re.split(r"[,\n]", names))
    return [task for task in tasks if _TESTING.search(task)]


def _names_a_task(label: str) -> bool:
    return label.endswith("|") or bool(_TESTING.search(label.strip("[]:")))
