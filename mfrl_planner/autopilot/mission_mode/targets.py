"""The places that an autopilot flies to in turn, and how it treats each."""

import math

import numpy as np

from mfrl_planner.arrays import Ints
from mfrl_planner.autopilot.mission_mode.tuning import Tuning
from mfrl_planner.autopilot.parameters import PX4
from mfrl_planner.compiled.records import Record, Table, Triple
from mfrl_planner.mission.mavlink.commands import MavCommand
from mfrl_planner.mission.mission import Mission, Orders

LINE, SPLINE, CIRCLE, TAKE_OFF, LAND = range(5)
VERTICAL_M = 0.1  # a leg is vertical if it moves less than this over the ground
PX4_CONE_M = 10.0  # RTL_MIN_DIST; nearer to home, PX4 returns no higher than the distance
PX4_LOITER_M = 80.0  # NAV_LOITER_RAD
ARDUPILOT_CONE_SLOPE = 3.0  # RTL_CONE_SLOPE
_PASSED_BY_ARDUPILOT = MavCommand.WAYPOINT, MavCommand.SPLINE_WAYPOINT
_ENTERED_IN_MOTION = *_PASSED_BY_ARDUPILOT, MavCommand.LOITER_TIME, MavCommand.LOITER_UNLIM


class NavTarget(Record):
    """The end of one leg, and the limits on that leg."""

    waypoint: int  # the index in the mission
    command: int
    kind: int
    start_m: Triple
    position_m: Triple
    yaw_rad: float  # NaN if it is free
    hold_s: float
    radius_m: float  # the acceptance radius, or a circle's radius
    loiter_m: float  # PX4 accepts a LOITER_TO_ALT this much further away
    level_mps: float
    climb_mps: float
    descent_mps: float
    late_speed: bool  # whether the leg has begun before its speed command runs
    passes: bool  # whether the autopilot looks beyond it, and so need not stop
    next_m: Triple  # the next target if it passes, and else itself
    tangent_m: Triple  # at the end of a spline
    arrival_s: float  # set by the flight


def targets_of(mission: Mission, orders: Orders, firmware: str, tuning: Tuning) -> Table:
    """Return a table of `NavTarget`, whose first row is where the mission starts.

    `firmware` is "px4" or "ardupilot". A return to launch is laid out from its parameters.
    """
    targets = np.zeros(len(mission), NavTarget.dtype)
    targets["waypoint"], targets["command"] = np.arange(len(mission)), orders.commands
    targets["position_m"], targets["yaw_rad"] = mission.positions_m, mission.yaw_rad
    targets["hold_s"], targets["late_speed"] = mission.hold_s, orders.late_speed
    # Only PX4 takes a waypoint's own radius, and only ArduPilot flies circles.
    sized = MavCommand.WAYPOINT if firmware == PX4 else MavCommand.LOITER_TURNS
    own = (orders.commands == sized) & (orders.radius_m > 0)
    targets["radius_m"] = np.where(own, orders.radius_m, tuning.acceptance_m)
    if firmware == PX4:
        loiter_m = np.where(orders.radius_m > 0, orders.radius_m, PX4_LOITER_M)
        targets["loiter_m"] = loiter_m * (orders.commands == MavCommand.LOITER_TO_ALT)
    for name, given_mps, stock_mps in (
        ("level_mps", orders.level_mps, tuning.cruise_mps),
        ("climb_mps", orders.climb_mps, tuning.climb_mps),
        ("descent_mps", orders.descent_mps, tuning.descent_mps),
    ):
        targets[name] = np.where(given_mps < math.inf, given_mps, stock_mps)
    targets["kind"] = _kinds(mission, orders, firmware)
    targets["passes"] = ~orders.stops & (mission.hold_s == 0)
    # ArduPilot stops where it begins or ceases to follow the terrain.
    targets["passes"][:-1] &= orders.above_ground[:-1] == orders.above_ground[1:]
    if targets[-1]["command"] == MavCommand.RETURN_TO_LAUNCH and targets[-1]["kind"] == LAND:
        targets = _with_own_return(targets, firmware, tuning)
    _link(targets, firmware)
    return targets


