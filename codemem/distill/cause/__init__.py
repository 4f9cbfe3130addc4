"""The root cause, quoted from what was said."""
