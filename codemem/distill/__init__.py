"""Events to episodes. Nothing here knows an agent's format."""

# Raise it with any change to the episodes, terms or embedded texts that the same records give.
# Stores then derive their older episodes again by themselves.
DERIVATION = 5
