"""The dynamics paper's residual (III-B): polynomials for the loads that the physics misses."""

import math

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.identification.estimates import OUTLIER_STDS, rounded
from mfrl_planner.identification.vehicle.loads import LoggedLoads
from mfrl_planner.identification.vehicle.symmetry import prior_root
from mfrl_planner.vehicle import Vehicle
from mfrl_planner.vehicle.description import RESIDUAL_TERMS, Residual
from mfrl_planner.vehicle.physics import GRAVITY_MPS2
from mfrl_planner.vehicle.residual import polynomials_of

CORRELATION_S = 0.25  # errors closer in time than this are correlated
MIN_NOISE_SHARE = 0.005  # of the weight
PASSES = 4
DOWNWEIGHT_STDS = 2 * OUTLIER_STDS  # high, as rare fast flight has the largest errors


def fit_residual(vehicle: Vehicle, loads: LoggedLoads) -> Residual:
    """Fit the residual polynomials. The vehicle's own residual is the prior mean."""
    prior = polynomials_of(vehicle)
    missed = loads.missed_by(vehicle.model_copy(update={"residual": None}))
    terms, rotors = loads.terms(missed.airflow_mps), vehicle.rotors
    weight_n = vehicle.airframe.mass_kg * GRAVITY_MPS2
    hover_rad_per_s = math.sqrt(weight_n / len(rotors.layout) / rotors.thrust_n_s2_per_rad2)
    arm_m = float(np.mean([math.hypot(mount.x_m, mount.y_m) for mount in rotors.layout]))
    weights = np.minimum(loads.samples.step_s / CORRELATION_S, 1.0)

    def fitted(before: Floats, measured: Floats, unit: float, is_torque: bool) -> Floats:
        root = prior_root(hover_rad_per_s, is_torque)
        return before + unit * _ridge(terms, (measured - terms @ before) / unit, weights, root)

    force_n = fitted(prior.force_n, missed.force_n, weight_n, False)
    torque_n_m = fitted(prior.torque_n_m, missed.torque_n_m, weight_n * arm_m, True)
    seen = np.column_stack([missed.airflow_mps, loads.samples.rotor_speeds_rad_per_s.mean(axis=1)])
    if prior.present:
        known = np.column_stack(
            [[prior.lowest_mps, prior.highest_mps], prior.rotor_range_rad_per_s]
        )
        seen = np.vstack([seen, known])
    lowest, highest = rounded(seen.min(axis=0)), rounded(seen.max(axis=0))
    return Residual(
        lowest_airspeed_m_per_s=lowest[:3],
        highest_airspeed_m_per_s=highest[:3],
        rotor_speed_range_rad_per_s=(lowest[3], highest[3]),
        force_n=_by_term(force_n),
        torque_n_m=_by_term(torque_n_m),
    )


def _ridge(terms: Floats, measured: Floats, weights: Floats, root: Floats) -> Floats:
    """Return the posterior mean, estimating the noise and downweighting outliers."""
    errors = measured
    for _ in range(PASSES):
        sizes = np.sqrt(np.mean(errors**2, axis=1))
        noise = max(
            math.sqrt(np.mean(np.minimum(sizes, np.percentile(sizes, 99)) ** 2)), MIN_NOISE_SHARE
        )
        weighted = terms.T * (
            weights / noise**2 / np.maximum(sizes / (DOWNWEIGHT_STDS * noise), 1.0) ** 2
        )
        information = root.T @ np.kron(weighted @ terms, np.eye(3)) @ root + np.eye(len(root))
        steps = np.linalg.solve(information, root.T @ (weighted @ measured).ravel())
        coefficients = (root @ steps).reshape(-1, 3)
        errors = measured - terms @ coefficients
    return coefficients


def _by_term(coefficients: Floats) -> dict[str, tuple[float, float, float]]:
    rows = zip(RESIDUAL_TERMS, rounded(coefficients), strict=True)
    return {term: row for term, row in rows if any(row)}
