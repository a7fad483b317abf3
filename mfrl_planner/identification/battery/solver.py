"""Robust least squares for unknowns that all runs share, beside a few of each run's own."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Bools, Floats
from mfrl_planner.identification.battery.voltage import OWN, START_SOC, Replay
from mfrl_planner.vehicle.description import Battery

MAX_STEPS = 60
SETTLED = 0.02  # of the cost, in which one standard deviation is 1
NUDGE = 1e-5
MAX_STEP = 1.0  # of a logarithm
MAX_STEP_SOC = 0.1
TAIL_FREEDOM = 4.0  # of Student's distribution
MIN_WORTH, RUN_WORTH = 10.0, 50.0  # of a run, in independent readings
MIN_NOISE = 0.05  # of the usual, so that logs with no noise leave the prior a say


class Prior(NamedTuple):
    """Unknowns that are not `free` keep the value that they start with."""

    expected: Floats
    covariance: Floats
    free: Bools
    own_expected: Floats
    own_std: Floats
    max_readings: float = 3000.0  # their worth at most: the circuit's faults never average out


class Solution(NamedTuple):
    values: Floats
    own: Floats
    covariance: Floats  # zero for what is not free


def solve(
    replay: Replay, cell_of: Callable[[Floats], Battery], prior: Prior, values: Floats, own: Floats
) -> Solution:
    """Gauss-Newton, with the weights of the readings renewed at each step."""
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
        # Of many runs, each must still tell its own unknowns, so the prior gains weight instead.
        worth = float(np.sum((weights * noise_v) ** 2))
        allowed = min(worth, max(prior.max_readings, RUN_WORTH * len(own)))
        weights *= np.sqrt(allowed / worth)
        surplus = max(allowed / prior.max_readings, 1.0)
        precision = surplus * prior_precision
        # Columns: the free unknowns, then the errors. One nudge serves all runs' own at once.
        shared, by_own = np.empty((len(free) + 1, len(weights))), np.empty((OWN, len(weights)))
        for row, nudge in enumerate(NUDGE * np.eye(len(values))[free]):
            shared[row] = (replay.voltage_v(cell_of(values + nudge), own) - voltage_v) / NUDGE
        for row, nudge in enumerate(NUDGE * np.eye(OWN)):
            by_own[row] = (replay.voltage_v(cell, own + nudge) - voltage_v) / NUDGE
        shared[-1] = measured_v - voltage_v
        shared *= weights
        by_own *= weights

        # Each run's own unknowns are eliminated, so the work grows only as the number of runs.
        runs = np.split(by_own, replay.starts[1:], axis=1)
        parts = np.split(shared, replay.starts[1:], axis=1)
        inner = np.array([run @ run.T for run in runs]) + own_precision[:, None] * np.eye(OWN)
        cross = np.array([run @ part.T for run, part in zip(runs, parts, strict=True)])
        cross[:, :, -1] -= own_precision * (own - prior.own_expected)
        solved = np.linalg.solve(inner, cross)
        normal = shared @ shared.T - np.tensordot(cross, solved, ([0, 1], [0, 1]))
        covariance = np.linalg.inv(normal[:-1, :-1] + precision[np.ix_(free, free)])
        step = np.zeros(len(values))
        step[free] = covariance @ (normal[:-1, -1] - (precision @ (values - prior.expected))[free])
        own_step = solved[:, :, -1] - solved[:, :, :-1] @ step[free]
        # One run on a flat of the curve would otherwise shorten the step of all.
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
        if not gain > SETTLED * surplus:
            break
    whole = np.zeros_like(prior.covariance)
    whole[np.ix_(free, free)] = surplus * covariance
    return Solution(values, own, whole)


def _weights(errors_v: Floats, noise_v: Floats, runs: int) -> Floats:
    """Less for an outlier, and for all the more that neighbouring errors are alike."""
    errors = errors_v / noise_v
    variance = float(np.mean(errors**2)) + MIN_NOISE**2
    for _ in range(20):
        trust = (TAIL_FREEDOM + 1) / (TAIL_FREEDOM + errors**2 / variance)
        variance = float(np.mean(trust * errors**2)) + MIN_NOISE**2
    # A poor start has errors that are all alike, and must not make the readings worthless.
    alike = min(_readings_alike(np.sqrt(trust) * errors), len(errors) / runs / MIN_WORTH)
    return np.sqrt(trust / variance / alike) / noise_v


def _readings_alike(errors: Floats) -> float:
    """How many readings are worth one independent one: the integrated autocorrelation."""
    power = np.abs(np.fft.rfft(errors, 2 * len(errors))) ** 2
    alike = np.fft.irfft(power)[: len(errors)]
    until = int(np.argmax(np.append(alike, 0) <= 0.02 * alike[0]))
    return max(2 * float(alike[:until].sum()) / max(alike[0], 1e-300) - 1, 1.0)
