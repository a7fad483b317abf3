"""Which MAVLink commands and frames are flown, which are only listed, and which are refused."""

from enum import IntEnum

from mfrl_planner.mission.above_ground import NEEDS_TERRAIN
from mfrl_planner.mission.mavlink.items import Item, is_stated
from mfrl_planner.mission.payload import PAYLOAD_KINDS


class MavCommand(IntEnum):
    """The commands that shape the route."""

    WAYPOINT = 16
    LOITER_UNLIM = 17
    LOITER_TURNS = 18
    LOITER_TIME = 19
    RETURN_TO_LAUNCH = 20
    LAND = 21
    TAKEOFF = 22
    LOITER_TO_ALT = 31
    SPLINE_WAYPOINT = 82
    NAV_DELAY = 93
    CONDITION_YAW = 115
    DO_JUMP = 177
    DO_CHANGE_SPEED = 178
    JUMP_TAG = 600
    DO_JUMP_TAG = 601


ROUTE_COMMANDS = frozenset(MavCommand)
WAYPOINT_COMMANDS = frozenset(
    {
        MavCommand.WAYPOINT,
        MavCommand.SPLINE_WAYPOINT,
        MavCommand.LOITER_UNLIM,
        MavCommand.LOITER_TURNS,
        MavCommand.LOITER_TIME,
        MavCommand.LOITER_TO_ALT,
    }
)
DESTINATION_COMMANDS = WAYPOINT_COMMANDS | {MavCommand.TAKEOFF, MavCommand.LAND}
NAVIGATION_COMMANDS = DESTINATION_COMMANDS | {MavCommand.RETURN_TO_LAUNCH, MavCommand.NAV_DELAY}
JUMP_COMMANDS = frozenset({MavCommand.DO_JUMP, MavCommand.DO_JUMP_TAG})

SEA_LEVEL_FRAMES = (0, 5)
HOME_FRAMES = (3, 6)
TERRAIN_FRAMES = (10, 11)

NAV_ROI, CONDITION_DELAY, CONDITION_DISTANCE, CONDITION_GATE = 80, 112, 114, 4501

# Known to move nothing. Any command in no table here is refused, since it might.
_PASSIVE_KINDS = {
    **PAYLOAD_KINDS,
    "region of interest": (NAV_ROI, *PAYLOAD_KINDS["region of interest"]),
    "command timing": (CONDITION_DELAY, CONDITION_DISTANCE, CONDITION_GATE),
    "autopilot set-up": (188, 189, 207, 215, 2510, 2511, 2520),
}
PASSIVE_COMMANDS = {command: kind for kind, group in _PASSIVE_KINDS.items() for command in group}

_REFUSED_COMMANDS = {
    30: "CONTINUE_AND_CHANGE_ALT is a fixed-wing item",
    84: "VTOL_TAKEOFF is an item for an aircraft with fixed-wing flight",
    85: "VTOL_LAND is an item for an aircraft with fixed-wing flight",
    94: "PAYLOAD_PLACE descends to ground whose height the file does not give",
    179: "DO_SET_HOME moves home, and with it the heights and the return",
    3000: "DO_VTOL_TRANSITION is an item for an aircraft with fixed-wing flight",
}


def check_flyable(item: Item, has_terrain: bool) -> None:
    """Refuse an item whose command or frame cannot be flown as meant."""
    if item.command in _REFUSED_COMMANDS:
        raise item.refusal(_REFUSED_COMMANDS[item.command])
    if item.command not in ROUTE_COMMANDS and item.command not in PASSIVE_COMMANDS:
        raise item.refusal(f"command {item.command} is unknown here, and may move the aircraft")
    if item.command not in DESTINATION_COMMANDS:
        return
    if item.frame in TERRAIN_FRAMES and not has_terrain:
        raise item.refusal(f"its altitude is above terrain (frame {item.frame}){NEEDS_TERRAIN}")
    uses_frame = item.has_position or is_stated(item.altitude_m)
    if uses_frame and item.frame not in SEA_LEVEL_FRAMES + HOME_FRAMES + TERRAIN_FRAMES:
        raise item.refusal(
            f"frame {item.frame} is not above home (3, 6), sea level (0, 5) or terrain (10, 11)"
        )
