"""What an agent did to files, replayed into a net change."""
