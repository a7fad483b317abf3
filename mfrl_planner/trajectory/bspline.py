"""Clamped B-splines with simple knots, of degree 7 at most.

Span k is shaped by control points k to k + degree, and by `knots[k + 1 : k + 2 * degree + 1]`.
"""

from typing import Any

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.algebra import zero
from mfrl_planner.compiled.jit import inlined, inner
from mfrl_planner.compiled.vectors import load, scratch, store

Stack = Any  # `scratch` space
ROW = 8  # the stride of the triangular tables below
TABLE = 64


@inner
def clamped_knots(durations_s: Floats, degree: int) -> Floats:
    """Return the knot times in seconds for spans of these durations."""
    knots = np.zeros(len(durations_s) + 2 * degree + 1)
    for span in range(len(durations_s) + degree):
        step = durations_s[span] if span < len(durations_s) else 0.0
        knots[span + degree + 1] = knots[span + degree] + step
    return knots


@inlined
def fill_basis(knots: Stack, span: int, degree: int, basis: Stack, reach: Stack) -> None:
    """Cox-de Boor at the start of a span.

    `basis[r * ROW + i]` is the i-th basis function of degree r that is alive there, and
    `reach[r * ROW + i]` is one over the knot interval that its recursion divides by.
    """
    at = span + degree
    basis[0] = 1.0
    for r in range(1, degree + 1):
        carried = 0.0
        for i in range(r):
            before, after = knots[at + 1 + i - r], knots[at + 1 + i]
            reach[r * ROW + i] = 1 / (after - before)
            share = basis[(r - 1) * ROW + i] * reach[r * ROW + i]
            basis[r * ROW + i] = carried + (after - knots[at]) * share
            carried = (knots[at] - before) * share
        basis[r * ROW + r] = carried


@inlined
def to_power_form(degree: int, basis: Stack, reach: Stack, points: Stack) -> None:
    """Turn a span's control points, in place, into ascending coefficients in seconds."""
    for power in range(degree + 1):
        r = degree - power
        value = points[power] * basis[r * ROW]
        for i in range(1, r):  # the last basis function is zero at the start of the span
            value += points[power + i] * basis[r * ROW + i]
        for i in range(r - 1, -1, -1):
            difference = points[power + i + 1] - points[power + i]
            points[power + i + 1] = difference * (reach[r * ROW + i] * (r / (power + 1)))
        points[power] = value


@inlined
def write_pieces(knots: Floats, control: Floats, degree: int, coefficients: Floats) -> None:
    """Write the x, y and z rows of a trajectory's coefficients, one piece for each span."""
    basis, reach, terms = scratch(TABLE, 0.0), scratch(TABLE, 0.0), scratch(ROW, zero())
    for span in range(len(control) - degree):
        fill_basis(knots, span, degree, basis, reach)
        for i in range(degree + 1):
            terms[i] = load(control, span + i)
        to_power_form(degree, basis, reach, terms)
        for power in range(degree + 1):
            coefficients[span, 0, power] = terms[power].x
            coefficients[span, 1, power] = terms[power].y
            coefficients[span, 2, power] = terms[power].z


@inner
def fix_start(knots: Floats, degree: int, derivatives: Floats, control: Floats) -> None:
    """Set the first control points from position and its derivatives at time zero."""
    differences = scratch(ROW, zero())
    count = len(derivatives)
    for order in range(count):
        differences[order] = load(derivatives, order)
    for point in range(count):
        store(control, point, differences[0])
        for order in range(count - 1 - point):
            interval_s = knots[point + degree + 1] - knots[point + order + 1]
            differences[order] += differences[order + 1] * (interval_s / (degree - order))
