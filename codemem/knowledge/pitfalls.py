"""What stops commands here, and what gets them going."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from codemem.index.lessons import Runs, Sighting
from codemem.knowledge.statements import Statement, citing
from codemem.model.lessons import PURPOSES, Pitfall
from codemem.search.card_text import bracketed, day_of

_OF_THE_MOST_FREQUENT = 0.1
_Seen = tuple[Sighting, Pitfall]


@dataclass(frozen=True, slots=True)
class KnownPitfall:
    pitfall: Pitfall
    repos: frozenset[str]
    sessions: int
    episodes: tuple[str, ...]
    where: str = ""
    """Its repository, if the reader may have another in mind."""

    def holds_in(self, repo: str) -> bool:
        return self.is_general or repo.lower() in ("", *self.repos)

    @property
    def is_general(self) -> bool:
        """What happened in several repositories is the machine's doing."""
        return len(self.repos - {""}) != 1

    @property
    def statement(self) -> Statement:
        each = self.pitfall
        where = each.folder and f" in {each.folder}/"
        steps = [f"`{command}`" for command in (*each.setup, each.instead) if command]
        cure = (
            f"{', then '.join(steps)}{where} worked"
            if each.instead
            else f"it worked after {' and '.join(steps)}"
        )
        seen = bracketed(f"{self.sessions} sessions" * (self.sessions > 1), day_of(each.time))
        version = each.version and f", which ran {each.version},"
        text = (
            f"`{each.form}`{version} failed{self.where and f' in {self.where}'} ({each.error}); {cure}{seen}"
        )
        return Statement("Pitfall", text, self.episodes, each.folder and f"{each.folder}/")


def known_pitfalls(runs: Runs) -> list[KnownPitfall]:
    """The most frequent first. One whose command has since worked at the root is over."""
    cases: dict[tuple[object, ...], list[_Seen]] = defaultdict(list)
    for seen, each in runs.pitfalls():
        cases[each.form, each.missing or each.error, each.instead, each.setup, each.folder].append(
            (seen, each)
        )
    has_relaunch = any(_is_relaunch(each) for own in cases.values() for _, each in own)
    worked = _worked_at_the_root(runs) if has_relaunch else {}
    current = ([case for case in each if not _is_over(case, worked)] for each in cases.values())
    return sorted(map(_summed_up, filter(None, current)), key=lambda each: -each.sessions)


def for_repo(pitfalls: Sequence[KnownPitfall], repo: str) -> list[KnownPitfall]:
    """Those that hold there. If it is none of theirs, then all, each under its own name."""
    repos = {name for each in pitfalls for name in each.repos} - {""}
    if len(repos) < 2:
        return list(pitfalls)
    if repo.lower() in repos:
        return [each for each in pitfalls if each.holds_in(repo)]
    return [replace(each, where="" if each.is_general else max(each.repos)) for each in pitfalls]


def lasting(pitfalls: Sequence[KnownPitfall]) -> list[KnownPitfall]:
    """Those worth saying unasked."""
    kept = [each for each in pitfalls if each.sessions > 1 or _may_recur(each.pitfall)]
    return distinct([each for each in kept if each.sessions >= _OF_THE_MOST_FREQUENT * kept[0].sessions])


def distinct(pitfalls: Sequence[KnownPitfall]) -> list[KnownPitfall]:
    """The first for each program: once `python` is known to be wrong, so is `python -m pytest`."""
    kept: list[KnownPitfall] = []
    for each in pitfalls:
        if not any(_repeats(each.pitfall, other.pitfall) for other in kept):
            kept.append(each)
    return kept


def _may_recur(pitfall: Pitfall) -> bool:
    """A missing package has been installed since, and nobody begins with an odd spelling of a command."""
    return not (pitfall.setup or pitfall.form.startswith("/") or "=" in pitfall.form.partition(" ")[0])


def _repeats(one: Pitfall, other: Pitfall) -> bool:
    is_same_cure = (one.error, one.instead, one.setup) == (other.error, other.instead, other.setup)
    return is_same_cure or (f" {other.form} " in f" {one.form} " and bool(other.instead))


def _worked_at_the_root(runs: Runs) -> dict[tuple[str, str], Sighting]:
    """By repository and form."""
    worked: dict[tuple[str, str], Sighting] = {}
    for purpose in PURPOSES:
        for seen, command in runs.commands(purpose):
            if not (command.is_gone or command.folder):
                worked.setdefault((seen.repo, command.form), seen)
    return worked


def _is_relaunch(pitfall: Pitfall) -> bool:
    return pitfall.instead not in ("", pitfall.form)


def _is_over(case: _Seen, worked: dict[tuple[str, str], Sighting]) -> bool:
    seen, pitfall = case
    later = worked.get((seen.repo, pitfall.form))
    return _is_relaunch(pitfall) and later is not None and later.time > seen.time and later.id != seen.id


def _summed_up(cases: Sequence[_Seen]) -> KnownPitfall:
    """`cases` come newest first."""
    versions = Counter(each.version for _, each in cases if each.version)
    seen, latest = cases[0]
    return KnownPitfall(
        replace(latest, version=max(versions, key=versions.__getitem__, default=""), time=seen.date),
        frozenset(seen.repo for seen, _ in cases),
        len({seen.source for seen, _ in cases}),
        citing(seen.id for seen, _ in cases),
    )
