"""The LanceDB log that is the source of truth, and its format."""
