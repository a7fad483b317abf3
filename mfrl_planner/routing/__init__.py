"""Paths that the user did not draw: returns, and the flights of a split mission."""
