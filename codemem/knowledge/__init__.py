"""What is derived across episodes: rules, commands, relations and briefings. None of it is stored."""
