"""Entries from Python to functions that exist only in compiled code."""

import numpy as np

from mfrl_planner.compiled.algebra import cross, diagonal, dot, norm, outer, transpose, vector
from mfrl_planner.compiled.jit import kernel
from mfrl_planner.compiled.vectors import load, scratch, store, vec
from mfrl_planner.vehicle.power import power_draw, shared_power, steady_power


@kernel
def vector_results(rows, factor):
    a, b = load(rows, 0), load(rows, 1)
    results, stack = np.empty((7, 3)), scratch(2, a)
    stack[0], stack[1] = a, b
    stack[0] += b
    stack[1] -= a
    for row, value in enumerate(
        (a + b, a - b, a * factor, 3 * b, cross(a, b), stack[0] - stack[1])
    ):
        store(results, row, value)
    store(results, 6, vec(dot(a, b), norm(a), b.z))
    return results


@kernel
def matrix_results(blocks, rows):
    m, n, a, b = load(blocks, 0), load(blocks, 1), load(rows, 0), load(rows, 1)
    results, product = np.empty((6, 3, 4)), np.empty((1, 3))
    for row, value in enumerate(
        (m @ n, m + n, m - 2.0 * n, transpose(m), outer(a, b), diagonal(a.x, a.y, a.z))
    ):
        store(results, row, value)
    store(product, 0, a @ m)
    return results[:, :, :3], product[0]


@kernel
def copy_row(source, target, row):
    store(target, row, load(source, row))


@kernel
def rotor_power(physics, thrust_n, axial_mps, edgewise_mps):
    airflow, up = vec(edgewise_mps, 0.0, axial_mps), vec(0.0, 0.0, 1.0)
    return power_draw(physics, shared_power(physics, thrust_n), thrust_n, up, airflow)


@kernel
def cruise_power(physics, velocity):
    return steady_power(physics, vector(velocity))
