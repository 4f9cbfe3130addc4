"""Events to episodes. Nothing here knows an agent's format."""
