"""Multiple-model estimation: a Kalman filter for each scale that the measured voltage may have.

A gain error of 3 % moves a LiPo's charge by up to 30 points, and by different amounts up and down,
so one linearised filter cannot hold it as a state. The shape of the discharge curve tells the
filters apart as charge is drawn.
"""

import math
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.battery.circuit import Pack
from mfrl_planner.battery.kalman import (
    ERROR_V,
    NONLINEAR_V,
    OFFSET_SHARE,
    VARIANCE_V2,
    Belief,
    advance,
    correct,
)
from mfrl_planner.compiled.jit import inlined, inner, kernel

# A circuit's errors last for many readings, so each counts for less than an independent one.
EVIDENCE_SHARE = 0.5
MAX_SQUARED_RESIDUAL = 9.0  # in variances: one outlier must not decide
MIN_LOG_WEIGHT = -20.0  # against the best filter, so that later evidence can still bring one back
CREDIBLE_LOG_WEIGHT = -8.0
END_WEIGHT = 3.0  # so that a sensor at the very limit of its tolerance is inside the interval
TAIL_PROBABILITY, TAIL_STDS = 0.05, 1.6448536269514722  # on each side of a 90 % interval


class FilterBank(NamedTuple):
    """Each array has a row for each filter."""

    beliefs: Belief
    voltage_scales: Floats  # the measured voltage over that of the declared pack
    log_weights: Floats  # 0 for the best, and minus infinity for one that is ruled out


@inlined
def _member(bank: FilterBank, row: int) -> Belief:
    mean, covariance, lagged, gradient, gains, residual = bank.beliefs
    return Belief(mean[row], covariance[row], lagged[row], gradient[row], gains[row], residual[row])


@kernel
def advance_bank(bank: FilterBank, pack: Pack, given_a: float, step_s: float) -> None:
    """Run the prediction step of every filter that is not ruled out, in place."""
    for row in range(len(bank.log_weights)):
        if bank.log_weights[row] > -math.inf:
            advance(_member(bank, row), pack, given_a, step_s)


@kernel
def correct_bank(
    bank: FilterBank,
    pack: Pack,
    voltage_v: float,
    given_a: float,
    change_a: float,
    step_s: float,
    gate_stds: float,
) -> bool:
    """Update and reweight each filter. Return False if no credible one explains the voltage."""
    explained = False
    for row in range(len(bank.log_weights)):
        if bank.log_weights[row] > -math.inf:
            scaled_v = voltage_v / bank.voltage_scales[row]
            fits = correct(_member(bank, row), pack, scaled_v, given_a, change_a, step_s, gate_stds)
            explained |= fits and bank.log_weights[row] > CREDIBLE_LOG_WEIGHT
    if explained:
        _reweigh(bank, OFFSET_SHARE * pack.open_circuit_v[-1])
    return explained


@inner
def _reweigh(bank: FilterBank, table_std_v: float) -> None:
    """Update the weights with one shared variance, or noise would favour the least sure filter."""
    log_weights, residuals = bank.log_weights, bank.beliefs.residual
    total = precision = nonlinear_v = 0.0
    for row in range(len(log_weights)):
        if log_weights[row] > -math.inf:
            total += math.exp(log_weights[row])
            precision += math.exp(log_weights[row]) / residuals[row, VARIANCE_V2]
            nonlinear_v += math.exp(log_weights[row]) * residuals[row, NONLINEAR_V]
    # The gains differ by the curve's shape, which a larger error of the circuit hides.
    evidence = EVIDENCE_SHARE / (1 + (nonlinear_v / total / table_std_v) ** 2)
    best = -math.inf
    for row in range(len(log_weights)):
        squared = residuals[row, ERROR_V] ** 2 * precision / total
        log_weights[row] -= 0.5 * evidence * min(squared, MAX_SQUARED_RESIDUAL)
        best = max(best, log_weights[row])
    for row in range(len(log_weights)):
        if log_weights[row] > -math.inf:
            log_weights[row] = max(log_weights[row] - best, MIN_LOG_WEIGHT)


@kernel
def median_row(log_weights: Floats, priors: Floats) -> int:
    """Return the weighted median among the first `len(priors)` filters."""
    total = below = 0.0
    for row in range(len(priors)):
        total += priors[row] * math.exp(log_weights[row])
    for row in range(len(priors)):
        below += priors[row] * math.exp(log_weights[row])
        if below >= total / 2:
            return row
    return len(priors) - 1


@kernel
def covering_std(bank: FilterBank, rows: int, state: int, centre: float) -> float:
    """Return the std of a normal at `centre` whose 90 % interval covers the mixture's.

    The mixture is of one `state` in the first `rows` filters.
    """
    means, variances = bank.beliefs.mean[:rows, state], bank.beliefs.covariance[:rows, state, state]
    weights = np.exp(bank.log_weights[:rows])
    weights[0] *= END_WEIGHT
    weights[-1] *= END_WEIGHT
    short, enough = 0.0, 2.0
    for _ in range(18):
        half_width, below, above = (short + enough) / 2, 0.0, 0.0
        for row in range(rows):
            offset, scale = means[row] - centre, math.sqrt(2 * variances[row])
            below += weights[row] * math.erfc((half_width + offset) / scale) / 2
            above += weights[row] * math.erfc((half_width - offset) / scale) / 2
        if max(below, above) > TAIL_PROBABILITY * weights.sum():
            short = half_width
        else:
            enough = half_width
    return enough / TAIL_STDS
