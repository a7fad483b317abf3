"""The fences that each firmware enforces, from its parameters and its fence items."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from pymavlink.dialects.v20 import common as mavlink

from mfrl_planner.autopilot.link.local_frame import projected_m
from mfrl_planner.autopilot.link.telemetry import AutopilotState, Message
from mfrl_planner.autopilot.parameters import ARDUPILOT, PX4
from mfrl_planner.errors import MissionError
from mfrl_planner.mission.fence import CircleFence, Fence, PolygonFence

FENCE_PARAMETERS = {
    PX4: ("GF_ACTION", "GF_MAX_HOR_DIST", "GF_MAX_VER_DIST"),
    ARDUPILOT: tuple(
        f"FENCE_{name}" for name in ("ENABLE", "AUTOENABLE", "TYPE", "ALT_MAX", "RADIUS", "OPTIONS")
    ),
}
_CEILING, _HOME_CIRCLE, _ITEMS = 1, 2, 4  # the bits of FENCE_TYPE
_UNION = 2  # a bit of FENCE_OPTIONS
# Whether each command is an inclusion.
_POLYGONS = {
    mavlink.MAV_CMD_NAV_FENCE_POLYGON_VERTEX_INCLUSION: True,
    mavlink.MAV_CMD_NAV_FENCE_POLYGON_VERTEX_EXCLUSION: False,
}
_CIRCLES = {
    mavlink.MAV_CMD_NAV_FENCE_CIRCLE_INCLUSION: True,
    mavlink.MAV_CMD_NAV_FENCE_CIRCLE_EXCLUSION: False,
}


class FenceSettings(NamedTuple):
    """What is enabled. A length of 0 is no limit."""

    ceiling_m: float = 0.0
    home_radius_m: float = 0.0
    uses_items: bool = False
    union: bool = False  # the aircraft may be in any one of the inclusions


def fence_settings(state: AutopilotState, values: Mapping[str, float]) -> FenceSettings:
    """Return which fences the parameters enable. One that the firmware lacks counts as 0."""
    numbers = [values.get(name, 0.0) for name in FENCE_PARAMETERS[str(state.firmware)]]
    if state.firmware == PX4:
        action, radius_m, ceiling_m = numbers
        return FenceSettings(ceiling_m, radius_m, True) if action else FenceSettings()
    enabled, automatic, types, ceiling_m, radius_m, options = numbers
    kinds = int(types) if enabled or automatic or state.fence_enabled else 0
    return FenceSettings(
        ceiling_m if kinds & _CEILING else 0.0,
        radius_m if kinds & _HOME_CIRCLE else 0.0,
        bool(kinds & _ITEMS),
        bool(int(options) & _UNION),
    )


def enabled_fences(
    state: AutopilotState, settings: FenceSettings, items: Sequence[Message]
) -> tuple[Fence, ...]:
    """Return the fences in the estimator's frame. Raises `MissionError` if they are unusable."""
    fences = list(_item_fences(state, items)) if settings.uses_items else []
    inclusions = [fence for fence in fences if fence.inclusion]
    chooses = settings.union and len(inclusions) > 1
    if not (chooses or settings.home_radius_m > 0):
        return tuple(fences)
    if state.home_m is None:
        raise MissionError("the autopilot has no home yet")
    home_m = np.array([state.home_m[:2]])
    if chooses:  # a plan obeys every inclusion, so only the one around home is kept
        kept = max(inclusions, key=lambda fence: fence.clearances_m(home_m, home_m)[0])
        fences = [fence for fence in fences if fence is kept or not fence.inclusion]
    if settings.home_radius_m > 0:
        fences.append(CircleFence(home_m[0], settings.home_radius_m, inclusion=True))
    return tuple(fences)


def _item_fences(state: AutopilotState, items: Sequence[Message]) -> Iterator[Fence]:
    if not items:
        return
    if state.origin is None:
        raise MissionError("the autopilot has no origin yet")
    coordinates_deg = np.array([(item.x, item.y) for item in items]).T / 1e7
    points_m = np.column_stack(projected_m(str(state.firmware), state.origin, *coordinates_deg))
    index = 0
    while index < len(items):
        item, count = items[index], 1
        if item.command in _POLYGONS:
            count = int(item.param1) if 1 <= item.param1 <= len(items) else 1
            if [one.command for one in items[index : index + count]] != [item.command] * count:
                raise MissionError(f"the polygon at item {index} lacks some of its vertices")
            yield PolygonFence(points_m[index : index + count], _POLYGONS[item.command])
        elif item.command in _CIRCLES:
            yield CircleFence(points_m[index], item.param1, _CIRCLES[item.command])
        index += count
