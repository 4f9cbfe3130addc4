"""The person's decisions as lines of a card, oldest first, so that a later line overrules an earlier one."""

import re
from collections.abc import Iterator, Sequence, Set

from codemem.distill.tasks.wording import subjects_of
from codemem.model.episodes import Decision, Episode
from codemem.parsing.words import terms
from codemem.search.card_text import clip

SURE = 0.55
"""Below this chance, a card says only that the person said it."""
_ALL_WORDS_CHARS, _FEWEST_CHARS, _DOUBTFUL_CHARS = 1_500, 200, 300
_MOST_LINES, _MAX_REJECTED = 6, 2
_QUOTE_CHARS, _RULE_CHARS, _RECAP_CHARS = 200, 400, 1_200
_TERSE_CHARS, _COMPARED_CHARS = 60, 20_000
_SIGNS_NEEDED = 2
_RECAP_SUBJECTS, _RECAP_SHARE = 3, 0.25
_SENTENCE_END = re.compile(r"(?<=[.!?])\s{1,9}(?=[A-Z`])|\n{1,9}")


def decision_lines(episode: Episode) -> Iterator[tuple[str, str]]:
    decisions, recap = shown_decisions(episode), ends_in_recap(episode)
    if recap:  # With no diff it is the result, and what follows is how it came about.
        yield "Final rule", f'"{clip(episode.answer, _RECAP_CHARS)}" (the agent\'s words)'
    rejections = [each for each in decisions if each.rejected or each.refused][:_MAX_REJECTED]
    limit = _even_limit([len(each.words) for each in decisions])
    for each in decisions:
        if each in rejections:
            yield "Rejected", each.refused or f'the agent\'s "{clip(each.rejected, _QUOTE_CHARS)}"'
        taken_up = set(terms(f"{each.rule} {episode.answer}"))
        words = f'"{_excerpt(each.words, limit if each.is_firm else min(limit, _DOUBTFUL_CHARS), taken_up)}"'
        is_final = is_sure(each) and each is decisions[-1] and not recap
        if each.question:
            words = f'{words} (asked "{clip(each.question, _QUOTE_CHARS)}")'
        elif each.rule and len(each.words) < _TERSE_CHARS and not (is_final or each.rule in episode.answer):
            words = f'{words} (in the agent\'s words, "{clip(each.rule, _QUOTE_CHARS)}")'
        yield "Person decided" if is_sure(each) else "Person said", words
        if each.rule and is_final:
            yield "Final rule", f'"{clip(each.rule, _RULE_CHARS)}" (the agent\'s words)'
    if episode.fix and any(each.is_unheeded for each in decisions):
        yield "Caution", "the person objected after the last edit, so the diff may be what they rejected"


def is_sure(decision: Decision) -> bool:
    return decision.chance >= SURE or bool(decision.rejected)


def last_decision(episode: Episode, limit: int) -> str:
    """The person's last sure one, if it can be understood away from its card. A question cannot."""
    sure = [each for each in shown_decisions(episode) if is_sure(each)]
    if not sure or "?" in sure[-1].words:
        return ""
    last = sure[-1]
    words = f'"{_excerpt(last.words, limit, set(terms(f"{last.rule} {episode.answer}")))}"'
    if last.question:
        return f'{words} (asked "{clip(last.question, limit // 2)}")'
    if last.rule and len(last.words) < _TERSE_CHARS:
        return f'{words} (in the agent\'s words, "{clip(last.rule, limit)}")'
    return words if last.rule or _is_about_the_change(last, episode) else ""


def _is_about_the_change(decision: Decision, episode: Episode) -> bool:
    """Many are about the work instead, such as which branch to use or which of two plans comes first."""
    lines = (line for change in episode.fix for hunk in change.hunks for line in (*hunk.added, *hunk.removed))
    shared = subjects_of(decision.words) & subjects_of("\n".join(lines)[:_COMPARED_CHARS])
    signs = len(shared) + (len(decision.words) >= _TERSE_CHARS and bool(shared))
    return signs + decision.objects + (decision.objects and len(episode.paths) == 1) >= _SIGNS_NEEDED


def ends_in_recap(episode: Episode) -> bool:
    """Whether nothing was changed, and the agent's closing words restate what the person decided."""
    decided = [each for each in shown_decisions(episode) if each.is_firm]
    if episode.fix or not decided or episode.answer.endswith("?") or decided[-1].is_last_word:
        return False
    subjects = {subject for each in decided for subject in subjects_of(each.words)}
    said = subjects_of(episode.answer)
    return len(subjects & said) >= max(_RECAP_SUBJECTS, _RECAP_SHARE * len(said))


def shown_decisions(episode: Episode) -> list[Decision]:
    """A decision in the request is on the card already. Idle talk that led to nothing is left out."""
    later = [each for each in episode.decisions if each.words not in episode.task]
    if not (episode.fix or any(each.is_firm for each in later)):
        return []
    likeliest = sorted(later, key=lambda each: (not each.refused, -each.chance))[:_MOST_LINES]
    return [each for each in later if each.chance >= SURE or each in likeliest]


def _even_limit(lengths: Sequence[int]) -> int:
    """Short ones stay whole, and the long ones share what is left."""
    left = _ALL_WORDS_CHARS
    for index, length in enumerate(sorted(lengths)):
        if length > (share := left // (len(lengths) - index)):
            return max(_FEWEST_CHARS, share)
        left -= length
    return _ALL_WORDS_CHARS


def _excerpt(words: str, limit: int, taken_up: Set[str]) -> str:
    """Whole sentences, since half of one may say the opposite: those that the agent took up most."""
    sentences = [" ".join(each.split()) for each in _SENTENCE_END.split(words) if each.strip()]
    ranked = sorted(range(len(sentences)), key=lambda n: -len(subjects_of(sentences[n]) & taken_up))
    kept: set[int] = set()
    for number in ranked:
        if not kept or sum(len(sentences[n]) for n in (*kept, number)) <= limit:
            kept.add(number)
    parts = (text if n in kept else "…" for n, text in enumerate(sentences) if kept & {n, n - 1} or not n)
    return clip(" ".join(parts), 2 * limit)
