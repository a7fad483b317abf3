"""The MAVLink link to a PX4 or ArduPilot multirotor. No call blocks."""
