"""Planning a stop: along the velocity, or along the reference where that is blocked."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.errors import InfeasibleError, MfrlError
from mfrl_planner.executor.trajectories.conditions import in_any_conditions
from mfrl_planner.executor.trajectories.snapshot import ExecutorSnapshot, TrajectoryChange
from mfrl_planner.mission import Mission
from mfrl_planner.planning.plan import Plan
from mfrl_planner.planning.planner import Planner
from mfrl_planner.trajectory.polynomial import State

FIRST_DELAY_S = 0.25
SPEED_SHARES = (1.0, 0.8, 0.6, 0.3)
COMPARED_STOPS, EQUAL_ROOM_M = 7, 0.1  # where no stop keeps the clearance
ALONG_SHARES = (0.75, 1.0)  # of the room that is left for a stop
ALONG_WAYPOINTS = np.array([0.4, 0.75, 1.0])  # shares of a stop's length
ALONG_HORIZON_S, ALONG_SPEED_FACTOR = 20.0, 1.02


def plan_stop(planner: Planner, now: ExecutorSnapshot, at_s: float) -> TrajectoryChange:
    """Plan a stop from `at_s`, or from the first later instant at which one is feasible.

    If no stop keeps clear of the map, it is the one that comes nearest to that.
    """
    stops, world = _ever_later(planner, now, at_s), now.world
    if not (world and world.is_ready and now.reference.state_at(at_s).derivatives()[1:].any()):
        return next(stops)
    compared = []
    for stop in islice(chain(_in_the_map(planner, now, at_s), stops), COMPARED_STOPS):
        path = now.sampled_path(now.reference_after(stop), planner.vehicle, math.inf)
        if (spare_m := path.least_spare_m(world.environment, now.view)) >= 0:
            return stop
        compared.append((spare_m, stop))
    enough_m = max(spare_m for spare_m, _ in compared) - EQUAL_ROOM_M
    return next(stop for spare_m, stop in compared if spare_m >= enough_m)


def stop_near(planner: Planner, now: ExecutorSnapshot, vehicle: State) -> tuple[Plan, ...]:
    """A stop from the vehicle's own state, or from a slower one if that is past a limit."""
    for share in SPEED_SHARES if vehicle.derivatives()[1].any() else ():
        start = replace(vehicle, velocity_mps=np.multiply(share, vehicle.velocity_mps))
        with suppress(InfeasibleError):
            return (_stop_from(planner, now, start),)
    return ()


def _ever_later(planner: Planner, now: ExecutorSnapshot, at_s: float) -> Iterator[TrajectoryChange]:
    """Stops that ignore the map. The last is where the reference rests by itself."""
    delay_s = FIRST_DELAY_S
    while at_s < now.reference.end_s:
        start = now.reference.state_at(at_s)
        if not start.derivatives()[1:].any():
            break
        with suppress(InfeasibleError):
            yield TrajectoryChange(at_s, (_stop_from(planner, now, start),))
        at_s, delay_s = min(at_s + delay_s, now.reference.end_s), 1.5 * delay_s
    yield TrajectoryChange(at_s, ())


def _in_the_map(planner: Planner, now: ExecutorSnapshot, at_s: float) -> Iterator[TrajectoryChange]:
    """A straight stop that keeps the clearance, and then stops that follow the reference."""
    start = now.reference.state_at(at_s)
    with suppress(InfeasibleError):
        yield TrajectoryChange(at_s, (_stop_from(planner, now, start, in_map=True),))
    path = replace(now, time_s=at_s).sampled_path(now.reference, planner.vehicle, ALONG_HORIZON_S)
    for share in ALONG_SHARES:
        points_m, top_mps = path.stopping_points_m(share * ALONG_WAYPOINTS)
        with suppress(MfrlError):
            yield TrajectoryChange(at_s, (_stop_through(planner, now, start, points_m, top_mps),))


def _stop_through(
    planner: Planner, now: ExecutorSnapshot, start: State, points_m: Floats, top_mps: float
) -> Plan:
    geofence = now.mission.geofence
    mission, options = Mission(points_m, fences=geofence.fences), now.mission.options.copy()
    options.update(yaw="free", start=start, speed_mps=ALONG_SPEED_FACTOR * top_mps)
    plan = in_any_conditions(now, lambda present: planner.plan(mission, **options | present))
    geofence.check_ceiling(plan.trajectory)
    return plan


def _stop_from(planner: Planner, now: ExecutorSnapshot, start: State, in_map: bool = False) -> Plan:
    geofence = now.mission.geofence
    options = now.mission.options | {"yaw": "free"}
    if in_map and now.world:
        options = now.world.applied_to(options | {"reroute": False}, planner.vehicle)
    plan = in_any_conditions(
        now, lambda present: planner.stop(start, geofence.fences, **options | present)
    )
    geofence.check_ceiling(plan.trajectory)
    return plan
