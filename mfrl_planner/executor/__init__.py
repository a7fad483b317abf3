"""The flight state machine and its monitors, free of ROS. See docs/flying.md."""
