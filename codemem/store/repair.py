"""Rebuilding a damaged table from what survives: the index, and the data files that can still be read."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from codemem.errors import DamagedStore
from codemem.index.applying import apply_entries
from codemem.index.catalog import Catalog
from codemem.index.clues import clues_of_source
from codemem.model.entries import Addition, Derived, Entry, Primary, Vote
from codemem.model.fingerprints import LOST
from codemem.model.record_codec import pack_records
from codemem.model.reports import Repair
from codemem.store.journal import Journal, now
from codemem.store.layout import episode_table_name, table_name
from codemem.store.log import Log, salvage
from codemem.store.tables import DAMAGED, Tables, failures
from codemem.store.transfer import contents_of
from codemem.store.writing.sources import SourceDraft

_SOURCES_AN_ENTRY = 16
_ENTRIES_A_COMMIT = 16
_EMPTY_ENTRIES_A_COMMIT = 10_000


def repair_log(journal: Journal, cause: str) -> Repair:
    """Call it while `tidying`. If it is interrupted, the table is still damaged and nothing more is lost."""
    tables, name, catalog = journal.tables(), table_name(journal.user_id), journal.catalog
    with journal.advancing.held():
        known = max(catalog.mark().seq, _length(journal))
        lost = _recover(catalog, salvage(tables, name), known)
        copy, draft = _keep_copy(tables, name), _draft_name(journal)
        _delete(tables, draft)
        log, batch = Log.open(tables, journal.user_id, draft), []
        for entry in _entries(catalog):
            batch.append(entry)
            if len(batch) >= (_ENTRIES_A_COMMIT if entry.derived else _EMPTY_ENTRIES_A_COMMIT):
                log.append(*batch)
                batch = []
        if batch:
            log.append(*batch)
        _replace(tables, name, draft)
        journal.reopen()
        catalog.reflect(catalog.mark().seq, 0, 0)
        journal.advance()
    sources = catalog.sources() if lost else []
    incomplete = [each.session_id for each in sources if LOST in catalog.records(each.key)]
    return _report(journal, name, cause, copy) | {
        "lost_writes": lost,
        "incomplete_sessions": incomplete,
        "may_lack_latest": not known,
    }


def repair_episode_table(journal: Journal, cause: str) -> Repair:
    """It holds nothing that the log does not, so it is put aside, to be written anew."""
    tables, name = journal.tables(), episode_table_name(journal.user_id)
    copy = _keep_copy(tables, name)
    _delete(tables, name)
    return _report(journal, name, cause, copy)


def delete_draft(journal: Journal) -> None:
    """What is left of it if a repair was interrupted at its very end."""
    _delete(journal.tables(), _draft_name(journal))


def _draft_name(journal: Journal) -> str:
    return f"repair-{table_name(journal.user_id)}"


def _report(journal: Journal, table: str, cause: str, copy: str) -> Repair:
    return Repair(
        user_id=journal.user_id,
        table=table,
        cause=cause,
        damaged_copy=copy,
        episodes=len(journal.catalog.revisions()),
        lost_writes=0,
        incomplete_sessions=[],
        may_lack_latest=False,
    )


def _length(journal: Journal) -> int:
    with suppress(DamagedStore):
        return journal.log.count()
    return 0


def _recover(catalog: Catalog, entries: dict[int, Entry], known: int) -> int:
    """Apply what the index lacks, and return how many entries are nowhere to be found."""
    wanted = range(catalog.mark().seq + 1, max([known, *entries]) + 1)
    for seq in wanted:
        entry = entries.get(seq, Entry(seq, now(), Primary(), ()))
        additions = tuple(_with_gaps_filled(catalog, entry.primary.additions))
        apply_entries(catalog, [replace(entry, primary=replace(entry.primary, additions=additions))], {})
    return sum(seq not in entries for seq in wanted)


def _with_gaps_filled(catalog: Catalog, additions: tuple[Addition, ...]) -> Iterator[Addition]:
    """Records keep their positions, though some before them are lost."""
    lengths = {each.source: catalog.source(each.source).length for each in additions}
    for each in additions:
        if (missing := each.offset - lengths[each.source]) > 0:
            yield replace(
                each, offset=lengths[each.source], count=missing, records=pack_records([LOST] * missing)
            )
        lengths[each.source] = each.offset + each.count
        yield each


def _entries(catalog: Catalog) -> Iterator[Entry]:
    """A log that amounts to the index. It has as many entries, so that the index goes on from its end."""
    mark, contents = catalog.mark(), contents_of(catalog)
    keys = contents.keys
    size = max(_SOURCES_AN_ENTRY, -(-len(keys) // max(1, mark.seq)))
    for seq in range(1, mark.seq + 1):
        sources = [SourceDraft.load(catalog, key) for key in keys[(seq - 1) * size : seq * size]]
        ids = [name for each in sources for row in each.rows for name in row.ids]
        balances = catalog.balances(ids) if ids else {}
        primary = Primary(
            additions=tuple(addition for each in sources for addition in each.additions(each.stored, 0)),
            votes=tuple(Vote(name, total > 0) for name, total in balances.items() for _ in range(abs(total))),
            forgotten=tuple(mark for each in sources for mark in catalog.hidden(each.key)),
            served=contents.requests if seq == 1 else (),
            tombstones=tuple(tombstone for each in sources for tombstone in catalog.tombstones(each.key)),
            retired=tuple(catalog.retired() if seq == 1 else ()),
        )
        yield Entry(seq, mark.received, primary, tuple(_derived(catalog, each) for each in sources))


def _derived(catalog: Catalog, source: SourceDraft) -> Derived:
    clues = clues_of_source(source.stored, {row.episode.start for row in source.rows})
    origins = tuple(catalog.origins(source.key))
    return Derived(source.key, tuple(source.rows), True, source.source.derivation, clues, origins)


def _keep_copy(tables: Tables, name: str) -> str:
    folder = f"{DAMAGED}/{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"
    with failures("write to"):
        for path in tables.files.under(f"{name}.lance"):
            tables.files.copy(path, f"{folder}/{path}")
    return f"{tables.layout.address}/{folder}/{name}.lance"


def _replace(tables: Tables, name: str, draft: str) -> None:
    """Until the new version is there, the table stays damaged. By then the draft holds no text."""
    with failures("write to"):
        old, new = (tables.files.under(f"{each}.lance") for each in (name, draft))
        latest = min(path for path in new if path.endswith(".manifest"))  # Their names count down.
        for path in (path for path in new if "/_versions/" not in path):
            tables.files.copy(path, path.replace(draft, name, 1))
        _delete_files(tables, [path for path in old if "/_versions/" in path])
        _delete_files(tables, [path for path in old if "/_versions/" not in path])
        _delete_files(tables, [path for path in new if path != latest])
        tables.files.copy(latest, latest.replace(draft, name, 1))
    _delete(tables, draft)


def _delete(tables: Tables, name: str) -> None:
    with failures("write to"):
        _delete_files(tables, tables.files.under(f"{name}.lance"))


def _delete_files(tables: Tables, paths: list[str]) -> None:
    """The latest version goes last, or an interruption would leave an older one that passes for sound."""
    for path in sorted(paths, reverse=True):
        tables.files.delete(path)
