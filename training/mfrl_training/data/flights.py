"""The flights that the surrogate learns from: the energy paper's, and the planner's own."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.constraints.checker import ALLOWED
from mfrl_planner.planning.methods.allocation import fly_allocation
from mfrl_planner.planning.methods.minsnap import minsnap
from mfrl_planner.planning.methods.policy_features import encode
from mfrl_planner.planning.methods.shaping.optimiser import shape
from mfrl_planner.planning.methods.time_scale import slowed
from mfrl_planner.planning.problem.segment import Attempt, Method, RouteSegment
from mfrl_planner.planning.solver import SegmentInfeasible, solve_route
from mfrl_planner.trajectory.curve import Curve
from mfrl_planner.trajectory.polynomial import Trajectory
from mfrl_planner.vehicle.description import Vehicle
from mfrl_training.config import MissionSettings
from mfrl_training.data.policy_labels import best_allocation_s
from mfrl_training.missions import (
    paper_points,
    paper_segment,
    segment_of,
    typical_request,
    waypoint_count,
)

SCALES_TRIED = 8  # for each of the paper's missions
CLEAR_OF_GROUND_M = 1000.0


class TrainingFlight(NamedTuple):
    """A curve, and the pack's state at its start."""

    curve: Curve
    soc: float = 1.0
    battery_temperature_c: float | None = None

    @property
    def trajectory(self) -> Trajectory:
        """The curve raised clear of the ground, which the simulator puts at the origin."""
        coefficients = self.curve.coefficients.copy()
        coefficients[:, 2, 0] += CLEAR_OF_GROUND_M
        return Trajectory(self.curve.durations_s, coefficients)


def baseline_curve(vehicle: Vehicle, points: Floats) -> tuple[RouteSegment, Curve] | None:
    """Return the segment and min-snap curve of section III-B, or None if there is no plan.

    The curve has its best duration, and the yaw follows the path at each waypoint.
    """
    path = minsnap(paper_segment(vehicle, points)).curve
    if path is None:
        return None
    # The ends are at rest, so they take the direction of their legs.
    directions = np.vstack(
        [points[1] - points[0], path.coefficients[1:, :3, 1], points[-1] - points[-2]]
    )
    return paper_segment(vehicle, points, np.arctan2(directions[:, 1], directions[:, 0])), path


def at_time_scale(segment: RouteSegment, path: Curve, scale: float) -> TrainingFlight | None:
    """Return the path with `scale` times its duration, or None if that violates a limit."""
    curve = segment.with_yaw(slowed(path, scale))
    return TrainingFlight(curve) if segment.usage(curve).max() <= ALLOWED else None


def paper_flights(
    rng: np.random.Generator, vehicle: Vehicle, settings: MissionSettings
) -> Iterator[TrainingFlight]:
    """Yield one random mission's flights, at several multiples of its best duration."""
    points = paper_points(rng, waypoint_count(rng, settings), settings.space_m)
    baseline = baseline_curve(vehicle, points)
    for scale in rng.uniform(*settings.time_scales, SCALES_TRIED):
        if baseline and (flight := at_time_scale(*baseline, scale)):
            yield flight


def _shaped_from_guess(segment: RouteSegment) -> Attempt:
    return shape(segment, segment.guess.durations_s)


def _best_allocation(segment: RouteSegment) -> Attempt:
    return fly_allocation(segment, best_allocation_s(segment, encode(segment)))


# Each method without its network, so that no model's data depends on an earlier model.
_METHODS: dict[str, Method] = {
    "shaped": _shaped_from_guess,
    "policy": _best_allocation,
    "minsnap": minsnap,
}


def planned_flights(
    rng: np.random.Generator, vehicle: Vehicle, settings: MissionSettings
) -> Iterator[TrainingFlight]:
    """Yield one random plan, with the requested pack state and then with three others."""
    mission, options = typical_request(rng, vehicle, settings)
    try:
        curve = solve_route(segment_of(vehicle, mission, options), _METHODS[options.method]).curve
    except SegmentInfeasible:
        return
    yield TrainingFlight(curve, options.soc, options.battery_temperature_c)
    for soc in rng.uniform(*settings.soc, 3):
        yield TrainingFlight(curve, soc, rng.uniform(*settings.battery_temperature_c))


FAMILIES = {"paper": paper_flights, "planned": planned_flights}
