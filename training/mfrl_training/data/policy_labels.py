"""What the policy should say for a problem, found by optimising that problem alone."""

import math
from collections.abc import Callable, Iterable

import numpy as np
from scipy.optimize import minimize

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.algebra import norm
from mfrl_planner.compiled.jit import inner, kernel
from mfrl_planner.compiled.records import Table
from mfrl_planner.compiled.vectors import load
from mfrl_planner.constraints.bounds import Limits
from mfrl_planner.planning.methods.minsnap import minsnap
from mfrl_planner.planning.methods.policy_features import (
    ALLOCATION,
    OUTPUTS,
    SHAPED_DURATION,
    Encoding,
    encode,
)
from mfrl_planner.planning.methods.shaping.optimiser import shape
from mfrl_planner.planning.methods.shaping.setup import SNAP_WEIGHT
from mfrl_planner.planning.methods.time_scale import NODES, motion_samples, scaled_energy_j
from mfrl_planner.planning.problem.segment import RouteSegment
from mfrl_planner.trajectory.min_snap import min_snap, snap_cost
from mfrl_planner.vehicle.description import Vehicle
from mfrl_planner.vehicle.physics import Physics
from mfrl_training.config import MissionSettings
from mfrl_training.data.shards import Columns
from mfrl_training.missions import (
    paper_points,
    paper_stretch,
    stream,
    varied_stretch,
    waypoint_count,
)

NUDGE = 1e-6
WIDEST_LOG_STEP = 2.5
OVERSPEED_WEIGHT = 10.0


def optimal_examples(seed: int, indices: range) -> Columns:
    """Problems of every preset, each with its own optimum."""
    stretches = (varied_stretch(np.random.default_rng([seed, index])) for index in indices)
    return _examples(stretches, labels_of)


def min_snap_examples(
    vehicle: Vehicle, settings: MissionSettings, seed: int, indices: range
) -> Columns:
    """The paper's missions with its baseline's durations, which it pretrains on."""
    draws = (stream(seed, "min-snap labels", index) for index in indices)
    missions = (paper_points(rng, waypoint_count(rng, settings), settings.space_m) for rng in draws)
    return _examples((paper_stretch(vehicle, points) for points in missions), _min_snap_labels)


def _min_snap_labels(stretch: RouteSegment, encoding: Encoding) -> Floats:
    labels = np.full((len(stretch.legs), OUTPUTS), np.nan)
    curve = minsnap(stretch).curve
    if curve is not None:
        labels[:, ALLOCATION] = np.log(curve.durations_s / encoding.allocation_s)
    return labels


def _examples(
    stretches: Iterable[RouteSegment], label: Callable[[RouteSegment, Encoding], Floats]
) -> Columns:
    features, labels = [], []
    for stretch in stretches:
        encoding = encode(stretch)
        features.append(encoding.features[0])
        labels.append(label(stretch, encoding))
    return {
        "legs": np.array([len(rows) for rows in labels]),
        "features": np.concatenate(features),
        "labels": np.concatenate(labels, dtype=np.float32),
    }


def labels_of(stretch: RouteSegment, encoding: Encoding) -> Floats:
    """A row of the policy's outputs for each leg; NaN where the optimiser found none."""
    labels = np.full((len(stretch.legs), OUTPUTS), np.nan)
    labels[:, ALLOCATION] = np.log(best_allocation_s(stretch, encoding) / encoding.allocation_s)
    guess_s = stretch.guess.durations_s
    curve = shape(stretch, guess_s).curve
    if curve is not None:
        shaped_s = np.bincount(curve.leg_of_piece, curve.durations_s)
        labels[:, SHAPED_DURATION] = np.log(shaped_s / guess_s) / encoding.leeway
    return labels


def best_allocation_s(stretch: RouteSegment, encoding: Encoding) -> Floats:
    """The min-snap durations of least energy, near enough the limits that (22) changes little."""
    physics, limits, agility, *_ = stretch.envelope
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
