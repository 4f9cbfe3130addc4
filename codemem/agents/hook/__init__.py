"""`codemem hook`, for Claude Code and Codex. Most calls have nothing to do, so each module loads late."""
