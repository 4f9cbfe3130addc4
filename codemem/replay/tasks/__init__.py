"""Replay of tasks whose hidden tests decide."""
