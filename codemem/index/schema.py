"""The index's tables. Layout n is what the first n steps make, so an older index is upgraded, not rebuilt."""

_FIRST = """
create table mark (seq, received, version, stamp);
insert into mark values (0, 0, 0, 0);
create table requests (key text primary key, body text) without rowid;
create table sources (key text primary key, session_id, length, revision) without rowid;
create index sources_by_session on sources (session_id);
create table votes (episode text primary key, balance) without rowid;
create table forgotten (id text primary key, source, task) without rowid;
create index forgotten_by_task on forgotten (task);
create index forgotten_by_source on forgotten (source);
create table unpurged (source text primary key) without rowid;
create table records (source, offset, count, received, packed);
create index records_by_source on records (source, offset);
-- A removed episode keeps its row, emptied, so that readers of later revisions learn of it.
create table episodes (
    number integer primary key, id text unique, source, revision, received, outcome, is_commit,
    model, vectors, body, postings
);
create index episodes_by_source on episodes (source);
create index episodes_by_revision on episodes (revision);
create index episodes_by_receipt on episodes (received) where id is not null;
create index episodes_by_model on episodes (model);
create table places (number, time, path, symbol, old_path, failed);
create index places_by_number on places (number);
create index places_by_path on places (path, symbol);
create index renames on places (old_path) where old_path != '';
create table mentions (number, revision, hashes);
create index mentions_by_number on mentions (number);
create index mentions_by_revision on mentions (revision);
"""
_SECOND = """
drop index forgotten_by_task;
alter table sources add derivation default 0;
create index sources_by_derivation on sources (derivation);
alter table mentions add is_first default 0;
create table facts (name text primary key, value) without rowid;
create table aliases (alias text primary key, number, at) without rowid;
create index aliases_by_number on aliases (number);
create table retired (id text primary key) without rowid;
insert into retired select id from forgotten;
create table tombstones (number integer primary key, source, digest unique, body);
create index tombstones_by_source on tombstones (source);
create table tombstone_clues (clue, number, primary key (clue, number)) without rowid;
create table source_clues (clue, source, primary key (clue, source)) without rowid;
create index clues_by_source on source_clues (source);
create table copies (source, origin, primary key (source, origin)) without rowid;
create index copies_by_origin on copies (origin);
"""
# These repeat small parts of the episodes, so that a filter or a briefing decodes none. See `facets.py`.
_THIRD = """
alter table places add is_deleted default 0;
create index places_by_time on places (time, number);
create index failed_places on places (time, number) where failed;
create table facets (
    number integer primary key, time, is_dated, kind, work, outcome, agent, author, release, failing_test
);
create index facets_by_time on facets (time);
create index facets_by_work on facets (work, time);
create index facets_by_outcome on facets (outcome, time);
create table metadata (number, key, value, primary key (number, key, value)) without rowid;
create table hashes (number, hash, primary key (number, hash)) without rowid;
create index hashes_by_hash on hashes (hash);
create table advice (number, at, text, time, author, agent, is_standing, is_whole, task, note);
create index advice_by_number on advice (number);
create table commands (number, time, repo, purpose, text, form, folder, is_gone);
create index commands_by_number on commands (number);
create index commands_by_purpose on commands (purpose, time);
create table pitfalls (number, time, repo, body);
create index pitfalls_by_number on pitfalls (number);
create index pitfalls_by_time on pitfalls (time);
"""
_FOURTH = """
create table checkpoints (number integer primary key, source text unique, code, state);
"""
STEPS = (_FIRST, _SECOND, _THIRD, _FOURTH)
LAYOUT = len(STEPS)  # Part of the file's name. A change to the terms is a new derivation, not a new layout.
