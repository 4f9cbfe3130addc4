"""Front ends for local coding agents."""
