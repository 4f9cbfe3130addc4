"""What of an episode is searched: its fields' terms, the words its source mentions, and its vectors."""

from collections import Counter
from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from codemem.index.postings import Packed, postings_of, term_hash
from codemem.model import Anchor, Episode
from codemem.parsing.paths import role
from codemem.parsing.words import terms_of, words

_EDIT_CHARS = 12_000
_EMBEDDED_CHARS = 1_500
_TITLE_CHARS = 200
VECTORS = 2


class Field(IntEnum):
    TASK = 0
    TITLE = 1
    ANCHORS = 2
    EDITS = 3
    PROSE = 4
    RELATED = 5


def field_postings(episode: Episode, number: int) -> Packed:
    """Logarithmic term frequencies of unit length. IDF is left to the query, so these never go stale."""
    parts = []
    for field, text in _field_texts(episode).items():
        counts = count_terms(text)
        weights = 1 + np.log(np.fromiter(counts.values(), np.float64, len(counts)))
        hashes = np.fromiter(counts, np.uint32, len(counts))
        parts.append(postings_of(hashes, field, number, weights / (np.linalg.norm(weights) or 1)))
    return np.concatenate(parts)


def mentions_in(texts: Iterable[str]) -> NDArray[np.uint32]:
    """Every word, unsplit and unstemmed, so that any exact string can be found."""
    distinct = set(words("\n".join(texts).lower()))
    return np.unique(np.fromiter(map(term_hash, distinct), np.uint32, len(distinct)))


def count_terms(text: str) -> Counter[int]:
    return Counter(chain.from_iterable(map(_hashes, words(text))))


def texts_to_embed(task: str) -> tuple[str, str]:
    """The start of a task or a query, and its title."""
    task = task.strip()
    return " ".join(task[: 2 * _EMBEDDED_CHARS].split())[:_EMBEDDED_CHARS], title_of(task)


def embedded_texts(episode: Episode) -> tuple[str, str]:
    """Where nothing was changed, what is worth remembering may be in the answer."""
    return texts_to_embed(subject_of(episode) if episode.fix else f"{episode.task}\n{episode.answer}")


def title_of(task: str) -> str:
    return " ".join(task.strip()[:_TITLE_CHARS].partition("\n")[0].split())


def subject_of(episode: Episode) -> str:
    """The task; for a bare diff, the places that it changed."""
    return episode.task or _anchor_text(episode.locations)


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
    return {
        Field.TASK: f"{subject_of(episode)}\n{errors}",
        Field.TITLE: title_of(subject_of(episode)),
        Field.ANCHORS: _anchor_text(episode.locations),
        Field.EDITS: edits[:_EDIT_CHARS],
        Field.PROSE: episode.prose,
        Field.RELATED: _anchor_text(related),
    }


def _anchor_text(anchors: Iterable[Anchor]) -> str:
    lines = ((anchor.path.rpartition(".")[0] or anchor.path, anchor.symbol) for anchor in anchors)
    return "\n".join(dict.fromkeys(chain.from_iterable(lines)))


@lru_cache(maxsize=200_000)
def _hashes(word: str) -> tuple[int, ...]:
    return tuple(map(term_hash, terms_of(word)))
