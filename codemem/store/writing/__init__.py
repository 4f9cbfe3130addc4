"""Records to entries: what is new in them, forgotten or copied, and the episodes and ids that follow."""
