"""Robust least squares for parameters that all runs share, and a few that each run has alone."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Bools, Floats
from mfrl_planner.battery.description import Battery
from mfrl_planner.identification.battery.voltage import RUN_PARAMETERS, START_SOC, VoltageModel

MAX_STEPS = 60
COST_TOLERANCE = 0.02  # of the cost, in which one standard deviation is 1
DIFFERENCE_STEP = 1e-5
MAX_STEP = 1.0  # of a logarithm
MAX_STEP_SOC = 0.1
STUDENT_DOF = 4.0  # of Student's distribution
MIN_RUN_READINGS, READINGS_PER_RUN = 10.0, 50.0  # of a run, in independent readings
MIN_NOISE = 0.05  # of the nominal noise, so that the prior still counts for noiseless logs


class CircuitPrior(NamedTuple):
    """The Gaussian prior. Parameters that are not `free` keep their initial value."""

    expected: Floats
    covariance: Floats
    free: Bools
    own_expected: Floats
    own_std: Floats
    max_readings: float = 3000.0  # the most effective readings: model errors do not average out


class CircuitSolution(NamedTuple):
    """The shared parameters, each run's own, and the shared ones' posterior covariance."""

    values: Floats
    own: Floats
    covariance: Floats  # zero for what is not free


def solve(
    replay: VoltageModel,
    cell_of: Callable[[Floats], Battery],
    prior: CircuitPrior,
    values: Floats,
    own: Floats,
) -> CircuitSolution:
    """Minimise the weighted voltage errors by Gauss-Newton, reweighting at each step.

    `cell_of` builds a cell from the shared parameters. `values` and `own` are the initial values.
    """
    free, measured_v = np.flatnonzero(prior.free), replay.readings.cell_v
    precision = prior_precision = np.linalg.inv(prior.covariance)
    own_precision = prior.own_std**-2.0

    def cost(values: Floats, own: Floats, weights: Floats) -> float:
        errors = weights * (measured_v - replay.voltage_v(cell_of(values), own))
        shift, own_shift = values - prior.expected, own - prior.own_expected
        priors = shift @ precision @ shift + np.sum(own_precision * own_shift**2)
        return float(errors @ errors + priors)

    for _ in range(MAX_STEPS):
        cell = cell_of(values)
        voltage_v = replay.voltage_v(cell, own)
        noise_v = replay.noise_v(cell, own, voltage_v)
        weights = _weights(measured_v - voltage_v, noise_v, len(own))
        # With many runs, each needs weight for its own parameters, so the prior is scaled up.
        effective_readings = float(np.sum((weights * noise_v) ** 2))
        allowed = min(effective_readings, max(prior.max_readings, READINGS_PER_RUN * len(own)))
        weights *= np.sqrt(allowed / effective_readings)
        surplus = max(allowed / prior.max_readings, 1.0)
        precision = surplus * prior_precision
        # Rows: the Jacobian of each free parameter, then the errors. Runs are perturbed together.
        shared, by_own = (
            np.empty((len(free) + 1, len(weights))),
            np.empty((RUN_PARAMETERS, len(weights))),
        )
        for row, delta in enumerate(DIFFERENCE_STEP * np.eye(len(values))[free]):
            shared[row] = (
                replay.voltage_v(cell_of(values + delta), own) - voltage_v
            ) / DIFFERENCE_STEP
        for row, delta in enumerate(DIFFERENCE_STEP * np.eye(RUN_PARAMETERS)):
            by_own[row] = (replay.voltage_v(cell, own + delta) - voltage_v) / DIFFERENCE_STEP
        shared[-1] = measured_v - voltage_v
        shared *= weights
        by_own *= weights

        # A Schur complement eliminates each run's own parameters, so the work is linear in runs.
        runs = np.split(by_own, replay.starts[1:], axis=1)
        parts = np.split(shared, replay.starts[1:], axis=1)
        inner = np.array([run @ run.T for run in runs]) + own_precision[:, None] * np.eye(
            RUN_PARAMETERS
        )
        cross = np.array([run @ part.T for run, part in zip(runs, parts, strict=True)])
        cross[:, :, -1] -= own_precision * (own - prior.own_expected)
        solved = np.linalg.solve(inner, cross)
        normal = shared @ shared.T - np.tensordot(cross, solved, ([0, 1], [0, 1]))
        covariance = np.linalg.inv(normal[:-1, :-1] + precision[np.ix_(free, free)])
        step = np.zeros(len(values))
        step[free] = covariance @ (normal[:-1, -1] - (precision @ (values - prior.expected))[free])
        own_step = solved[:, :, -1] - solved[:, :, :-1] @ step[free]
        # Otherwise one run on a flat part of the curve would shorten the whole step.
        own_step /= (np.abs(own_step[:, [START_SOC]]) / MAX_STEP_SOC).clip(min=1)

        before, gain = cost(values, own, weights), 0.0
        longest = max(np.abs(step).max() / MAX_STEP, 1.0)
        for share in 0.5 ** np.arange(10) / longest:
            trial = values + share * step, own + share * own_step
            with np.errstate(all="ignore"):
                gain = before - cost(*trial, weights)
            if gain > 0:
                values, own = trial
                break
        if not gain > COST_TOLERANCE * surplus:
            break
    whole = np.zeros_like(prior.covariance)
    whole[np.ix_(free, free)] = surplus * covariance
    return CircuitSolution(values, own, whole)


def _weights(errors_v: Floats, noise_v: Floats, runs: int) -> Floats:
    """Return Student-t weights, reduced further for the errors' autocorrelation."""
    errors = errors_v / noise_v
    variance = float(np.mean(errors**2)) + MIN_NOISE**2
    for _ in range(20):
        robust_weights = (STUDENT_DOF + 1) / (STUDENT_DOF + errors**2 / variance)
        variance = float(np.mean(robust_weights * errors**2)) + MIN_NOISE**2
    # A poor start has fully correlated errors, which must not remove all the readings' weight.
    length = min(
        _autocorrelation_length(np.sqrt(robust_weights) * errors),
        len(errors) / runs / MIN_RUN_READINGS,
    )
    return np.sqrt(robust_weights / variance / length) / noise_v


def _autocorrelation_length(errors: Floats) -> float:
    """Return the number of readings that count as one independent reading."""
    power = np.abs(np.fft.rfft(errors, 2 * len(errors))) ** 2
    correlation = np.fft.irfft(power)[: len(errors)]
    until = int(np.argmax(np.append(correlation, 0) <= 0.02 * correlation[0]))
    return max(2 * float(correlation[:until].sum()) / max(correlation[0], 1e-300) - 1, 1.0)
