"""The aircraft and autopilot behind the simulator node."""
