"""Training the small models of `codemem.distill` from the labels in tools/labels."""
