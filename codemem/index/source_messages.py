"""An episode's records as a person reads them, and those behind each of its claims.

Every client imports this for `SourceMessage`, so the parsers are imported where they are used.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from codemem.index.catalog import Catalog
from codemem.model.episodes import StoredEpisode
from codemem.model.records import (
    RECORD_TAGS,
    Message,
    Prompt,
    Prose,
    Record,
    ToolCall,
    ToolResult,
    WorkContext,
    text_of,
)
from codemem.sources.cleaning import without_middle

_MAX_MESSAGES, _MAX_A_CLAIM = 200, 60
_RECORD_CHARS = 40_000
_SPEAKERS = {Prompt: "user", Prose: "assistant", ToolResult: "tool result"}


@dataclass(frozen=True, slots=True)
class SourceMessage:
    at: int
    speaker: str
    text: str
    laid_out: str = ""
    """A tool call with its arguments' names, or as a diff. Older clients show `text`."""
    is_diff: bool = False


def messages_in(catalog: Catalog, stored: StoredEpisode, positions: Sequence[int]) -> list[SourceMessage]:
    """Only the episode's own records, since its neighbours may have been forgotten."""
    wanted = sorted({at for at in positions if stored.episode.start <= at < stored.episode.end})[
        :_MAX_MESSAGES
    ]
    records = catalog.records(stored.source, wanted[0], wanted[-1] + 1) if wanted else []
    return [_message(at, records[at - wanted[0]]) for at in wanted if at - wanted[0] < len(records)]


def evidence_in(catalog: Catalog, stored: StoredEpisode) -> dict[str, list[SourceMessage]]:
    """By claim, as `citations` names them."""
    from codemem.distill.citations import citations

    episode = stored.episode
    records = catalog.records(stored.source, episode.start, episode.end)
    claims = citations(episode, records) if records else {}
    return {claim: [_message(*each) for each in cited[-_MAX_A_CLAIM:]] for claim, cited in claims.items()}


def _message(at: int, record: Record) -> SourceMessage:
    speaker, text = _SPEAKERS.get(type(record), RECORD_TAGS[type(record)].lower()), text_of(record)
    laid_out = diff = ""
    match record:
        case Message():
            speaker = record.role
        case ToolCall():
            from codemem.sources.edit_diffs import diff_of

            speaker, diff = f"tool call: {record.tool}", diff_of(record)
            laid_out = diff or "\n".join(map(_argument, record.arguments.items()))
        case WorkContext():
            version = record.version
            text = " ".join(filter(None, (record.cwd, version.repo, version.branch, version.commit)))
    text, laid_out = (without_middle(each, _RECORD_CHARS) for each in (text, laid_out))
    return SourceMessage(at, speaker, text, laid_out, bool(diff))


def _argument(pair: tuple[str, object]) -> str:
    name, value = pair
    return f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
