"""Polynomial residual forces and torques: section III-B of the dynamics paper."""

from typing import Annotated

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.algebra import vector, zero
from mfrl_planner.compiled.jit import inlined, kernel
from mfrl_planner.compiled.records import Record, Triple
from mfrl_planner.compiled.vectors import Vec3, load, scratch, vec
from mfrl_planner.vehicle.description import RESIDUAL_TERMS, Vehicle

TERM_COUNT = 26  # a literal, so that compiled code is cached with it
AIR_TERM_COUNT = TERM_COUNT // 2


class Polynomials(Record):
    """A row of coefficients for each of `RESIDUAL_TERMS`, and the range that they hold in."""

    present: bool
    lowest_mps: Triple
    highest_mps: Triple
    rotor_range_rad_per_s: Annotated[Floats, (2,)]
    force_n: Annotated[Floats, (TERM_COUNT, 3)]
    torque_n_m: Annotated[Floats, (TERM_COUNT, 3)]


def polynomials_of(vehicle: Vehicle) -> Polynomials:
    """Return the vehicle's residual as a record; `present` is false if it has none."""
    residual = vehicle.residual
    if residual is None:
        return np.zeros(1, Polynomials.dtype)[0]
    return Polynomials.of(
        present=True,
        lowest_mps=residual.lowest_airspeed_m_per_s,
        highest_mps=residual.highest_airspeed_m_per_s,
        rotor_range_rad_per_s=residual.rotor_speed_range_rad_per_s,
        force_n=[residual.force_n.get(term, (0, 0, 0)) for term in RESIDUAL_TERMS],
        torque_n_m=[residual.torque_n_m.get(term, (0, 0, 0)) for term in RESIDUAL_TERMS],
    )


@inlined
def _write_terms(airflow: Vec3, rotor_rad_per_s: float, terms: Floats) -> None:
    x, y, z = airflow.x, airflow.y, airflow.z
    products = (x * x, y * y, z * z, x * y, x * z, y * z)
    for index, term in enumerate((1.0, x, y, z, *products, x * abs(x), y * abs(y), z * abs(z))):
        terms[index], terms[AIR_TERM_COUNT + index] = term, term * rotor_rad_per_s**2


@inlined
def residual_wrench(model: Polynomials, airflow: Vec3, rotor_rad_per_s: float) -> tuple[Vec3, Vec3]:
    """Return force (N) and torque (N m) in the body frame, from airflow and mean rotor speed.

    A polynomial diverges beyond its data, so the inputs are clamped to the fitted range.
    """
    low, high, speeds = model.lowest_mps, model.highest_mps, model.rotor_range_rad_per_s
    within = vec(
        min(max(airflow.x, low[0]), high[0]),
        min(max(airflow.y, low[1]), high[1]),
        min(max(airflow.z, low[2]), high[2]),
    )
    terms = scratch(TERM_COUNT, 0.0)
    _write_terms(within, min(max(rotor_rad_per_s, speeds[0]), speeds[1]), terms)
    force, torque = zero(), zero()
    for index in range(TERM_COUNT):
        force += terms[index] * vector(model.force_n[index])
        torque += terms[index] * vector(model.torque_n_m[index])
    return force, torque


@kernel
def residual_terms(airflows_mps: Floats, rotor_speeds_rad_per_s: Floats) -> Floats:
    """Return the regression matrix, with a row for each sample and a column for each term."""
    terms = np.empty((len(airflows_mps), TERM_COUNT))
    for row in range(len(terms)):
        _write_terms(load(airflows_mps, row), rotor_speeds_rad_per_s[row], terms[row])
    return terms
