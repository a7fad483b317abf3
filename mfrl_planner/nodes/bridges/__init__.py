"""The nodes that connect the executor to an autopilot."""
