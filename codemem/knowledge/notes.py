"""A note on its way into the store."""

from collections.abc import Iterator, Sequence

from codemem.errors import InvalidInput
from codemem.knowledge.advice import Advice
from codemem.knowledge.statements import short_id
from codemem.model.digests import digest
from codemem.model.lessons import NoteTerms
from codemem.model.records import Note
from codemem.parsing.globs import matcher
from codemem.plumbing.text import encodable

_MAX_PATHS, _PATH_CHARS = 20, 300


def read_paths(path: object) -> tuple[str, ...]:
    given = () if path is None else [path] if isinstance(path, str) else path
    if not isinstance(given, Sequence) or not all(isinstance(each, str) for each in given):
        raise InvalidInput("path must be a string, or a list of them")
    patterns = tuple(
        sorted({encodable(each).strip().replace("\\", "/").removeprefix("./") for each in given})
    )
    if len(patterns) > _MAX_PATHS or any(len(each) > _PATH_CHARS for each in patterns):
        raise InvalidInput(f"path takes at most {_MAX_PATHS} patterns of {_PATH_CHARS} characters")
    if bad := [each for each in patterns if each[:1] in "!#" or "\n" in each or ".." in each.split("/")]:
        raise InvalidInput(
            f"path: {bad[0][:60]!r} is no pattern for files of the repository, such as src/**/*.py"
        )
    if patterns:
        matcher(patterns)
    return patterns


def retirement_of(advice: Advice) -> str:
    """Without the advice's words, which must be gone once it is forgotten."""
    return f"Retired the {advice.kind} {short_id(advice.id)}"


def names_for(note: Note) -> Iterator[str]:
    """The session of a note; and those that it takes if that was replaced, or is only an agent's."""
    terms = note.terms
    parts = [] if terms == NoteTerms() else [str(terms.always), terms.replaces, *terms.paths]
    while True:
        yield f"note-{digest(note.text, *parts)[:16]}"
        parts.append("again")
