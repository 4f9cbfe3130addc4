"""Memory of software engineering experience for coding agents."""
