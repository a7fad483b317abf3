"""PX4 and ArduPilot: their parameters, models of their controllers, and the MAVLink link."""
