"""Flying the same path faster or slower: equations (5) and (22) of the energy paper."""

import math

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.algebra import zero
from mfrl_planner.compiled.jit import inner, kernel
from mfrl_planner.compiled.vectors import load, scratch, store
from mfrl_planner.constraints.checker import ALLOWED
from mfrl_planner.constraints.registry import FIRST_PATH_LIMIT, SLOWING_POWERS
from mfrl_planner.planning.problem.segment import RouteSegment
from mfrl_planner.trajectory.curve import Curve
from mfrl_planner.trajectory.polynomial import TERMS, derivatives_at, load_piece
from mfrl_planner.vehicle.physics import Physics
from mfrl_planner.vehicle.power import point_mass_power

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(7)
NODES, WEIGHTS = (_NODES + 1) / 2, _WEIGHTS / 2
MAX_SLOWINGS = 30
CLOSE_ENOUGH = 1.01
_POWERS = -np.arange(TERMS, dtype=np.float64)


def slowed(curve: Curve, factor: float) -> Curve:
    """Return the same path in `factor` times the time. This also scales the start velocity."""
    return Curve(
        curve.durations_s * factor, curve.coefficients * factor**_POWERS, curve.leg_of_piece
    )


def slowed_to_limits(segment: RouteSegment, path: Curve) -> tuple[Curve, Floats]:
    """Return the path with yaw, slowed as little as its limits need, and its usage of them."""
    too_fast, factor = 1.0, 1.0
    for slowings in range(MAX_SLOWINGS):
        curve = segment.with_yaw(slowed(path, factor) if factor > 1 else path)
        usage = segment.usage(curve)
        worst = usage.max(axis=0)
        if (
            worst[:FIRST_PATH_LIMIT].max() <= ALLOWED
            or not np.isfinite(worst[:FIRST_PATH_LIMIT]).all()
        ):
            break
        if (
            worst[FIRST_PATH_LIMIT:].max() > ALLOWED
        ):  # slowing down cannot cure a violation by the path
            return curve, usage
        needed = (np.maximum(worst[:FIRST_PATH_LIMIT], 1.0) ** (1 / SLOWING_POWERS)).max()
        too_fast, factor = factor, factor * min(1.003 * needed, 2.0) * (1 + 0.001 * slowings**2)
    while factor > CLOSE_ENOUGH * too_fast and 0 < usage[:, :FIRST_PATH_LIMIT].max() < 0.97:
        middle = math.sqrt(factor * too_fast)
        trial = segment.with_yaw(slowed(path, middle))
        trial_usage = segment.usage(trial)
        if trial_usage.max() <= ALLOWED:
            factor, curve, usage = middle, trial, trial_usage
        else:
            too_fast = middle
    return curve, usage


@inner
def motion_samples(durations_s: Floats, coefficients: Floats) -> tuple[Floats, Floats, Floats]:
    """Return quadrature weights in seconds, and the velocity and acceleration at each node."""
    count = len(durations_s) * len(NODES)
    weights_s = np.empty(count)
    velocities, accelerations = np.empty((count, 3)), np.empty((count, 3))
    position, yaw, motion = scratch(TERMS, zero()), scratch(TERMS, 0.0), scratch(TERMS, zero())
    for piece, duration_s in enumerate(durations_s):
        load_piece(coefficients, piece, position, yaw)
        for node in range(len(NODES)):
            i = piece * len(NODES) + node
            derivatives_at(position, TERMS, NODES[node] * duration_s, 3, motion)
            weights_s[i] = WEIGHTS[node] * duration_s
            store(velocities, i, motion[1])
            store(accelerations, i, motion[2])
    return weights_s, velocities, accelerations


@inner
def scaled_energy_j(
    physics: Physics, samples: tuple[Floats, Floats, Floats], price_w: float, factor: float
) -> float:
    """Return energy + price x duration for `motion_samples` flown in `factor` times the time."""
    weights_s, velocities, accelerations = samples
    total_j = 0.0
    for i, weight_s in enumerate(weights_s):
        velocity = load(velocities, i) * (1 / factor)
        acceleration = load(accelerations, i) * (1 / factor**2)
        total_j += weight_s * (point_mass_power(physics, velocity, acceleration) + price_w)
    return total_j * factor


@kernel
def best_factor(
    physics: Physics, durations_s: Floats, coefficients: Floats, price_w: float, least: float
) -> float:
    """Return the time scale of least cost, at least `least`, by Newton's method on logarithms."""
    samples = motion_samples(durations_s, coefficients)
    ratio = 1.02
    factor = max(1.0, least)
    for _ in range(60):
        here = math.log(scaled_energy_j(physics, samples, price_w, factor))
        slower = math.log(scaled_energy_j(physics, samples, price_w, factor * ratio))
        faster = math.log(scaled_energy_j(physics, samples, price_w, factor / ratio))
        second_difference = max(slower + faster - 2 * here, 1e-12)
        step = min(max(math.log(ratio) * (faster - slower) / (2 * second_difference), -0.25), 0.4)
        factor = max(factor * math.exp(step), least)
        if abs(step) < 0.02 or (factor == least and step < 0):
            break
    return factor
