"""The values that battery drivers send in place of a measurement."""

UNKNOWN_VOLTAGE_V = 65.535  # MAVLink's
# A field left unset, MAVROS's, PX4's, and PX4's as MAVROS passes it on.
UNKNOWN_CURRENTS_A = (0.0, 0.01, -1.0, 1.0)
