"""Where one piece of work begins and ends, and the episode that it becomes."""
