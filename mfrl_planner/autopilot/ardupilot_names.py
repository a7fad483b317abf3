"""The parameters that ArduPilot 4.7 renamed, most of them with a change of unit."""

# New name -> the name up to 4.6, and the old value for a new value of 1.
RENAMED: dict[str, tuple[str, float]] = {
    "WP_SPD": ("WPNAV_SPEED", 100.0),
}
