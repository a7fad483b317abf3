"""The flight modes that both firmwares share, and each one's numbers for them."""

from enum import Enum

from mfrl_planner.autopilot.parameters import ARDUPILOT, PX4


class FlightMode(Enum):
    """A flight mode of either firmware. `OTHER` is any mode that is not listed."""

    OFFBOARD = "offboard"  # ArduPilot's GUIDED
    MISSION = "mission"  # ArduPilot's AUTO
    HOLD = "hold"  # ArduPilot's BRAKE, since its LOITER follows the throttle stick
    TAKEOFF = "take-off"  # PX4 only; ArduPilot takes off in GUIDED
    LAND = "land"
    RETURN = "return"
    OTHER = "other"


# PX4 has a main mode and a sub-mode, and ArduPilot one number.
MODE_NUMBERS: dict[str, dict[FlightMode, tuple[int, int]]] = {
    PX4: {
        FlightMode.OFFBOARD: (6, 0),
        FlightMode.TAKEOFF: (4, 2),
        FlightMode.HOLD: (4, 3),
        FlightMode.MISSION: (4, 4),
        FlightMode.RETURN: (4, 5),
        FlightMode.LAND: (4, 6),
    },
    ARDUPILOT: {
        FlightMode.MISSION: (3, 0),
        FlightMode.OFFBOARD: (4, 0),
        FlightMode.RETURN: (6, 0),
        FlightMode.LAND: (9, 0),
        FlightMode.HOLD: (17, 0),
    },
}


def mode_of(firmware: str, custom_mode: int) -> FlightMode:
    """The mode that a heartbeat's `custom_mode` stands for."""
    numbers = (custom_mode >> 16 & 0xFF, custom_mode >> 24) if firmware == PX4 else (custom_mode, 0)
    modes = (mode for mode, own in MODE_NUMBERS[firmware].items() if own == numbers)
    return next(modes, FlightMode.OTHER)
