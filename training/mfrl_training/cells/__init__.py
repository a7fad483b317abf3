"""The recipe for the shipped cell. The method is in `mfrl_planner.identification.battery`."""
