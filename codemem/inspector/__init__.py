"""The web inspector: pages that show and correct what is remembered."""
