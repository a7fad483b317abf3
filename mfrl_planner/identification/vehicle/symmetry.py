"""The prior on a residual's coefficients. It favours those that a symmetric aircraft can have."""

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.vehicle.description import RESIDUAL_TERMS
from mfrl_planner.vehicle.residual import residual_terms

# Standard deviations, over the weight, at 10 m/s and a rotor speed of 4/3 of that in hover.
SQUARE_STD, OBLONG_STD, ASYMMETRIC_STD = 0.04, 0.013, 0.004
STILL_AIR_SHARE = 0.1  # the rotor model already holds in still air
TYPICAL_MPS, TYPICAL_OVER_HOVER = 10.0, 4 / 3

_FORE_AFT, _LEFT_RIGHT = np.diag([-1.0, 1, 1]), np.diag([1.0, -1, 1])
_DIAGONAL = np.eye(3)[[1, 0, 2]]


def prior_root(hover_rad_per_s: float, is_torque: bool) -> Floats:
    """Return the square root of the prior covariance, with a row for each term and axis."""
    oblong = _invariant_projection(_FORE_AFT, is_torque) @ _invariant_projection(
        _LEFT_RIGHT, is_torque
    )
    square = oblong @ _invariant_projection(_DIAGONAL, is_torque)
    root = SQUARE_STD * square + OBLONG_STD * (oblong - square)
    root += ASYMMETRIC_STD * (np.eye(len(root)) - oblong)
    typical = np.full((1, 3), TYPICAL_MPS), np.array([TYPICAL_OVER_HOVER * hover_rad_per_s])
    shares = [STILL_AIR_SHARE if term in ("1", "ww") else 1.0 for term in RESIDUAL_TERMS]
    return (shares / residual_terms(*typical)[0]).repeat(3)[:, None] * root


def _invariant_projection(mirror: Floats, is_torque: bool) -> Floats:
    """Return the projection onto the coefficients that are invariant under a reflection."""
    probes = np.random.default_rng(0).normal(size=(4 * len(RESIDUAL_TERMS), 4))
    terms, mirrored = (
        residual_terms(probes[:, :3] @ matrix, probes[:, 3].copy())
        for matrix in (np.eye(3), mirror)
    )
    on_terms = np.linalg.lstsq(terms, mirrored, rcond=None)[0].round()
    action = np.kron(on_terms, -mirror if is_torque else mirror)
    return (np.eye(len(action)) + action) / 2
