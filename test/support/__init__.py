"""Oracles and generators that tests and benchmarks share."""
