"""An extended Kalman filter on the equivalent circuit, which expects the circuit to be imperfect.

With I the given current:

    voltage = open_circuit(SOC) + OFFSET + HISTORY
              - SAG (R I + rc(I)) - CREEP R slow(I) - settled resistance * UNSEEN
    d SOC / dt = -DRAIN (I + UNSEEN) / capacity
"""

import math
from typing import NamedTuple

from mfrl_planner.arrays import Floats
from mfrl_planner.battery.circuit import Pack, rc_voltage_after, source_at
from mfrl_planner.compiled.jit import inlined, kernel

SOC = 0
DRAIN = 1  # the declared capacity over the real one, times the current sensor's error
SAG = 2  # the real resistance over the declared one, times the same
CREEP = 3  # slow polarisation that the circuit lacks, as a share of the series resistance
OFFSET = 4  # error of the open-circuit table and of the voltmeter, V
UNSEEN = 5  # current that no sensor shows, A
HISTORY = 6  # polarisation from before the first reading, V
STATES = 7

CREEP_TIME_S = 60.0
OFFSET_SHARE = 0.002  # of a full pack's voltage: 8 mV a cell
OFFSET_SPAN_SOC = 0.5  # the table's error is another one after this much discharge
NOISE_SHARE = 0.001  # of a full pack's voltage
SAG_NOISE_SHARE = 0.05  # of the drop under load
SAG_DRIFT = 0.15  # relative, over a whole discharge: the pack warms, and the table's shape is off
UNSEEN_DRIFT = 0.15  # the same for charge that was counted from the sag alone
SOC_DRIFT_PER_ROOT_S = 1e-4
NOISE_TIME_S = 1.0  # readings closer than this share their errors, and tell no more than one
SURPRISE = 6.0  # standard deviations


class Belief(NamedTuple):
    mean: Floats
    covariance: Floats
    lagged: Floats  # rc(I), slow(I), and the doubt in rc(I) that is left from the start
    slopes: Floats  # room for the voltage's gradient
    gains: Floats  # and for the covariance times it


@kernel
def advance(belief: Belief, pack: Pack, given_a: float, step_s: float) -> None:
    """Count the charge that a step at this current takes."""
    mean, covariance, lagged = belief.mean, belief.covariance, belief.lagged
    current_a = given_a + mean[UNSEEN]
    drawn = current_a * step_s / pack.capacity_as
    by_drain, by_unseen = -drawn, -mean[DRAIN] * step_s / pack.capacity_as
    kept = math.exp(-abs(drawn) / OFFSET_SPAN_SOC)
    remembered = math.exp(-step_s / CREEP_TIME_S)
    mean[SOC] -= mean[DRAIN] * drawn
    mean[OFFSET] *= kept
    mean[HISTORY] *= remembered
    for row in range(STATES):
        covariance[row, SOC] += (
            by_drain * covariance[row, DRAIN] + by_unseen * covariance[row, UNSEEN]
        )
        covariance[row, OFFSET] *= kept
        covariance[row, HISTORY] *= remembered
    for column in range(STATES):
        covariance[SOC, column] += (
            by_drain * covariance[DRAIN, column] + by_unseen * covariance[UNSEEN, column]
        )
        covariance[OFFSET, column] *= kept
        covariance[HISTORY, column] *= remembered
    covariance[SOC, SOC] += SOC_DRIFT_PER_ROOT_S**2 * step_s
    covariance[SOC, SOC] += UNSEEN_DRIFT**2 * abs(by_unseen * mean[UNSEEN])
    covariance[SAG, SAG] += (SAG_DRIFT * mean[SAG]) ** 2 * abs(drawn)
    covariance[OFFSET, OFFSET] += (OFFSET_SHARE * pack.open_circuit_v[-1]) ** 2 * (1 - kept**2)
    lagged[0] = rc_voltage_after(pack, lagged[0], given_a, step_s)
    lagged[1] += (given_a - lagged[1]) * (1 - remembered)
    lagged[2] = rc_voltage_after(pack, lagged[2], 0.0, step_s)


@inlined
def _settled_ohm(belief: Belief, pack: Pack, ohms: float) -> float:
    return max(
        belief.mean[SAG] * (ohms + pack.rc_resistance_ohm) + belief.mean[CREEP] * ohms, 0.1 * ohms
    )


@inlined
def _expected_v(belief: Belief, pack: Pack, soc: float, given_a: float) -> float:
    mean, lagged = belief.mean, belief.lagged
    open_v, ohms = source_at(pack, soc)
    drop_v = mean[SAG] * (ohms * given_a + lagged[0]) + mean[CREEP] * ohms * lagged[1]
    return (
        open_v
        + mean[OFFSET]
        + mean[HISTORY]
        - drop_v
        - _settled_ohm(belief, pack, ohms) * mean[UNSEEN]
    )


@kernel
def correct(
    belief: Belief, pack: Pack, voltage_v: float, given_a: float, change_a: float, step_s: float
) -> bool:
    """Learn from a voltage, unless it is one that the belief cannot explain.

    `change_a` is the current's change since the last reading: the two sensors are not in step.
    """
    mean, covariance, lagged, slopes, gains = belief
    soc = mean[SOC]
    ohms = source_at(pack, soc)[1]
    # A chord and not a tangent, so that the table's corners do not jolt the filter.
    reach = min(max(math.sqrt(covariance[SOC, SOC]), 0.01), 0.05)
    middle = min(max(soc, reach), 1 - reach)
    above_v = _expected_v(belief, pack, middle + reach, given_a)
    below_v = _expected_v(belief, pack, middle - reach, given_a)
    slopes[SOC] = (above_v - below_v) / (2 * reach)
    slopes[DRAIN] = 0.0
    # Without UNSEEN: a current inferred from the sag would confirm any resistance.
    slopes[SAG] = -(ohms * given_a + lagged[0])
    slopes[CREEP] = -ohms * lagged[1]
    slopes[OFFSET] = slopes[HISTORY] = 1.0
    slopes[UNSEEN] = -_settled_ohm(belief, pack, ohms)

    doubt_v2 = 0.0
    for row in range(STATES):
        gains[row] = 0.0
        for column in range(STATES):
            gains[row] += covariance[row, column] * slopes[column]
        doubt_v2 += slopes[row] * gains[row]
    noise_v2 = (
        (NOISE_SHARE * pack.open_circuit_v[-1]) ** 2
        + (SAG_NOISE_SHARE * mean[SAG] * slopes[SAG]) ** 2
        + (0.5 * mean[SAG] * ohms * change_a) ** 2
        + lagged[2] ** 2
    )
    error_v = voltage_v - _expected_v(belief, pack, soc, given_a)
    if error_v**2 > SURPRISE**2 * (doubt_v2 + noise_v2):
        return False
    total_v2 = doubt_v2 + noise_v2 * max(NOISE_TIME_S / max(step_s, 1e-3), 1.0)
    for row in range(STATES):
        mean[row] += gains[row] * error_v / total_v2
        for column in range(STATES):
            covariance[row, column] -= gains[row] * gains[column] / total_v2
    # What a pack cannot hold goes to the states that could equally explain the voltage.
    excess = mean[SOC] - min(max(mean[SOC], 0.0), 1.0)
    for row in range(STATES):
        mean[row] -= excess * covariance[row, SOC] / covariance[SOC, SOC]
    mean[DRAIN] = max(mean[DRAIN], 0.5)
    mean[SAG] = max(mean[SAG], 0.1)
    return True
