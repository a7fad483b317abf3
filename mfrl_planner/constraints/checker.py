"""The checker: it finds each piece's usage of each limit, where 1 is the limit itself.

A piece is sampled, and the peak between two samples is bounded from the second differences of the
samples around them. Sampling gets finer until every such bound is under its limit, or a sample is
over it.
"""

import math

import numpy as np

from mfrl_planner.arrays import Floats, Ints
from mfrl_planner.compiled.algebra import dot, norm, zero
from mfrl_planner.compiled.jit import inlined, inner, kernel
from mfrl_planner.compiled.records import Table
from mfrl_planner.compiled.vectors import scratch
from mfrl_planner.constraints.bounds import Leg, Limits
from mfrl_planner.constraints.registry import FIRST_PATH_LIMIT, KINDS, ROTOR_LOW, measure_all
from mfrl_planner.trajectory.bspline import Stack
from mfrl_planner.trajectory.flatness import follow_piece
from mfrl_planner.trajectory.polynomial import TERMS, is_quintic, load_piece
from mfrl_planner.vehicle.physics import Physics

ALLOWED = 1 + 1e-7  # allows for rounding, as when a plan ends on its floor
FINEST_INTERVALS = 1024
CURVATURE_SAFETY = 3.0
RESOLVED_TURN_COSINE = math.cos(0.4)  # a body that turns more between samples may hide a spike
# Where the flow along the rotors crosses the edge of a residual's range, the rates can jump.
RESOLVED_RATE_STEP, EDGE_STEP_S = 2.0, 0.01  # rad/s, and s


@inner
def _sample(
    physics: Physics,
    limits: Limits,
    leg: Leg,
    position: Stack,
    yaw: Stack,
    step_s: float,
    samples: Floats,
) -> bool:
    """Fill `samples`, and return whether they are dense enough to resolve the attitude."""
    resolved, forward, up, rates = True, zero(), zero(), zero()
    was_inside, is_fine = True, step_s < EDGE_STEP_S or len(samples) > FINEST_INTERVALS
    for i in range(len(samples)):
        flight = follow_piece(physics, position, yaw, i * step_s)
        measure_all((physics, limits, leg, flight), samples[i])
        resolved &= flight.converged
        if i > 0:
            resolved &= dot(forward, flight.forward) > RESOLVED_TURN_COSINE
            resolved &= dot(up, flight.up) > RESOLVED_TURN_COSINE
        if physics.residual.present:
            axial_mps, model = dot(flight.airflow, flight.up), physics.residual
            inside = model.lowest_mps[2] < axial_mps < model.highest_mps[2]
            if i > 0:
                resolved &= norm(flight.rates - rates) < RESOLVED_RATE_STEP
                resolved &= inside == was_inside or is_fine
            rates, was_inside = flight.rates, inside
        forward, up = flight.forward, flight.up
    return resolved


@inlined
def _peak(samples: Floats, kind: int) -> tuple[float, float]:
    """The highest sample of one kind, and a bound on the highest value between samples."""
    count = len(samples)
    highest = lowest = samples[0, kind]
    for i in range(1, count):
        highest, lowest = max(highest, samples[i, kind]), min(lowest, samples[i, kind])
    if highest + CURVATURE_SAFETY / 4 * (highest - lowest) <= ALLOWED:
        return highest, highest
    bound = highest
    for i in range(count - 1):
        curvature = 0.0
        for middle in (max(i, 1), min(i + 1, count - 2)):
            around = samples[middle - 1, kind] + samples[middle + 1, kind]
            curvature = max(curvature, CURVATURE_SAFETY * abs(around - 2 * samples[middle, kind]))
        left, right = samples[i, kind], samples[i + 1, kind]
        room = curvature / 2 - abs(right - left)
        if room > 0:
            bound = max(bound, max(left, right) + room**2 / (2 * curvature))
    return highest, bound


@kernel
def usage_of(
    physics: Physics,
    limits: Limits,
    legs: Table,
    durations_s: Floats,
    coefficients: Floats,
    leg_of_piece: Ints,
) -> Floats:
    """Return the usage, with a row for each piece and a column for each of `CONSTRAINTS`.

    A usage above `ALLOWED`, or NaN, is a violation.
    """
    usage = np.empty((len(durations_s), KINDS))
    samples = np.empty((FINEST_INTERVALS + 1, KINDS))
    position, yaw = scratch(TERMS, zero()), scratch(TERMS, 0.0)
    for piece, duration_s in enumerate(durations_s):
        load_piece(coefficients, piece, position, yaw)
        leg = legs[leg_of_piece[piece]]
        intervals = (8 if duration_s < 1 else 16) if is_quintic(position) else 32
        while True:
            taken = samples[: intervals + 1]
            resolved = _sample(physics, limits, leg, position, yaw, duration_s / intervals, taken)
            breached, undecided, path_undecided = False, not resolved, False
            for kind in range(KINDS):
                highest, usage[piece, kind] = _peak(taken, kind)
                breached |= highest > ALLOWED
                undecided |= usage[piece, kind] > ALLOWED
                # Slowing down cures all but the path's limits, so those must be decided.
                path_undecided |= (
                    kind >= FIRST_PATH_LIMIT and highest <= ALLOWED < usage[piece, kind]
                )
            if not (path_undecided if breached else undecided):
                break
            if intervals == FINEST_INTERVALS:
                if not resolved:
                    usage[piece, ROTOR_LOW] = max(2.0, usage[piece, ROTOR_LOW])
                break
            intervals *= 2
    return usage
