"""The per-user cache that a search reads, and the only place with SQL. The log can always rebuild it.

It exists because importing LanceDB takes seconds. It notes the table version that it reflects, and two
`stat` calls tell whether that is still the latest. Term weights leave out IDF, which is applied to the
query, so that an Add never rewrites older episodes. One user's index holds up to 4 million episodes.
"""
