"""Geofences: horizontal areas, at every height, to stay inside or out of."""
