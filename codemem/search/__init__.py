"""Query to cards: signals, ranking and rendering."""
