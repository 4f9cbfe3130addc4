"""Version bumps, dependency updates and corrected typos. They match many queries and help none."""

import re

from codemem.model.episodes import Episode, FileChange
from codemem.parsing.paths import role
from codemem.parsing.words import terms
from codemem.search.query import Query

_TYPO = re.compile(r"\b(?:typos?|spelling|misspell\w{0,4}|grammar)\b", re.IGNORECASE)
# What release tools and dependency bots write.
_RELEASE = re.compile(
    r"^(?:\w{1,9}\(deps(?:-dev)?\)|(?:\w{1,9}(?:\(\w{1,20}\))?: )?(?:bump \S{1,99} from \S{1,40} to "
    r"|update dependency |(?:release |version )?v?\d{1,4}\.\d{1,4}[\w.-]{0,20}(?: \(#\d{1,9}\))?$))"
    r"|^\[pre-commit\.ci\]",
    re.IGNORECASE,
)
_OWN_VERSION = re.compile(r"(?i)version\w{0,20}[\"']?(?: {0,9}[:=]| )[ \"'(\[v]{0,9}\d[\w., +-]{0,30}")
_PINNED = re.compile(r"(?:[=~>]=|[~^@]) ?v?\d[\w.+-]{0,30}|(?<![\d.])\d{1,4}\.\d{1,4}\.\d{1,4}(?![\d.])")
_ASKS_FOR_TYPOS = frozenset(terms("typo spelling misspelled grammar"))
_ASKS_FOR_VERSIONS = frozenset(terms("bump version release upgrade update dependency deps pin downgrade"))
_MAX_FILES, _HASH_CHARS = 12, 7


def is_unasked_chore(episode: Episode, query: Query) -> bool:
    """One that was reverted, or that mended a failure, has something to teach."""
    if not episode.fix or episode.verdict.outcome == "failed" or episode.symptom or episode.cause:
        return False
    asked = set(terms(query.title))
    if episode.version.commit.startswith(query.text) and len(query.text) >= _HASH_CHARS:
        return False
    if _TYPO.search(episode.title):
        return asked.isdisjoint(_ASKS_FOR_TYPOS)
    if not (episode.is_commit and (_RELEASE.match(episode.title) or _changes_only_versions(episode))):
        return False
    is_named = bool(asked) and asked <= set(terms(episode.title))  # Such as the package alone.
    return not is_named and asked.isdisjoint(_ASKS_FOR_VERSIONS)


def _changes_only_versions(episode: Episode) -> bool:
    """A changelog and a lock file may come with it."""
    changes = [change for change in episode.fix if role(change.path) not in ("doc", "generated")]
    return 0 < len(changes) <= _MAX_FILES and all(map(_is_about_versions, changes))


def _is_about_versions(change: FileChange) -> bool:
    """Settings pin other packages too. In code, only the line that states a version counts."""

    def plain(lines: list[str]) -> list[str]:
        own = [_OWN_VERSION.sub("", line) for line in lines]
        return [_PINNED.sub("", line) for line in own] if role(change.path) == "config" else own

    return bool(change.hunks) and all(plain(hunk.removed) == plain(hunk.added) for hunk in change.hunks)
