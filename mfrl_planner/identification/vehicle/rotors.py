"""The rotors' thrust coefficient and their order, from logs with their speeds."""

import math
from itertools import permutations

import numpy as np

from mfrl_planner.identification.editing import changed
from mfrl_planner.identification.estimates import (
    Estimates,
    FitParameter,
    Misfits,
    Values,
    estimate,
    rounded,
)
from mfrl_planner.identification.vehicle.loads import LoggedLoads
from mfrl_planner.vehicle import Vehicle
from mfrl_planner.vehicle.physics import GRAVITY_MPS2, mixer

THRUST = "rotors.thrust_n_s2_per_rad2"
MIN_STD = 0.001  # of the weight
MIN_CORRELATION = 0.5  # between the rotors' torque and the angular acceleration


def fit_thrust(vehicle: Vehicle, loads: LoggedLoads) -> Estimates:
    """Estimate the thrust coefficient, in N / (rad/s)^2, from the force along the body's z axis."""
    weight_n, prior = GRAVITY_MPS2 * vehicle.airframe.mass_kg, vehicle.rotors.thrust_n_s2_per_rad2
    hovering = weight_n / float(np.median((loads.samples.rotor_speeds_rad_per_s**2).sum(axis=1)))

    def misfit(values: Values) -> list[Misfits]:
        force_n = loads.missed_by(changed(vehicle, values)).force_n
        return [Misfits(force_n[:, 2] / weight_n, MIN_STD)]

    unknown = FitParameter(THRUST, prior, max(prior, hovering), 0.01 * min(prior, hovering))
    return estimate(misfit, [unknown], {THRUST: hovering})


def with_rotors_rescaled(vehicle: Vehicle, base: Vehicle) -> Vehicle:
    """Keep the base's torque per newton and its top thrust, after a thrust fit."""
    share = vehicle.rotors.thrust_n_s2_per_rad2 / base.rotors.thrust_n_s2_per_rad2
    if share == 1:
        return vehicle
    source = "the base vehicle's, scaled with the fitted thrust coefficient"
    values = {"rotors.torque_n_m_s2_per_rad2": rounded(share * base.rotors.torque_n_m_s2_per_rad2)}
    if vehicle.rotors.top_thrust_n > base.rotors.top_thrust_n:
        top_rad_per_s = math.sqrt(base.rotors.top_thrust_n / vehicle.rotors.thrust_n_s2_per_rad2)
        values["rotors.max_speed_rad_per_s"] = rounded(top_rad_per_s)
    return changed(vehicle, values, source)


def rotor_order(vehicle: Vehicle, loads: LoggedLoads) -> list[int] | None:
    """Return the logs' column for each rotor, or None if no order explains the rotation.

    The part that the airflow explains is removed first, since the rotors mostly balance it.
    """
    samples, air_terms = loads.samples, loads.terms(loads.missed_by(vehicle).airflow_mps)
    squares = samples.rotor_speeds_rad_per_s**2
    both = np.hstack([squares, samples.angular_acceleration_rad_per_s2[:, :2]])
    basis = air_terms / (np.abs(air_terms).max(axis=0) + 1e-30)
    both -= basis @ np.linalg.lstsq(basis, both, rcond=1e-6)[0]
    count, gram = squares.shape[1], both.T @ both
    orders = np.array(list(permutations(range(count))))
    correlations = []
    for axis, levers_m in enumerate(mixer(vehicle)[1:3], count):
        by_column = levers_m[orders.argsort(axis=1)]
        spread = np.sum(by_column @ gram[:count, :count] * by_column, axis=1) * gram[axis, axis]
        correlations.append(by_column @ gram[:count, axis] / np.sqrt(spread + 1e-30))
    best = np.sum(correlations, axis=0).argmax()
    return orders[best].tolist() if np.min(correlations, axis=0)[best] > MIN_CORRELATION else None
