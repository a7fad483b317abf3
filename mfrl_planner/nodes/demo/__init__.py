"""`pixi run demo`: a mission and battery readings, sent to the planner node over DDS."""
