"""The user's own PX4 or ArduCopter SITL, in lock-step with our physics. See docs/firmware.md."""
