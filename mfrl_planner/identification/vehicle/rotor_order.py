"""Matching logged rotor speeds to the layout's rotors, which each autopilot numbers differently."""

from itertools import permutations

import numpy as np

from mfrl_planner.identification.vehicle.loads import LoggedLoads
from mfrl_planner.vehicle import Vehicle
from mfrl_planner.vehicle.physics import mixer

MIN_CORRELATION = 0.5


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
