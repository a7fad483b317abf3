"""The map on board: files, what the sensor has seen, and checks of a path against both."""
