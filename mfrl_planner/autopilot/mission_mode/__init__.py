"""Models of how PX4 and ArduCopter fly a mission by themselves, from their parameters."""
