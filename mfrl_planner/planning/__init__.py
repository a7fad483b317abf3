"""From a mission to a checked plan and its forecast."""
