"""Telling from its parameters that a vehicle is not a multirotor."""

from collections.abc import Mapping

from mfrl_planner.errors import VehicleError

# Values of MAV_TYPE. 0 is generic.
_MULTIROTOR_TYPES = (0, 2, 13, 14, 15, 29, 35, 43)
_OTHER_TYPES: dict[float, str] = {
    1: "a fixed-wing aircraft",
    4: "a helicopter",
    10: "a rover",
    11: "a boat",
    12: "a submarine",
    **dict.fromkeys(range(19, 26), "a VTOL aircraft"),
}
_HELICOPTER_FRAME_CLASSES = (6, 11, 13)
# How the names begin that only other vehicles have.
_ARDUPILOT_PREFIXES = {
    "Q_": "an ArduPilot Plane",
    "TECS_": "an ArduPilot Plane",
    "ATC_STR_": "an ArduPilot Rover",
    "CRUISE_SPEED": "an ArduPilot Rover",
    "JS_GAIN_": "an ArduPilot Sub",
    "H_COL_": "a helicopter",
}
_PX4_PREFIXES = {"VT_": "a VTOL aircraft", "FW_": "a fixed-wing aircraft"}


def require_multirotor(values: Mapping[str, float]) -> None:
    """Raise `VehicleError` if the parameters are another vehicle's, which share some names."""
    signs = []
    if (mav_type := values.get("MAV_TYPE", 0)) not in _MULTIROTOR_TYPES:
        signs.append(f"{_OTHER_TYPES.get(mav_type, 'another vehicle')} (MAV_TYPE is {mav_type:g})")
    # A PX4 multirotor lists some parameters of the others too, but then it also lists MAV_TYPE.
    prefixes = _ARDUPILOT_PREFIXES | ({} if "MAV_TYPE" in values else _PX4_PREFIXES)
    for prefix, vehicle in prefixes.items():
        signs += [f"{vehicle} (it has {name})" for name in values if name.startswith(prefix)]
    if values.get("FRAME_CLASS") in _HELICOPTER_FRAME_CLASSES:
        signs.append(f"a helicopter (FRAME_CLASS is {values['FRAME_CLASS']:g})")
    if signs:
        raise VehicleError(f"it is from {signs[0]}, and only multirotors are supported")
