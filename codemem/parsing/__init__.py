"""Text to facts: pure functions that never raise on odd input."""
