"""What a well-set autopilot flies: straight legs, and a stop at each waypoint."""

import numpy as np
from scipy.optimize import minimize_scalar

from mfrl_planner.arrays import Floats
from mfrl_planner.planning.problem.segment import RouteSegment
from mfrl_planner.planning.solver import cost_j
from mfrl_planner.trajectory.curve import Curve
from mfrl_planner.trajectory.polynomial import AXES, TERMS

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
    """Return straight legs that each accelerate, cruise if they are long enough, and brake."""
    pieces = []
    for leg, step_m in enumerate(np.diff(points, axis=0)):
        length_m = float(np.linalg.norm(step_m))
        speed_mps = min(cruise_mps, (ACCELERATION_MPS2 * length_m) ** 0.5)
        ramp_s = speed_mps / ACCELERATION_MPS2
        ramp_m = speed_mps * ramp_s / 2
        for duration_s, along in (
            (ramp_s, (0.0, 0.0, ACCELERATION_MPS2 / 2)),
            (length_m / speed_mps - ramp_s, (ramp_m, speed_mps, 0.0)),
            (ramp_s, (length_m - ramp_m, speed_mps, -ACCELERATION_MPS2 / 2)),
        ):
            terms = np.zeros((AXES, TERMS))
            terms[:3, :3] = np.outer(step_m / length_m, along)
            terms[:3, 0] += points[leg]
            if duration_s > 1e-9:
                pieces.append((duration_s, terms, leg))
    return Curve(*map(np.array, zip(*pieces, strict=True)))
