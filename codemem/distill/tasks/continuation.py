"""How long work goes on whose own records are gone."""

from collections.abc import Callable, Sequence

from codemem.distill.tasks.boundaries import changes_topic, follows_up, is_harness_notice, states_a_task
from codemem.model.records import Commit, Copied, Erased, Note, Prompt, Record, Reverted
from codemem.parsing.words import terms
from codemem.sources.reader import Reader

_FEW_TERMS = 3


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
    if changes_topic(prompt):
        return True
    is_mere_reaction = len(set(terms(prompt))) <= _FEW_TERMS and follows_up(prompt, "", stuck=False)
    return states_a_task(prompt) and not (is_harness_notice(prompt) or is_mere_reaction)
