"""How long work goes on whose own records are gone."""

from collections.abc import Callable, Sequence

from codemem.distill.tasks.titles import is_mere_reaction
from codemem.model.records import Commit, Copied, Erased, Note, Prompt, Record, Reverted
from codemem.parsing.prompts import declares_new_work, is_harness_notice, typed_in
from codemem.sources.reader import Reader


def continuation_in(records: Sequence[Record], is_own_work: Callable[[Record], bool]) -> int:
    """How many of the first records go on with the work before them. In doubt, a prompt starts new work."""
    reader = Reader()
    for count, record in enumerate(records):
        if isinstance(record, Commit | Note | Erased | Copied):
            return count
        events = [] if isinstance(record, Reverted) else reader.feed(record)
        prompts = [event.text for event in events if isinstance(event, Prompt)]
        if prompts and (is_own_work(record) or any(map(_starts_work, prompts))):
            return count
    return len(records)


def _starts_work(prompt: str) -> bool:
    """What goes on is erased, and there is nothing to compare it with, so only mere reactions go on."""
    text = typed_in(prompt)
    return declares_new_work(text) or (bool(text) and not (is_harness_notice(text) or is_mere_reaction(text)))
