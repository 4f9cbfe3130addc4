"""The person's decisions as lines of a card, oldest first, so that a later line overrules an earlier one."""

from collections.abc import Iterator, Sequence

from codemem.model.episodes import Decision, Episode
from codemem.search.card_text import clip

_ALL_WORDS_CHARS, _FEWEST_CHARS, _DOUBTFUL_CHARS = 1_500, 160, 240
_MAX_DOUBTFUL, _MAX_REJECTED = 4, 2
_QUOTE_CHARS, _RULE_CHARS = 200, 400
_TERSE_CHARS = 60


def decision_lines(episode: Episode) -> Iterator[tuple[str, str]]:
    decisions = _shown(episode)
    firm = [each for each in decisions if each.is_firm]
    rejections = [each for each in decisions if each.rejected][:_MAX_REJECTED]
    limit = _even_limit([len(each.words) for each in decisions])
    for each in decisions:
        if each in rejections:
            yield "Rejected", clip(each.rejected, _QUOTE_CHARS)
        words = f'"{clip(each.words, limit if each.is_firm else min(limit, _DOUBTFUL_CHARS))}"'
        if each.question:
            words = f'{words} (asked "{clip(each.question, _QUOTE_CHARS)}")'
        elif each.rule and len(each.words) < _TERSE_CHARS and [each] != firm[-1:]:
            words = f'{words} (in the agent\'s words, "{clip(each.rule, _QUOTE_CHARS)}")'
        yield "Person decided" if each.is_firm else "Person said", words
        if each.rule and [each] == firm[-1:]:
            yield "Final rule", f'"{clip(each.rule, _RULE_CHARS)}" (the agent\'s words)'
    if episode.fix and any(each.is_unheeded for each in decisions):
        yield "Caution", "the person objected after the last edit, so the diff may be what they rejected"


def _shown(episode: Episode) -> list[Decision]:
    """A decision in the request is on the card already. Idle talk that led to nothing is left out."""
    later = [each for each in episode.decisions if each.words not in episode.task]
    if not (episode.fix or any(each.is_firm for each in later)):
        return []
    doubtful = [each for each in later if not each.is_firm][:_MAX_DOUBTFUL]
    return [each for each in later if each.is_firm or each in doubtful]


def _even_limit(lengths: Sequence[int]) -> int:
    """Short ones stay whole, and the long ones share what is left."""
    left = _ALL_WORDS_CHARS
    for index, length in enumerate(sorted(lengths)):
        if length > (share := left // (len(lengths) - index)):
            return max(_FEWEST_CHARS, share)
        left -= length
    return _ALL_WORDS_CHARS
