"""What each user has stored, and all that changes it. Start at `user_store.py`.

Each user has tables of their own, so no statistic of one can move another's scores. One write is one row of
the user's log and one fsynced commit. The row's `primary` holds the redacted records, votes, tombstones and
the request's digests; its `derived` holds the episodes that these began or changed, with their ids and
vectors. Both are MessagePack in zstd frames, of the classes in `model/entries.py`. Field names, the tags in
`model/records.py` and the operations in `backend/messages.py` are the format; class names are not.

Forgetting appends the source anew, with an `Erased` record in each forgotten place and a tombstone of their
hashes, against which every later write is screened. Turns that repeat another source's are `Copied`
references, so sources that share records are always changed together. When a source is derived again, each
old id passes to the episode that holds its edits, and is never given to other work.
"""
