"""Notes and rules as lines of a card or a briefing, and as items of a reply."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from codemem.knowledge.advice import Advice
from codemem.knowledge.statements import Statement, citing, short_id
from codemem.parsing.globs import bears_on
from codemem.parsing.inert import inert_line
from codemem.search.card_text import bracketed, clip, day_of, iso_time, noted_by

_TEXT_CHARS, _OTHER_CHARS, _NAME_CHARS, _PATHS_CHARS = 320, 100, 60, 100
_MAX_OTHERS = 2

ById = Mapping[str, Advice]


def statement_of(advice: Advice, known: ById) -> Statement:
    label = "Note" if advice.kind == "note" else "Derived rule" if advice.is_derived else "Rule"
    scope = f" in {clip(', '.join(advice.paths), _PATHS_CHARS)}" if advice.paths else ""
    relations = "".join(f"; {name.lower()} {text}" for name, text in relations_of(advice, known))
    text = f'"{clip(advice.text, _TEXT_CHARS)}"{scope}{_signed(advice)}{relations}'
    return Statement(label, text, citing(advice.episodes))


def relations_of(advice: Advice, known: ById) -> Iterator[tuple[str, str]]:
    for label, names in (
        ("Replaces", advice.replaces),
        ("Replaced by", filter(None, [advice.replaced_by])),
        ("Disagrees with", advice.disagrees_with),
    ):
        if others := [known[name] for name in names if known[name].text != advice.text][-_MAX_OTHERS:]:
            quoted = (
                f'{short_id(each.id)} "{clip(each.text, _OTHER_CHARS)}"{_signed(each)}' for each in others
            )
            yield label, ", ".join(quoted)


def lines_about(episode_id: str, advice: Sequence[Advice]) -> tuple[tuple[str, str], ...]:
    """For an episode's own card: how it stands as a note, or the rules that were given in it."""
    known = {each.id: each for each in advice}
    own = [each for each in advice if episode_id in each.episodes]
    return (
        *(line for each in own if not each.is_derived for line in relations_of(each, known)),
        *(((said := statement_of(each, known)).label, said.text) for each in own if each.is_derived),
    )


def once_each(advice: Sequence[Advice]) -> list[Advice]:
    """Those that stand. Of two that disagree, the first quotes the other."""
    shown: list[Advice] = []
    quoted: set[str] = set()
    for each in advice:
        if not (each.replaced_by or each.retires or each.id in quoted):
            shown.append(each)
            quoted.update(each.disagrees_with[-_MAX_OTHERS:])
    return shown


def is_about(advice: Advice, path: str) -> bool:
    """Whether it was given for that file or folder, or names it or a folder around it."""
    if advice.paths:
        return bears_on(advice.paths, path)
    named = (word.strip("`'\"(),:;").rstrip(".").removeprefix("./") for word in advice.text.split())
    places = [word for word in named if ("/" in word or "." in word[1:]) and "://" not in word]
    inside = f"/{path.rstrip('/')}/"
    return any(
        f"/{word.strip('/')}/" in inside or word.startswith(inside[1:]) for word in places if word.strip("/")
    )


def bearing_on(advice: Iterable[Advice], path: str) -> list[Advice]:
    """All of it, if there is no path."""
    return [each for each in advice if not path or is_about(each, path) or each.holds_everywhere]


def listed(items: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    """Items as `item_of` gives them, each as a line with its relations indented below."""
    texts = {each["id"]: each["text"] for each in items}
    for each in items:
        kind = f"derived {each['kind']}" if each["derived"] else each["kind"]
        scope = f" in {', '.join(each['paths'])}" if each["paths"] else ""
        who = noted_by(each["author"], each["agent"])
        head = " · ".join(filter(None, [short_id(each["id"]), each["created_at"][:10], kind + scope, who]))
        yield inert_line(f"{head}: {' '.join(each['text'].split())}")
        for label, names in (
            ("replaces", each["replaces"]),
            ("replaced by", filter(None, [each["replaced_by"]])),
            ("disagrees with", each["disagrees_with"]),
        ):
            for name in names:
                yield inert_line(
                    f"    {label} {short_id(name)}: {clip(texts.get(name, ''), _OTHER_CHARS)}".rstrip(": ")
                )
        if each["episodes"][1:]:
            yield f"    also said in {', '.join(map(short_id, citing(each['episodes'][1:])))}"


def item_of(advice: Advice) -> dict[str, Any]:
    return {
        "id": advice.id,
        "text": advice.text,
        "kind": advice.kind,
        "derived": advice.is_derived,
        "always": advice.always,
        "paths": list(advice.paths),
        "author": advice.author,
        "agent": advice.agent,
        "created_at": iso_time(advice.time),
        "episodes": list(advice.episodes),
        "replaces": list(advice.replaces),
        "replaced_by": advice.replaced_by,
        "disagrees_with": list(advice.disagrees_with),
    }


def _signed(advice: Advice) -> str:
    who = clip(noted_by(advice.author, advice.agent), _NAME_CHARS)
    return bracketed(who, day_of(advice.time) * advice.is_dated)
