"""Fitting a vehicle's drag, thrust and power to its flight logs. `fit.py` has the whole method."""
