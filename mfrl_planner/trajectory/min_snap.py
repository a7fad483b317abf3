"""Minimum-snap and minimum-acceleration curves through points at fixed times.

The optimum of equation (3) of the energy paper is the interpolating spline of degree 7, and that
of its yaw term the cubic one. In the B-spline basis that is one banded solve, which needs no
pivoting because the matrix is totally positive.
"""

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.algebra import dot, zero
from mfrl_planner.compiled.jit import inlined, kernel
from mfrl_planner.compiled.vectors import load, scratch, store, vec
from mfrl_planner.trajectory.bspline import (
    ROW,
    TABLE,
    clamped_knots,
    fill_basis,
    fix_start,
    write_pieces,
)
from mfrl_planner.trajectory.polynomial import AXES, TERMS

SNAP_DEGREE = 7
ACCELERATION_DEGREE = 3


@inlined
def _interpolate(
    points: Floats, durations_s: Floats, degree: int, start: Floats, settled_end: bool
) -> Floats:
    spans, half = len(durations_s), degree // 2
    knots = clamped_knots(durations_s, degree)
    control = np.empty((spans + degree, 3))
    fix_start(knots, degree, start, control)
    first, stop = len(start), spans + half - settled_end
    for point in range(stop, spans + degree):
        store(control, point, load(points, spans))

    # Point k gives the row of control point k + half; rows of fixed control points are identities.
    upper = np.zeros((spans + degree, half))
    basis, reach = scratch(TABLE, 0.0), scratch(TABLE, 0.0)
    row = degree * ROW
    for point in range(first, stop):
        span = point - half
        fill_basis(knots, span, degree, basis, reach)
        target = load(points, span)
        for i in range(half):
            target -= load(control, span + i) * basis[row + i]
            for j in range(half):
                basis[row + i + 1 + j] -= basis[row + i] * upper[span + i, j]
        pivot = 1 / basis[row + half]
        for j in range(half):
            upper[point, j] = basis[row + half + 1 + j] * pivot
        store(control, point, target * pivot)
    for point in range(stop - 1, first - 1, -1):
        solved = load(control, point)
        for j in range(half):
            solved -= load(control, point + 1 + j) * upper[point, j]
        store(control, point, solved)

    coefficients = np.zeros((spans, AXES, TERMS))
    write_pieces(knots, control, degree, coefficients)
    return coefficients


@kernel
def min_snap_from(points: Floats, durations_s: Floats, start: Floats, settled_end: bool) -> Floats:
    """Coefficients of the curve that leaves `start` and ends at rest.

    `start` has rows of position, velocity, acceleration, jerk and optionally snap. Giving snap
    frees the curve from the second point, and `settled_end`, which makes the last snap zero, frees
    it from the last but one: each extra condition needs a knot of its own.
    """
    return _interpolate(points, durations_s, SNAP_DEGREE, start, settled_end)


@kernel
def min_snap(points: Floats, durations_s: Floats) -> Floats:
    """Coefficients of the curve from rest to rest, one piece from each point to the next."""
    if len(points) != len(durations_s) + 1 or points.shape[1] != 3:
        raise ValueError("needs rows of x, y, z, and one duration fewer than points")
    rest = np.zeros((4, 3))
    store(rest, 0, load(points, 0))
    # A literal False would compile a second copy of the solve.
    return min_snap_from(points, durations_s, rest, np.bool_(False))  # type: ignore[arg-type]


@kernel
def min_acceleration(values: Floats, durations_s: Floats, start_rate: float) -> Floats:
    """Rows of ascending cubic coefficients for a scalar that ends with no rate."""
    points, start = np.zeros((len(values), 3)), np.zeros((2, 3))
    for i in range(len(values)):
        points[i, 0] = values[i]
    start[0, 0], start[1, 0] = values[0], start_rate
    return _interpolate(points, durations_s, ACCELERATION_DEGREE, start, False)[:, 0, :4]


@kernel
def snap_cost(points: Floats, durations_s: Floats) -> tuple[float, Floats]:
    """Return the least integral of squared snap from rest to rest, and its gradient by duration."""
    coefficients = min_snap(points, durations_s)
    gradient = np.empty(len(durations_s))
    d = scratch(ROW, zero())
    cost = 0.0
    for piece in range(len(durations_s)):
        factorial = 1.0
        for order in range(1, TERMS):
            factorial *= order
            c = coefficients[piece]
            d[order] = vec(c[0, order], c[1, order], c[2, order]) * factorial
        # The Hamiltonian is constant along an optimal piece, and is minus the gradient.
        hamiltonian = dot(d[4], d[4]) - 2 * (dot(d[3], d[5]) - dot(d[2], d[6]) + dot(d[1], d[7]))
        gradient[piece] = -hamiltonian
        # The cost is homogeneous of degree -7 in the durations (Euler's theorem).
        cost += hamiltonian * durations_s[piece] / 7
    return cost, gradient
