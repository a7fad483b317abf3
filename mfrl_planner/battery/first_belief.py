"""The Kalman filters' initial states, from the first reading."""

import math

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.battery import kalman
from mfrl_planner.battery.cell_count import FULL_VOLTAGE_SPREAD
from mfrl_planner.battery.circuit import Pack
from mfrl_planner.battery.description import Battery
from mfrl_planner.battery.filter_bank import CREDIBLE_LOG_WEIGHT
from mfrl_planner.battery.kalman import (
    ACTIVATION,
    CREEP,
    DIFFUSION,
    DRAIN,
    HISTORY,
    OFFSET,
    SAG,
    SOC,
    STATES,
    Belief,
)
from mfrl_planner.battery.polarisation import load_share, nonlinear_std_v

UNKNOWN_SOC_STD = 0.3
REPORTED_SOC_STD = 0.03
AGREEMENT = 2.0  # standard deviations of the voltage's own estimate
WEAR_STD = 0.12  # of capacity, on top of the vehicle file's
SAG_STD, CREEP_STD = 0.75, 0.3
EARLIER_C_RATE = 0.2  # what a pack that is now at rest may have given just before
CURRENT_GAIN_STD = 0.1 / math.sqrt(3)  # of an error anywhere within 10 %


def first_log_weights(pack: Pack, beliefs: Belief, gains: int, given_a: float) -> Floats:
    """Return log weights that penalise a scale which puts the voltage outside the table.

    The first `gains` beliefs are for the sensor's gain, and the rest for more cells.
    """
    sag_v = given_a * (pack.resistance_ohm[-1] + pack.rc_resistance_ohm)
    std_v = math.hypot(FULL_VOLTAGE_SPREAD * pack.open_circuit_v[-1], SAG_STD * sag_v)
    log_weights = -0.5 * (beliefs.mean[:, OFFSET] / std_v) ** 2
    impossible = log_weights < CREDIBLE_LOG_WEIGHT
    log_weights = (log_weights - log_weights[:gains].max()).clip(CREDIBLE_LOG_WEIGHT, 0.0)
    log_weights[gains:][impossible[gains:]] = -math.inf
    return log_weights


def first_belief(
    battery: Battery, pack: Pack, voltage_v: float, given_a: float, std_scale: float
) -> Belief:
    """Return a filter's initial state. `std_scale` scales the resistance's uncertainty.

    An unknown load is taken as zero, which can only understate the charge.
    """
    earlier_a = max(given_a, 0.0) / 2  # the load may have just begun, or been on for long
    rc_v, slow_v = pack.rc_resistance_ohm * given_a, pack.slow_resistance_ohm * earlier_a
    loaded_v = pack.open_circuit_v - given_a * pack.resistance_ohm - rc_v - slow_v
    mean, std = np.zeros(STATES), np.zeros(STATES)
    mean[SOC] = np.interp(voltage_v, np.maximum.accumulate(loaded_v), pack.soc_points)
    mean[DRAIN] = mean[SAG] = 1.0
    # Past the table's ends, as a high-voltage cell is, the rest is the table's error.
    mean[OFFSET] = voltage_v - np.interp(mean[SOC], pack.soc_points, loaded_v)
    # Under load, the nonlinear drop explains a part of that first.
    explained_v = (
        AGREEMENT * nonlinear_std_v(pack, 0.5, 1 + SAG_STD) * abs(load_share(pack, given_a))
    )
    mean[OFFSET] -= np.clip(mean[OFFSET], -explained_v, explained_v)
    std[ACTIVATION] = std[DIFFUSION] = 1.0
    std[SOC], std[SAG], std[CREEP] = UNKNOWN_SOC_STD, std_scale * SAG_STD, std_scale * CREEP_STD
    std[DRAIN] = math.hypot(battery.capacity_relative_std, WEAR_STD, CURRENT_GAIN_STD)
    std[OFFSET] = math.hypot(kalman.OFFSET_SHARE * pack.open_circuit_v[-1], mean[OFFSET])
    earlier_std_a = abs(given_a) / 2 + EARLIER_C_RATE * battery.capacity_ah
    std[HISTORY] = math.hypot(
        CREEP_STD * pack.resistance_ohm[-1] * given_a, pack.slow_resistance_ohm * earlier_std_a
    )
    lagged = np.array([rc_v, slow_v, earlier_a, 2 * (abs(rc_v) + explained_v), earlier_a])
    return Belief(mean, np.diag(std**2), lagged, np.zeros(STATES), np.zeros(STATES), np.zeros(3))


def weigh_report(mean: Floats, covariance: Floats, reported_soc: float) -> None:
    """Fuse the autopilot's reported charge into a filter, in place, if the two agree.

    This is done once, because later reports repeat the first one's error. The report may come from
    the same voltage, so it is no evidence about that sensor's gain.
    """
    error, shared = reported_soc - mean[SOC], covariance[SOC].copy()
    # Under load the voltage says too little to contradict a false report, so it cannot confirm one.
    if abs(error) <= AGREEMENT * min(math.sqrt(shared[SOC]), REPORTED_SOC_STD):
        total = shared[SOC] + REPORTED_SOC_STD**2
        mean += shared * error / total
        covariance -= np.outer(shared, shared) / total
