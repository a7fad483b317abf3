"""Piecewise polynomials: solving for them, what flying them takes, and checking them."""
