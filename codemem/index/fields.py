"""What of an episode is searched: its fields' terms, the words its source mentions, and its vectors."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from codemem.index.postings import Packed, postings_of, term_hash
from codemem.model.episodes import Anchor, Episode
from codemem.model.records import Record, text_of
from codemem.parsing.paths import role
from codemem.parsing.words import distinct_words, terms_of, words

_EDIT_CHARS = 12_000
_EMBEDDED_CHARS = 1_200
_TITLE_CHARS = 200
_PLACE_BREAKS = str.maketrans("\n/_", "   ")
VECTORS = 2


class Field(IntEnum):
    TASK = 0
    ANCHORS = 1
    EDITS = 2
    TEXT = 3
    """The other three, with the prose and the related anchors."""


@dataclass(frozen=True, slots=True)
class Terms:
    """What the index needs of an episode's text. Its postings are numbered 0 until it has a place."""

    postings: Packed
    mentions: bytes | None
    """Of the records that are not indexed yet; None if there are none."""


def recut_from(episodes: Sequence[Episode], length: int) -> int | None:
    """Where to index anew from, if new records showed that the last of `length` began other work."""
    return episodes[0].start if any(each.start < length for each in episodes[1:]) else None


def terms_for(episode: Episode, unread: Sequence[Record] | None, offset: int) -> Terms:
    """`unread` are the source's records from `offset` on."""
    if unread is None:
        return Terms(_field_postings(episode), None)
    own = unread[max(0, episode.start - offset) : max(0, episode.end - offset)]
    return Terms(_field_postings(episode), _mentions_in(map(text_of, own)).tobytes())


def _field_postings(episode: Episode) -> Packed:
    """Logarithmic term frequencies of unit length. IDF is left to the query, so these never go stale."""
    counts = {field: count_terms(text) for field, text in _field_texts(episode).items()}
    for field in (Field.TASK, Field.ANCHORS, Field.EDITS):
        counts[Field.TEXT].update(counts[field])
    parts = []
    for field, terms in counts.items():
        weights = 1 + np.log(np.fromiter(terms.values(), np.float64, len(terms)))
        hashes = np.fromiter(terms, np.uint32, len(terms))
        parts.append(postings_of(hashes, field, 0, weights / (np.linalg.norm(weights) or 1)))
    return np.concatenate(parts)


def _mentions_in(texts: Iterable[str]) -> NDArray[np.uint32]:
    """Every word, whole and with its ending, so that any exact string can be found."""
    return np.sort(np.fromiter(set(map(term_hash, distinct_words(texts))), np.uint32))


def count_terms(text: str) -> Counter[int]:
    return Counter(chain.from_iterable(map(_hashes, words(text))))


def embedded_texts(episode: Episode) -> tuple[str, str]:
    """The episode's story, and its place. Naming the code brings a fix nearer to bugs in the same code."""
    body = episode.task.partition("\n")[2]
    title = title_of(episode.task)
    if not episode.fix:  # What is worth remembering may be in the answer.
        return opening_of(f"{episode.task} {episode.answer}"), title
    place = _anchor_text(episode.locations[:4]).translate(_PLACE_BREAKS)[:_TITLE_CHARS]
    brief = f"{place}. {title}"
    changes_source = any(role(change.path) == "source" for change in episode.fix)
    if episode.is_commit and not (body.strip() and changes_source):  # One short text says it all.
        return brief, brief
    return opening_of(f"{title}. {place}. {episode.cause or body}"), brief


def opening_of(text: str) -> str:
    return " ".join(text[: 4 * _EMBEDDED_CHARS].split())[:_EMBEDDED_CHARS]


def title_of(task: str) -> str:
    return " ".join(task.strip()[:_TITLE_CHARS].partition("\n")[0].split())


def quantize(vectors: NDArray[np.float32]) -> NDArray[np.int8]:
    """Each row keeps its direction, which is all that a cosine needs."""
    peaks = np.maximum(np.abs(vectors).max(axis=-1, keepdims=True), 1e-9)
    return np.asarray(np.rint(vectors / peaks * 127), np.int8)


def _field_texts(episode: Episode) -> dict[Field, str]:
    failures = [episode.symptom, episode.verdict.failure, *(attempt.failure for attempt in episode.attempts)]
    errors = "\n".join(f"{failure.error} {failure.test}" for failure in failures if failure)
    tried = [change for attempt in episode.attempts for change in attempt.changes]
    changes = [change for change in (*episode.fix, *tried) if role(change.path) != "generated"]
    edits = "\n".join(
        f"{hunk.heading}\n" + "\n".join(hunk.lines) for change in changes for hunk in change.hunks
    )
    related = [link.anchor for link in episode.related] + [at for change in tried for at in change.anchors]
    decided = "\n".join(each.words for each in episode.decisions if each.words not in episode.prose)
    return {
        Field.TASK: f"{episode.task}\n{errors}",
        Field.ANCHORS: _anchor_text(episode.locations),
        Field.EDITS: edits[:_EDIT_CHARS],
        Field.TEXT: f"{title_of(episode.task)}\n{episode.prose}\n{decided}\n{_anchor_text(related)}",
    }


def _anchor_text(anchors: Iterable[Anchor]) -> str:
    lines = ((anchor.path.rpartition(".")[0] or anchor.path, anchor.symbol) for anchor in anchors)
    return "\n".join(dict.fromkeys(chain.from_iterable(lines)))


@lru_cache(maxsize=200_000)
def _hashes(word: str) -> tuple[int, ...]:
    return tuple(map(term_hash, terms_of(word)))
