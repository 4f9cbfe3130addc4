"""A repository's commits as histories."""

from codemem.sources.git.walk import KNOWN, Commits, read_repository

__all__ = ["KNOWN", "Commits", "read_repository"]
