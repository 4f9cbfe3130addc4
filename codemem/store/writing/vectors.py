"""Episodes' vectors: kept where their texts are as they were, and made where not."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from codemem.embedding import Encoder
from codemem.index.fields import embedded_texts, quantize
from codemem.model.entries import Derived, EpisodeRow


def with_known_vectors(rows: Iterable[EpisodeRow], old: Iterable[EpisodeRow], model: str) -> list[EpisodeRow]:
    """With no model of our own, another's are better kept than lost."""
    known = {embedded_texts(row.episode): row for row in old if row.vectors and model in (row.model, "none")}
    return [
        replace(row, vectors=same.vectors, model=same.model)
        if known and (same := known.get(embedded_texts(row.episode)))
        else row
        for row in rows
    ]


def with_all_vectors(derived: Sequence[Derived], encoder: Encoder) -> tuple[Derived, ...]:
    """Unchanged, if the model is down."""
    bare = {row.id: embedded_texts(row.episode) for part in derived for row in part.memos if not row.vectors}
    texts = list(dict.fromkeys(text for pair in bare.values() for text in pair))
    if not texts or (vectors := encoder.encode(texts)) is None:
        return tuple(derived)
    packed = {text: vector.tobytes() for text, vector in zip(texts, quantize(vectors), strict=True)}

    def filled(row: EpisodeRow) -> EpisodeRow:
        if row.vectors:
            return row
        own = [packed[text] for text in bare[row.id]]
        # A refused text has zeros. The other stands in for it; if both are, they are not asked for again.
        vectors = b"".join(each if any(each) else max(own, key=any) for each in own)
        return replace(row, vectors=vectors, model=encoder.name)

    return tuple(replace(part, memos=tuple(map(filled, part.memos))) for part in derived)
