"""The aircraft: its description, presets, and its rotor, drag and power models."""

from mfrl_planner.vehicle.description import Vehicle
from mfrl_planner.vehicle.loading import load_vehicle, preset_names

__all__ = ["Vehicle", "load_vehicle", "preset_names"]
