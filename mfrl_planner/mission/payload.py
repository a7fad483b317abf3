"""Commands for a camera, gimbal, servo, relay or gripper, at their places along a mission."""

from typing import NamedTuple

MAX_COMMANDS = 20_000

# The MAV_CMD numbers that may be sent. None arms, changes the mode, navigates or ends a flight.
PAYLOAD_KINDS = {
    "camera": (
        *(200, 202, 203, 206, 214, 260, 529, 530, 531, 532, 534),
        *(2000, 2001, 2003, 2500, 2501, 2502, 2503),
    ),
    "gimbal": (204, 205, 220, 1000, 1001),
    "region of interest": (195, 196, 197, 198, 201),
    "servo or relay": (181, 182, 183, 184, 187),
    "gripper, sprayer, winch or light": (211, 216, 405, 406, 42600),
}
PAYLOAD_COMMANDS = frozenset(command for group in PAYLOAD_KINDS.values() for command in group)


class PayloadCommand(NamedTuple):
    """A command that is sent `delay_s` after the vehicle leaves `waypoint`.

    Waypoints count from 1, and 0 is the start. A negative delay falls within that waypoint's hold.
    An altitude in `parameters` is above home.
    """

    waypoint: int
    mav_command: int
    parameters: tuple[float, ...]
    delay_s: float = 0.0
