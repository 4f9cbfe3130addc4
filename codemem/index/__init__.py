"""The per-user cache that a search reads, and the only place with SQL. The log can always rebuild it."""
