"""Editing the agents' settings files."""
