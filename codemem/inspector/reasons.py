"""Each part of a score, in words. Parts that say nearly the same share a line."""

from collections import defaultdict
from collections.abc import Mapping

_NEGLIGIBLE = 0.005
_WORDS = {
    name: words
    for names, words in (
        ("meaning place_meaning", "Near in meaning"),
        ("task text title_in_task title_in_text words_for_meaning", "Shared words"),
        ("anchors title_in_anchors", "Words of its paths and symbols"),
        ("edits title_in_edits", "Words of its diff"),
        ("mentions", "Words anywhere in the session"),
        ("symbol", "Names a changed symbol"),
        ("path", "Names a changed file"),
        ("frame", "The traceback passes through it"),
        ("error", "The same error"),
        ("quoted_code", "Quotes the code before the fix"),
        ("verbatim exact_string", "An exact string"),
        ("advice", "Advice on this topic"),
        ("passage", "Words together in one passage"),
        ("distinction", "Words that other matches lack"),
        ("under_test", "The code that the failing test is named after"),
        ("defined called", "Code that the query leads to today"),
        ("reranker", "The reranker's reading"),
        ("knowledge", "A rule or command that answers the query"),
        ("warning", "Tried what the query proposes"),
        ("chore", "A version bump or a typo"),
        ("version", "The same or a near version"),
        ("other_repository", "Another repository"),
        ("failed", "Its tests failed"),
        ("unverified", "Not verified by tests"),
        ("no_change no_source", "Changed no source"),
        ("bulk", "A very large change"),
        ("duplicate same_files", "Repeats a better result"),
        ("supersedes", "Replaces an older fix"),
        ("amends", "Changes an earlier decision"),
        ("no_work", "Changed and found out nothing"),
        ("superseded", "Replaced by a newer fix"),
        ("changed moved gone", "The code differs today"),
        ("unmerged", "Never merged here"),
        ("helpful", "Marked helpful"),
        ("misleading", "Marked misleading"),
    )
    for name in names.split()
}


def reasons(shares: Mapping[str, float]) -> list[tuple[str, float]]:
    """The largest gain first, the largest loss last."""
    sums: dict[str, float] = defaultdict(float)
    for name, share in shares.items():
        sums[_WORDS.get(name, name)] += share
    return sorted((pair for pair in sums.items() if abs(pair[1]) >= _NEGLIGIBLE), key=lambda pair: -pair[1])
