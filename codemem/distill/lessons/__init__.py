"""What a piece of work teaches beyond its own task: instructions, working commands and pitfalls."""
