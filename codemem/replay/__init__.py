"""Measuring offline what memory is worth."""
