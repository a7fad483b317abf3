"""Fitting the battery's equivalent circuit to cell tests and flight logs. Start at `fit.py`."""
