"""The labelled pieces of work, each with what was said in it and the passages that state its cause."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from codemem.distill.cause.statements import Statement, commit_statement, statement_in
from codemem.distill.commits import commit_episode
from codemem.distill.edits.workspace import Workspace
from codemem.distill.tasks.open_task import OpenTask
from codemem.model.episodes import Episode, FileChange, Version
from codemem.model.events import Event, Planned, Ran, Replaced
from codemem.model.records import Commit, Copied, Erased, Note, Prompt, Prose, Record, WorkContext
from codemem.plumbing.git import Git
from codemem.sources.reader import Reader
from training.corpus import LABELS, Corpus, Row, check_of, labelled
from training.invented import invented_sessions

INVENTED = "invented"
REQUESTS = "invented requests"
"""The source of work that is labelled with its kind only."""
_MARKED = re.compile(r"«([^»]*)»")
_RECORDS_PER_STEP = 2


@dataclass(frozen=True)
class Piece:
    source: str
    name: str
    project: str
    agent: str
    is_fix: bool
    episode: Episode
    said: list[tuple[int, Statement]]
    causes: list[str]
    """Best first."""

    @property
    def is_benchmark_run(self) -> bool:
        return self.source in ("bench/sessions", "bench/stream")


def labelled_pieces(corpus: Corpus, without: Sequence[str]) -> list[Piece]:
    rows = (row for row in labelled("causes") if row["project"] not in without)
    return [(_commit if row["agent"] == "commit" else _session)(corpus, row) for row in rows]


def invented_pieces() -> Iterator[Piece]:
    """The file's first lines give its format."""
    blocks = (LABELS / "invented_causes.txt").read_text(encoding="utf-8").strip().split("\n\n")[1:]
    for number, block in enumerate(blocks):
        kind, *lines = block.split("\n")
        steps = [(line[0], line[3:].replace("\\n", "\n")) for line in lines]
        causes = [cause for _, text in steps for cause in _MARKED.findall(text)]
        steps = [(who, _MARKED.sub(r"\1", text)) for who, text in steps]
        if steps[0][0] == "K":
            episode, said = _read_commit(steps[0][1])
        else:
            events = [(_RECORDS_PER_STEP * at, _event(*step)) for at, step in enumerate(steps)]
            episode, said = _read_session(events, 0, events[-1][0] + 1)
        # Five folds, so that invented work is also judged by models that have not seen it.
        yield Piece(
            INVENTED,
            f"{INVENTED} {number}",
            f"{INVENTED} {number % 5}",
            INVENTED,
            kind == "fix",
            episode,
            said,
            causes,
        )


def invented_requests() -> Iterator[Piece]:
    """The work of the invented conversations: as written, and from an agent that only says "Done."."""
    for number, (row, records) in enumerate(invented_sessions()):
        muted = [Prose("Done.") if isinstance(each, Prose) else each for each in records]
        starts = [(at, rest[0]) for at, _, label, *rest in row["prompts"] if label == "new"]
        for (start, kind), (end, _) in pairwise([*starts, (len(records), "")]):
            for told in (records, muted) if kind in ("fix", "change") else ():
                episode, said = _read_session(_events(told[:end], start), start, end)
                name, fold = f"{REQUESTS} {number}", f"{INVENTED} {number % 5}"
                yield Piece(REQUESTS, name, fold, INVENTED, kind == "fix", episode, said, [])


def _event(who: str, text: str) -> Event:
    if who in "ER":
        return (Replaced if who == "E" else Ran)(*text.split(" | "))
    return {"U": Prompt, "A": Prose, "P": Planned}[who](text)


def _events(records: Sequence[Record], start: int) -> list[tuple[int, Event]]:
    reader = Reader()
    return [
        (at, event)
        for at, record in enumerate(records)
        if not isinstance(record, Erased | Copied | Note)
        for event in reader.feed(record)
        if at >= start or isinstance(event, WorkContext)
    ]


def _session(corpus: Corpus, row: Row) -> Piece:
    events = _events(corpus.records(row)[: row["end"]], row["start"])
    texts = {check_of(text): text for _, event in events if (text := _labelled_text(event))}
    causes = [texts[check][first:end] for _, check, first, end in row["causes"] if check in texts]
    name = row.get("session") or row["path"]
    if lost := len(row["causes"]) - len(causes):
        print(f"{name}: the text of {lost} labelled passages is no longer read as it was")
    episode, said = _read_session(events, row["start"], row["end"])
    return Piece(
        row["source"], name, row["project"], row["agent"], row["kind"] == "fix", episode, said, causes
    )


def _labelled_text(event: Event) -> str:
    """What a label's offsets count in."""
    if isinstance(event, Ran):
        return statement.text if (statement := statement_in(event)) else ""
    return event.text if isinstance(event, Prompt | Prose | Planned) else ""


def _commit(corpus: Corpus, row: Row) -> Piece:
    """The models read only a commit's message, so a clone without blobs will do."""
    clone = Git(corpus.clones / row["source"].partition("/")[2])
    message = clone.run("log", "-1", "--format=%B", row["commit"]).decode(errors="replace")
    message = re.sub(r"\r\n?", "\n", message).strip()
    assert all(check == check_of(message) for _, check, _, _ in row["causes"]), row["commit"]
    causes = [message[first:end] for _, _, first, end in row["causes"]]
    return Piece(
        row["source"],
        row["commit"],
        row["project"],
        "commit",
        row["kind"] == "fix",
        *_read_commit(message),
        causes,
    )


def _read_commit(message: str) -> tuple[Episode, list[tuple[int, Statement]]]:
    episode = commit_episode(
        Commit(message=message, changes=(FileChange("file"),), version=Version()), None, 1
    )
    return episode, [(0, commit_statement(episode.task))]


def _read_session(
    events: Iterable[tuple[int, Event]], start: int, end: int
) -> tuple[Episode, list[tuple[int, Statement]]]:
    task, said = OpenTask(start, Workspace(), Version()), []
    for at, event in events:
        task.apply(event, at)
        if statement := statement_in(event):
            said.append((at, statement))
    return task.episode(end), said
