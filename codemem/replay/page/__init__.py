"""A replay as one HTML page that runs nothing and loads nothing."""

from codemem.replay.page.rendering import history_page, tasks_page

__all__ = ["history_page", "tasks_page"]
