"""Fitting and measuring the ranking and the confidence of `codemem.search`."""