def _kinds(mission: Mission, orders: Orders, firmware: str) -> Ints:
    chords_m, kinds = np.diff(mission.positions_m, axis=0), np.full(len(mission), LINE)
    if firmware != PX4:
        kinds[orders.commands == MavCommand.SPLINE_WAYPOINT] = SPLINE
        kinds[(orders.commands == MavCommand.LOITER_TURNS) & (orders.radius_m > 0)] = CIRCLE
    vertical = np.hypot(chords_m[:, 0], chords_m[:, 1]) < VERTICAL_M
    kinds[1:][vertical & (chords_m[:, 2] > 0) & mission.on_ground[:-1]] = TAKE_OFF
    kinds[1:][vertical & (chords_m[:, 2] < 0) & mission.on_ground[1:]] = LAND
    return kinds


def _with_own_return(targets: Table, firmware: str, tuning: Tuning) -> Table:
    """Replace the waypoints of the final return by a climb, a flight home and a landing."""
    first = max(int((targets["command"] == MavCommand.RETURN_TO_LAUNCH).argmax()), 1)
    start_m, last = targets[first - 1]["position_m"], len(targets) - 1
    back = targets[[first, max(last - 1, first), last]]
    distance_m = math.dist(start_m[:2], back[-1]["position_m"][:2])
    if firmware == PX4:
        cone_m = math.inf if distance_m > PX4_CONE_M else max(distance_m, 2 * tuning.acceptance_m)
    else:
        cone_m = ARDUPILOT_CONE_SLOPE * distance_m
    height_m = max(min(tuning.return_height_m, cone_m), start_m[2] + tuning.return_climb_m)
    back["position_m"][:2] = [(*start_m[:2], height_m), (*back[-1]["position_m"][:2], height_m)]
    back["kind"], back["hold_s"][:2] = (LINE, LINE, LAND), (0.0, tuning.return_hold_s)
    back["passes"], back["yaw_rad"] = (firmware != PX4, False, False), math.nan
    back["level_mps"], back["late_speed"] = tuning.return_mps, False
    back["climb_mps"], back["descent_mps"] = tuning.climb_mps, tuning.descent_mps
    targets[first - 1]["passes"] = False
    return np.concatenate([targets[:first], back if height_m > start_m[2] else back[1:]])


def _link(targets: Table, firmware: str) -> None:
    """Set what each target needs to know of its neighbours."""
    points_m, kinds, commands = targets["position_m"], targets["kind"], targets["command"]
    passes, following = targets["passes"], np.minimum(np.arange(len(targets)) + 1, len(targets) - 1)
    passes &= (kinds != TAKE_OFF) & (kinds != LAND) & (targets["loiter_m"] == 0)
    passes &= (points_m != points_m[following]).any(axis=1)
    if firmware != PX4:
        onward = np.isin(commands[following], _ENTERED_IN_MOTION)
        # A spline also runs on into the level approach to a landing.
        onward |= (kinds == SPLINE) & (commands[following] == MavCommand.LAND)
        returns = commands == MavCommand.RETURN_TO_LAUNCH
        passes &= returns | (np.isin(commands, _PASSED_BY_ARDUPILOT) & onward)
        passes &= kinds[following] != LAND
    targets["next_m"] = np.where(passes[:, None], points_m[following], points_m)
    previous_m = np.vstack([points_m[:1], points_m[:-1]])
    through = passes & (kinds[following] == SPLINE)
    targets["tangent_m"] = targets["next_m"] - np.where(through[:, None], previous_m, points_m)
    # PX4 flies a LOITER_TO_ALT level and then to its height, but as one leg.
    second = (targets["loiter_m"] > 0) & (np.roll(targets["loiter_m"], 1) > 0)
    second &= (points_m == previous_m)[:, :2].all(axis=1)
    targets["start_m"] = np.where(second[:, None], np.roll(previous_m, 1, axis=0), previous_m)
