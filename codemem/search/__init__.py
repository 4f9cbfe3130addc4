"""Query to cards: the derived index, signals, ranking and rendering."""
