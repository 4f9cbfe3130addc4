"""The HTTP front end: the Add/Search contract over `Memory`."""
