"""History to events: each module knows one format, and nothing of episodes."""
