"""Identifying, from logged routes, the parameters by which a firmware brakes and turns."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.parameters import ARDUPILOT, PARAMETERS, PX4
from mfrl_planner.identification.autopilot.comparison import CHECKPOINTS, compare
from mfrl_planner.identification.autopilot.routes import LoggedRoute
from mfrl_planner.identification.estimates import IDENTIFIED_SHARE, Estimate, Estimates, rounded
from mfrl_planner.planning.options import Options
from mfrl_planner.vehicle import Vehicle
from mfrl_planner.vehicle.description import AutopilotSection

# Each parameter, and the std of its log around the stock value. The jerk comes second.
PRIOR_STDS = {
    PX4: {"MPC_ACC_HOR": 0.5, "MPC_JERK_AUTO": 0.6, "NAV_ACC_RAD": 0.6, "MPC_XY_TRAJ_P": 0.2},
    ARDUPILOT: {"WPNAV_ACCEL": 0.5, "WPNAV_JERK": 0.8, "WPNAV_RADIUS": 0.6},
}
SHARP_START_STDS = 2.0  # the cost has a second minimum at a high jerk, so a search starts there too
PLAUSIBLE_STDS = 2.5
MAX_ROUTES, MAX_LEGS = 16, 9  # more take time, and tell little more
MAX_ITERATIONS, SETTLED_STDS, MAX_STEP_STDS = 8, 0.05, 1.0
DIFFERENCE_STDS = 0.1  # wide, since the model's times move in small jumps
MIN_ERROR_S = 0.02
SPANS_A_ROUTE = 6  # its spans repeat each other, and count as only so many measurements


class TurningFit(NamedTuple):
    """How well one firmware explains the routes."""

    estimates: Estimates
    error_s: float  # rms over the spans of a route; a third of the routes have less
    cost: float  # the negative log of the posterior, to compare firmwares
    measurements: float  # the number of independent ones in that cost
    is_plausible: bool  # whether people set such parameters


def fit_turning(vehicle: Vehicle, routes: Sequence[LoggedRoute]) -> TurningFit:
    """Fit the vehicle's firmware to the routes, by iteratively reweighted Gauss-Newton steps.

    Each route has its own unknown noise, so routes that were flown in another way have no weight.
    """
    section = vehicle.autopilot
    assert section is not None
    names, stds = list(PRIOR_STDS[section.firmware]), [*PRIOR_STDS[section.firmware].values()]
    stock, lowest, highest = np.array([PARAMETERS[section.firmware][name] for name in names]).T
    excerpts = _excerpts(routes)

    def values_at(steps: Floats) -> Floats:
        return (stock * np.exp(steps * stds)).clip(lowest, highest)

    def errors_at(steps: Floats) -> list[Floats]:
        parameters = section.parameters | dict(zip(names, values_at(steps).tolist(), strict=True))
        tuned = AutopilotSection(firmware=section.firmware, parameters=parameters)
        compared = (compare(vehicle.with_autopilot(tuned), part, Options()) for part in excerpts)
        return [one.errors_s[one.flown] for one in compared]

    from_stock = _solve(errors_at, np.zeros(len(names)))
    from_sharp = _solve(
        errors_at, np.array([from_stock[0][0], SHARP_START_STDS, 0, 0][: len(names)])
    )
    steps, errors_s, information = min(from_stock, from_sharp, key=lambda x: _cost(x[1], x[0]))
    shares = np.sqrt(np.diag(np.linalg.inv(information)))
    estimates = {
        name: Estimate(prior, rounded(value, 3) if known else prior, value * std * share, known)
        for name, prior, value, std, share in zip(
            names, stock.tolist(), values_at(steps).tolist(), stds, shares.tolist(), strict=True
        )
        for known in [share < IDENTIFIED_SHARE]
    }
    error_s = float(np.quantile(_rms_s(errors_s), 1 / 3))
    cost, count = _cost(errors_s, steps), float(_counts(errors_s).sum())
    return TurningFit(estimates, error_s, cost, count, np.abs(steps).max() < PLAUSIBLE_STDS)


def _excerpts(routes: Sequence[LoggedRoute]) -> list[LoggedRoute]:
    """The middle legs of routes that are spread evenly over the logs."""
    chosen = np.unique(np.linspace(0, len(routes) - 1, MAX_ROUTES).round().astype(int))
    count = MAX_LEGS * MAX_ROUTES // len(chosen)
    return [routes[i].part(max(len(routes[i].regular) - count, 0) // 2, count) for i in chosen]


def _rms_s(errors_s: Sequence[Floats]) -> Floats:
    return np.array([np.sqrt(np.mean(one**2) + MIN_ERROR_S**2) for one in errors_s if len(one)])


def _counts(errors_s: Sequence[Floats]) -> Floats:
    """The number of independent measurements in each route."""
    legs = np.array([len(one) for one in errors_s if len(one)]) / CHECKPOINTS
    return SPANS_A_ROUTE * np.sqrt(legs / MAX_LEGS)


def _cost(errors_s: Sequence[Floats], steps: Floats) -> float:
    return float(_counts(errors_s) @ np.log(_rms_s(errors_s)) + steps @ steps / 2)


def _solve(
    errors_at: Callable[[Floats], list[Floats]], steps: Floats
) -> tuple[Floats, list[Floats], Floats]:
    """Improve the steps from stock, in prior stds; return them, their errors and information."""
    errors_s, unit = errors_at(steps), np.eye(len(steps))
    for _ in range(MAX_ITERATIONS):
        sizes, flat_s = [len(one) for one in errors_s if len(one)], np.concatenate(errors_s)
        weights = np.repeat(_counts(errors_s) / sizes / _rms_s(errors_s) ** 2, sizes)
        moved_s = [np.concatenate(errors_at(steps + DIFFERENCE_STDS * axis)) for axis in unit]
        jacobian = (np.array(moved_s) - flat_s) / DIFFERENCE_STDS
        information = (jacobian * weights) @ jacobian.T + unit
        step = -np.linalg.solve(information, (jacobian * weights) @ flat_s + steps)
        step /= max(np.abs(step).max() / MAX_STEP_STDS, 1.0)
        while np.abs(step).max() > SETTLED_STDS:
            tried_s = errors_at(steps + step)
            if _cost(tried_s, steps + step) < _cost(errors_s, steps):
                steps, errors_s = steps + step, tried_s
                break
            step /= 2
        else:
            break
    return steps, errors_s, information
