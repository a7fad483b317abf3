"""What the policy should say for a problem, found by optimising that problem alone."""

import math

import numpy as np
from scipy.optimize import minimize

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.algebra import norm
from mfrl_planner.compiled.jit import inner, kernel
from mfrl_planner.compiled.records import Table
from mfrl_planner.compiled.vectors import load
from mfrl_planner.planning.features import ALLOCATION, OUTPUTS, SHAPED_DURATION, Encoding
from mfrl_planner.planning.shaping.optimiser import shape
from mfrl_planner.planning.shaping.setup import SNAP_WEIGHT
from mfrl_planner.planning.stretch import Stretch
from mfrl_planner.planning.time_scale import NODES, motion_samples, scaled_energy_j
from mfrl_planner.trajectory.limits import Limits
from mfrl_planner.trajectory.min_snap import min_snap, snap_cost
from mfrl_planner.vehicle.physics import Physics

NUDGE = 1e-6
WIDEST_LOG_STEP = 2.5
OVERSPEED_WEIGHT = 10.0


def labels_of(stretch: Stretch, encoding: Encoding) -> Floats:
    """A row of the policy's outputs for each leg; NaN where the optimiser found none."""
    labels = np.full((len(stretch.legs), OUTPUTS), np.nan)
    labels[:, ALLOCATION] = np.log(best_allocation_s(stretch, encoding) / encoding.allocation_s)
    guess_s = stretch.guess.durations_s
    curve = shape(stretch, guess_s).curve
    if curve is not None:
        shaped_s = np.bincount(curve.leg_of_piece, curve.durations_s)
        labels[:, SHAPED_DURATION] = np.log(shaped_s / guess_s) / encoding.leeway
    return labels


def best_allocation_s(stretch: Stretch, encoding: Encoding) -> Floats:
    """The min-snap durations of least energy, near enough the limits that (22) changes little."""
    physics, limits, agility, _ = stretch.envelope
    weights = float(agility.hover_w), SNAP_WEIGHT * float(agility.sluggishness) ** 4
    start = np.log(encoding.allocation_s)
    best = minimize(
        lambda x: _log_cost_and_slopes(physics, limits, stretch.points, stretch.legs, *weights, x),
        start,
        jac=True,
        method="L-BFGS-B",
        bounds=np.column_stack([start - WIDEST_LOG_STEP, start + WIDEST_LOG_STEP]),
        options={"ftol": 1e-7, "maxiter": 80},
    )
    return np.exp(best.x)


@inner
def _cost_j(
    physics: Physics,
    limits: Limits,
    points: Floats,
    legs: Table,
    hover_w: float,
    snap_weight: float,
    durations_s: Floats,
) -> float:
    samples = motion_samples(durations_s, min_snap(points, durations_s))
    penalty_s = snap_weight * snap_cost(points, durations_s)[0]
    for i, weight_s in enumerate(samples[0]):
        velocity = load(samples[1], i)
        usage = max(
            norm(velocity) / legs[i // len(NODES)].speed_mps,
            velocity.z / limits.climb_mps,
            -velocity.z / limits.descent_mps,
        )
        penalty_s += OVERSPEED_WEIGHT * weight_s * max(usage - 1, 0.0) ** 2
    return scaled_energy_j(physics, samples, 0.0, 1.0) + hover_w * penalty_s


@kernel
def _log_cost_and_slopes(
    physics: Physics,
    limits: Limits,
    points: Floats,
    legs: Table,
    hover_w: float,
    snap_weight: float,
    log_durations: Floats,
) -> tuple[float, Floats]:
    count = len(log_durations)
    values = np.empty(count + 1)
    for nudged in range(count + 1):
        durations_s = np.exp(log_durations)
        if nudged < count:
            durations_s[nudged] *= math.exp(NUDGE)
        cost_j = _cost_j(physics, limits, points, legs, hover_w, snap_weight, durations_s)
        values[nudged] = count * math.log(cost_j)  # so that each leg's slope is of order one
    return values[count], (values[:count] - values[count]) / NUDGE
