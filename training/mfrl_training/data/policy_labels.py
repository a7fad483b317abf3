"""The policy's training labels, found by optimising each problem on its own."""

import math
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
from scipy.optimize import minimize

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.algebra import norm
from mfrl_planner.compiled.jit import inner, kernel
from mfrl_planner.compiled.records import Table
from mfrl_planner.compiled.vectors import load
from mfrl_planner.constraints.bounds import Agility, Limits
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
    paper_segment,
    stream,
    varied_segment,
    waypoint_count,
)

DIFFERENCE_STEP = 1e-6
MAX_LOG_STEP = 2.5
OVERSPEED_WEIGHT = 10.0


def optimal_examples(seed: int, indices: range) -> Columns:
    """Return a shard of random problems of every preset, each labelled with its optimum."""
    segments = (varied_segment(np.random.default_rng([seed, index])) for index in indices)
    return _examples(segments, labels_of)


def min_snap_examples(
    vehicle: Vehicle, settings: MissionSettings, seed: int, indices: range
) -> Columns:
    """Return a shard of the paper's missions, labelled with their min-snap durations."""
    draws = (stream(seed, "min-snap labels", index) for index in indices)
    missions = (paper_points(rng, waypoint_count(rng, settings), settings.space_m) for rng in draws)
    return _examples((paper_segment(vehicle, points) for points in missions), _min_snap_labels)


def _min_snap_labels(segment: RouteSegment, encoding: Encoding) -> Floats:
    labels = np.full((len(segment.legs), OUTPUTS), np.nan)
    curve = minsnap(segment).curve
    if curve is not None:
        labels[:, ALLOCATION] = np.log(curve.durations_s / encoding.allocation_s)
    return labels


def _examples(
    segments: Iterable[RouteSegment], label: Callable[[RouteSegment, Encoding], Floats]
) -> Columns:
    features, labels = [], []
    for segment in segments:
        encoding = encode(segment)
        features.append(encoding.features[0])
        labels.append(label(segment, encoding))
    return {
        "legs": np.array([len(rows) for rows in labels]),
        "features": np.concatenate(features),
        "labels": np.concatenate(labels, dtype=np.float32),
    }


def labels_of(segment: RouteSegment, encoding: Encoding) -> Floats:
    """Return the policy's target outputs for each leg, with NaN where the optimiser failed."""
    labels = np.full((len(segment.legs), OUTPUTS), np.nan)
    labels[:, ALLOCATION] = np.log(best_allocation_s(segment, encoding) / encoding.allocation_s)
    guess_s = segment.guess.durations_s
    curve = shape(segment, guess_s).curve
    if curve is not None:
        shaped_s = np.bincount(curve.leg_of_piece, curve.durations_s)
        labels[:, SHAPED_DURATION] = np.log(shaped_s / guess_s) / encoding.leeway
    return labels


def best_allocation_s(segment: RouteSegment, encoding: Encoding) -> Floats:
    """Return the leg durations of least energy, with a penalty on exceeding a speed limit."""
    physics, limits, agility, *_ = segment.envelope
    start = np.log(encoding.allocation_s)
    best = minimize(
        partial(_log_cost_and_gradient, physics, limits, agility, segment.points, segment.legs),
        start,
        jac=True,
        method="L-BFGS-B",
        bounds=np.column_stack([start - MAX_LOG_STEP, start + MAX_LOG_STEP]),
        options={"ftol": 1e-7, "maxiter": 80},
    )
    return np.exp(best.x)


@inner
def _cost_j(
    physics: Physics, limits: Limits, agility: Agility, points: Floats, legs: Table, times_s: Floats
) -> float:
    samples = motion_samples(times_s, min_snap(points, times_s))
    penalty_s = SNAP_WEIGHT * agility.sluggishness**4.0 * snap_cost(points, times_s)[0]
    for i, weight_s in enumerate(samples[0]):
        velocity = load(samples[1], i)
        usage = max(
            norm(velocity) / legs[i // len(NODES)].speed_mps,
            velocity.z / limits.climb_mps,
            -velocity.z / limits.descent_mps,
        )
        penalty_s += OVERSPEED_WEIGHT * weight_s * max(usage - 1, 0.0) ** 2
    return scaled_energy_j(physics, samples, 0.0, 1.0) + agility.hover_w * penalty_s


@kernel
def _log_cost_and_gradient(
    physics: Physics, limits: Limits, agility: Agility, points: Floats, legs: Table, log_s: Floats
) -> tuple[float, Floats]:
    count = len(log_s)
    values = np.empty(count + 1)
    for perturbed in range(count + 1):
        durations_s = np.exp(log_s)
        if perturbed < count:
            durations_s[perturbed] *= math.exp(DIFFERENCE_STEP)
        cost_j = _cost_j(physics, limits, agility, points, legs, durations_s)
        values[perturbed] = count * math.log(cost_j)  # so that each leg's gradient is of order one
    return values[count], (values[:count] - values[count]) / DIFFERENCE_STEP
