"""What is stored, what happened, and what is remembered."""
