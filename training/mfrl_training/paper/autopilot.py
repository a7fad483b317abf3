"""What a well-set autopilot flies: straight legs, and a stop at each waypoint."""

from itertools import pairwise

import numpy as np
from scipy.optimize import minimize_scalar

from mfrl_planner.arrays import Floats
from mfrl_planner.energy.speed_profile import rest_to_rest
from mfrl_planner.planning.problem.segment import RouteSegment
from mfrl_planner.planning.solver import cost_j
from mfrl_planner.trajectory.curve import Curve

ACCELERATION_MPS2 = 3.0


def stop_and_go_at_best_speed(segment: RouteSegment) -> Curve:
    """Return the stop-and-go curve at the cruise speed of least cost."""
    top_mps = segment.envelope.speed_mps
    best = minimize_scalar(
        lambda speed_mps: cost_j(segment, trapezoids(segment.points, speed_mps)),
        bounds=(0.01 * top_mps, top_mps),
        options={"xatol": 0.01},
    )
    return trapezoids(segment.points, best.x)


def trapezoids(points: Floats, cruise_mps: float) -> Curve:
    """Each leg speeds up, cruises if it is long enough, and brakes."""
    lines = [rest_to_rest(a, b, cruise_mps, ACCELERATION_MPS2) for a, b in pairwise(points)]
    return Curve(
        np.concatenate([line.durations_s for line in lines]),
        np.concatenate([line.coefficients for line in lines]),
        np.arange(len(lines)).repeat([len(line.durations_s) for line in lines]),
    )
