"""The recipes for the fitted presets. The method is in `mfrl_planner.identification.vehicle`."""
