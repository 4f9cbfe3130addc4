"""What keeps breaking, what was left failing, and what was fixed, decided or went wrong in a place."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from codemem.index.catalog import Catalog
from codemem.index.joins import joined
from codemem.index.lessons import FixRow, Runs, left_failing, newest_time, recent_fixes
from codemem.index.places import Place, living
from codemem.index.twins import edits_of
from codemem.knowledge.advice_lines import ById
from codemem.knowledge.commands import is_narrow
from codemem.knowledge.statements import Statement, citing
from codemem.model.episodes import StoredEpisode
from codemem.parsing.commands import job_of
from codemem.parsing.paths import role
from codemem.search.attempt_lines import attempt_lines
from codemem.search.card_text import bracketed, clip, day_of, failure_text

_DAY = 86_400_000
_BREAKING_DAYS, _FAILING_DAYS = 90, 30
_FIXES_OF_A_FILE, _SESSIONS_OF_A_TEST, _MAX_SOURCE_FILES = 3, 2, 3
_LISTED, _READ, _NEIGHBOURS = 3, 8, 24
_TITLE_CHARS, _ERROR_CHARS, _CAUSE_CHARS, _ATTEMPT_CHARS, _DECISION_CHARS = 90, 110, 160, 340, 240


def keeps_breaking(catalog: Catalog) -> list[Statement]:
    files: dict[str, list[FixRow]] = defaultdict(list)
    tests: dict[str, list[FixRow]] = defaultdict(list)
    for fix in recent_fixes(catalog, newest_time(catalog) - _BREAKING_DAYS * _DAY):
        sources = [path for path in fix.paths if role(path) == "source"]
        for path in sources if len(sources) <= _MAX_SOURCE_FILES else ():
            files[path].append(fix)
        if fix.failing_test:
            tests[fix.failing_test].append(fix)
    often = sorted(
        (path for path in files if _count(files[path]) >= _FIXES_OF_A_FILE), key=lambda p: -_count(files[p])
    )
    again = sorted(
        (name for name in tests if _count(tests[name]) >= _SESSIONS_OF_A_TEST),
        key=lambda n: -_count(tests[n]),
    )
    return [
        *(_breaking(clip(name, _ERROR_CHARS), tests[name]) for name in again[:1]),
        *(_breaking(path, files[path], path) for path in living(catalog, often[:_READ])),
    ]


def still_failing(catalog: Catalog, runs: Runs) -> Iterator[Statement]:
    for number in left_failing(catalog, newest_time(catalog) - _FAILING_DAYS * _DAY, _READ):
        [kept] = catalog.numbered([number])
        episode, verdict = kept.episode, kept.episode.verdict
        if episode.locations and not (verdict.scratch_only or _has_passed_since(runs, kept)):
            failure = clip(failure_text(verdict.failure), _ERROR_CHARS)
            branch = episode.version.branch and f" on {clip(episode.version.branch, _TITLE_CHARS)}"
            text = f"{_titled(kept)}{branch}, in {episode.locations[0].path}{failure and f': {failure}'}"
            yield Statement("Left failing", text, (kept.id,))


def _has_passed_since(runs: Runs, kept: StoredEpisode) -> bool:
    """Whether later work passed the same tests, or all that their runner has."""
    failed, path = kept.episode.verdict.command, kept.episode.locations[0].path
    job = job_of(failed)
    for seen, passed in runs.commands("test"):
        if (
            seen.time > kept.time
            and seen.id != kept.id
            and not passed.is_gone
            and path.startswith(passed.folder)
        ):
            other = job_of(passed.form)
            is_whole = (
                job
                and other
                and (job.tool, job.package) == (other.tool, other.package)
                and not is_narrow(passed)
            )
            if is_whole or passed.text == failed:
                return True
    return False


def latest_fixes(catalog: Catalog, place: Place) -> list[Statement]:
    fixes = (
        each for each in _once(joined(catalog, filter(is_focused, place.fixes(_READ)))) if _says_what(each)
    )
    return [Statement("Fixed", _titled(each) + _cause(each), (each.id,)) for each in fixes][:_LISTED]


def decisions_in(catalog: Catalog, place: Place, known: ById) -> list[Statement]:
    """Only the latest, since it may have overruled those before it. None if it was a rule that has ended."""
    for kept in place.latest(_READ):
        if kept.episode.reverted_by or not kept.episode.decisions:
            continue
        from codemem.search.decision_lines import last_decision  # It brings numpy.

        if words := last_decision(kept.episode, _DECISION_CHARS):
            symbols = [at.symbol for at in kept.episode.locations if at.symbol and at.path in place.names]
            where = f", in {symbols[0]}" if len(symbols) == 1 else ""
            said = Statement(
                "Person decided", words + where + bracketed(day_of(kept.episode.time)), (kept.id,)
            )
            has_ended = any(each.replaced_by and kept.id in each.episodes for each in known.values())
            return [said] if is_focused(kept) and not has_ended else []
    return []


def failures_in(catalog: Catalog, place: Place) -> list[Statement]:
    failed = (
        each for each in _once(joined(catalog, place.failures(_READ))) if not _has_landed(catalog, each)
    )
    return list(filter(None, (_failure(each, place.names) for each in failed)))[:_LISTED]


def _failure(kept: StoredEpisode, paths: Collection[str]) -> Statement | None:
    episode = kept.episode
    if episode.verdict.outcome == "failed" and any(change.path in paths for change in episode.fix):
        by = episode.reverted_by and f", by {episode.reverted_by[:7]}"
        reason = clip(failure_text(episode.verdict.failure), _ERROR_CHARS)
        text = f"{_titled(kept)}{by}{reason and f': {reason}'}"
        return (
            Statement("Reverted" if by else "Did not work", text, (kept.id,))
            if by or is_focused(kept)
            else None
        )
    here = tuple(each for each in episode.attempts if each.changes and each.changes[0].path in paths)
    if not (lines := attempt_lines(replace(episode, attempts=here))):
        return None
    # In a briefing on one file, its path would only crowd out how the attempt failed.
    line = lines[-1].replace(f"` in {min(paths)} · ", "` in ") if len(paths) == 1 else lines[-1]
    return Statement("Did not work", clip(line, _ATTEMPT_CHARS) + bracketed(day_of(episode.time)), (kept.id,))


def _has_landed(catalog: Catalog, kept: StoredEpisode) -> bool:
    """Whether a later commit that stands made the same change, so that the idea was not the fault."""
    if kept.episode.verdict.outcome != "failed" or not (edits := edits_of(kept.episode)):
        return False
    near = catalog.changing_near(
        {path for path, _, _ in edits}, True, kept.time, _FAILING_DAYS * _DAY, _NEIGHBOURS
    )
    later = (each.episode for each in catalog.numbered(near) if each.time >= kept.time)
    return any(not each.reverted_by and 2 * len(edits & edits_of(each)) > len(edits) for each in later)


def is_focused(kept: StoredEpisode) -> bool:
    """What is said of a sweep over many files may have nothing to do with one of them."""
    return len(kept.episode.paths) <= _MAX_SOURCE_FILES


def _says_what(kept: StoredEpisode) -> bool:
    """A request alone, such as "push the fixes", need not."""
    episode = kept.episode
    is_titled = episode.is_commit or episode.titled_by not in ("request", "none")
    is_proven = episode.verdict.outcome == "passed" and bool(episode.symptom or "?" not in episode.title)
    return not episode.reverted_by and (is_titled or bool(episode.cause) or is_proven)


def _once(episodes: Sequence[StoredEpisode]) -> list[StoredEpisode]:
    """A commit's title says more than the request of the session that made it."""
    made = {each.made_in for each in episodes}
    return [each for each in episodes if each.id not in made]


def _titled(kept: StoredEpisode) -> str:
    return f'"{clip(kept.episode.title, _TITLE_CHARS)}"{bracketed(day_of(kept.episode.time))}'


def _cause(kept: StoredEpisode) -> str:
    if stated := next((each.text for each in kept.episode.agent_notes if each.kind == "cause"), ""):
        return f', cause: "{clip(stated, _CAUSE_CHARS)}" (the agent\'s words)'
    # A session of several turns may have mended several things.
    cause = kept.episode.cause if kept.episode.is_commit or kept.episode.titled_by == "request" else ""
    return f', cause: "{clip(cause, _CAUSE_CHARS)}"' if cause and cause not in kept.episode.title else ""


def _count(fixes: Sequence[FixRow]) -> int:
    """A session and its commit may be one fix, so this is the least that there were."""
    return max(len({each.source for each in fixes if each.is_commit == kind}) for kind in (False, True))


def _breaking(what: str, fixes: Sequence[FixRow], path: str = "") -> Statement:
    since = f" since {day_of(fixes[-1].time)}" if all(each.is_dated for each in fixes) else ""
    text = f"{what} ({_count(fixes)} fixes{since})"
    return Statement("Keeps breaking", text, citing(each.id for each in fixes), path)
