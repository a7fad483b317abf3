"""An extended Kalman filter on the equivalent circuit, which expects the circuit to be imperfect.

With I the given current:

    voltage = open_circuit(SOC) + OFFSET + HISTORY
              - SAG (R I + rc(I) + slow(I)) - CREEP R lag(I) - settled resistance * UNMEASURED
              - nonlinear std * (ACTIVATION asinh(I) + DIFFUSION asinh(long lag(I)))
    d SOC / dt = -DRAIN (I + UNMEASURED) / capacity
"""

import math
from typing import NamedTuple

from mfrl_planner.arrays import Floats
from mfrl_planner.battery.circuit import Pack, rc_voltage_after, slow_voltage_after, source_at
from mfrl_planner.battery.polarisation import DIFFUSION_TIME_S, load_share, nonlinear_std_v
from mfrl_planner.compiled.jit import inlined, inner

SOC = 0
DRAIN = 1  # the declared capacity over the real one, times the current sensor's error
SAG = 2  # the real resistance over the declared one, times the same
CREEP = 3  # slow polarisation that the circuit lacks, as a share of the series resistance
OFFSET = 4  # error of the open-circuit table, V
UNMEASURED = 5  # current that no sensor shows, A
HISTORY = 6  # polarisation from before the first reading, and what the slow branch misses, V
ACTIVATION, DIFFUSION = 7, 8  # the drops of `polarisation`, in its standard deviations
STATES = 9

# Indices of `Belief.lagged`: the deterministic states, driven by the past load.
RC_V, SLOW_V, LAGGED_A, RC_STD_V, LONG_LAGGED_A = range(5)
# Indices of `Belief.residual`: the last innovation, its variance, and the nonlinear drop's std.
ERROR_V, VARIANCE_V2, NONLINEAR_V = range(3)

CREEP_TIME_S = 60.0
OFFSET_SHARE = 0.002  # of a full pack's voltage: 8 mV a cell
OFFSET_SPAN_SOC = 0.5  # the correlation length of the table's error
NONLINEAR_SPAN_SOC = 1.0  # the same for the nonlinear drops
NOISE_SHARE = 0.001  # of a full pack's voltage
SAG_NOISE_SHARE = 0.05  # of the drop under load
CURVE_NOISE_SOC = 0.01  # which counts at the knee, where the table is coarsest
SAG_DRIFT = 0.15  # relative, over a whole discharge: the pack warms, and the table's shape is off
UNMEASURED_DRIFT = 0.15  # the same for charge that was counted from the sag alone
SOC_DRIFT_PER_ROOT_S = 1e-4
NOISE_TIME_S = 1.0  # readings closer than this share their errors, and tell no more than one
SAG_TOLERANCE = 0.5  # under a hard load the sag may be this far off, and the pack still the same
SLOW_NOISE_SHARE = 0.15  # of the slow branch's voltage: diffusion has more than one time constant
CHORD_SOC, STRIDE_SOC = 0.04, 0.01
MIN_SLOPE_SHARE = 0.01  # of a full pack's voltage, over all its charge


class Belief(NamedTuple):
    """One filter's mean and covariance, its deterministic states, and its working arrays."""

    mean: Floats
    covariance: Floats
    lagged: Floats
    gradient: Floats  # of the voltage with respect to the state
    gains: Floats  # covariance @ gradient
    residual: Floats


@inner
def _decay(belief: Belief, state: int, spans: float, std: float) -> None:
    """Advance a Gauss-Markov state by `spans` correlation lengths. It settles at `std`."""
    kept = math.exp(-spans)
    belief.mean[state] *= kept
    for other in range(STATES):
        belief.covariance[state, other] *= kept
        belief.covariance[other, state] *= kept
    belief.covariance[state, state] += std**2 * (1 - kept**2)


@inner
def advance(belief: Belief, pack: Pack, given_a: float, step_s: float) -> None:
    """Run the prediction step in place, for `step_s` at the current `given_a`."""
    mean, covariance, lagged = belief.mean, belief.covariance, belief.lagged
    current_a = given_a + mean[UNMEASURED]
    drawn = current_a * step_s / pack.capacity_as
    by_drain, by_unmeasured = -drawn, -mean[DRAIN] * step_s / pack.capacity_as
    mean[SOC] -= mean[DRAIN] * drawn
    for row in range(STATES):
        covariance[row, SOC] += (
            by_drain * covariance[row, DRAIN] + by_unmeasured * covariance[row, UNMEASURED]
        )
    for column in range(STATES):
        covariance[SOC, column] += (
            by_drain * covariance[DRAIN, column] + by_unmeasured * covariance[UNMEASURED, column]
        )
    covariance[SOC, SOC] += SOC_DRIFT_PER_ROOT_S**2 * step_s
    covariance[SOC, SOC] += UNMEASURED_DRIFT**2 * abs(by_unmeasured * mean[UNMEASURED])
    covariance[SAG, SAG] += (SAG_DRIFT * mean[SAG]) ** 2 * abs(drawn)
    _decay(belief, OFFSET, abs(drawn) / OFFSET_SPAN_SOC, OFFSET_SHARE * pack.open_circuit_v[-1])
    slow_s = pack.slow_time_constant_s if pack.slow_resistance_ohm else 0.0
    missed_v = SLOW_NOISE_SHARE * pack.slow_resistance_ohm * given_a
    _decay(belief, HISTORY, step_s / max(CREEP_TIME_S, slow_s), missed_v)
    _decay(belief, ACTIVATION, abs(drawn) / NONLINEAR_SPAN_SOC, 1.0)
    _decay(belief, DIFFUSION, abs(drawn) / NONLINEAR_SPAN_SOC, 1.0)
    lagged[LONG_LAGGED_A] -= (given_a - lagged[LONG_LAGGED_A]) * math.expm1(
        -step_s / DIFFUSION_TIME_S
    )
    lagged[RC_V] = rc_voltage_after(pack, lagged[RC_V], given_a, step_s)
    lagged[SLOW_V] = slow_voltage_after(pack, lagged[SLOW_V], given_a, step_s)
    lagged[LAGGED_A] += (given_a - lagged[LAGGED_A]) * (1 - math.exp(-step_s / CREEP_TIME_S))
    lagged[RC_STD_V] = rc_voltage_after(pack, lagged[RC_STD_V], 0.0, step_s)


@inlined
def _sag_v(belief: Belief, ohms: float, given_a: float) -> float:
    return ohms * given_a + belief.lagged[RC_V] + belief.lagged[SLOW_V]


@inlined
def _settled_ohm(belief: Belief, pack: Pack, ohms: float) -> float:
    declared_ohm = ohms + pack.rc_resistance_ohm + pack.slow_resistance_ohm
    return max(belief.mean[SAG] * declared_ohm + belief.mean[CREEP] * ohms, 0.1 * ohms)


@inlined
def _expected_v(belief: Belief, pack: Pack, soc: float, given_a: float) -> float:
    mean, lagged = belief.mean, belief.lagged
    open_v, ohms = source_at(pack, soc)
    drop_v = mean[SAG] * _sag_v(belief, ohms, given_a) + mean[CREEP] * ohms * lagged[LAGGED_A]
    return (
        open_v
        + mean[OFFSET]
        + mean[HISTORY]
        - drop_v
        - _settled_ohm(belief, pack, ohms) * mean[UNMEASURED]
    )


@inlined
def _curve_slope_v(pack: Pack, soc: float) -> float:
    """Return dV/dSOC as a chord, so that it has no jumps at the table's points."""
    middle = min(max(soc, CHORD_SOC), 1 - CHORD_SOC)
    rise_v = source_at(pack, middle + CHORD_SOC)[0] - source_at(pack, middle - CHORD_SOC)[0]
    return max(rise_v / (2 * CHORD_SOC), MIN_SLOPE_SHARE * pack.open_circuit_v[-1])


@inlined
def _follow_curve(belief: Belief, pack: Pack, soc: float) -> None:
    """Redo the linear SOC update along the voltage curve, keeping its variance in volts.

    Otherwise a poor first guess on a steep part of the curve leaves the filter overconfident.
    """
    slope_v = first_slope_v = belief.gradient[SOC]
    rise_v = (belief.mean[SOC] - soc) * slope_v
    for _ in range(round(1 / STRIDE_SOC)):
        stride = min(max(rise_v / slope_v, -STRIDE_SOC), STRIDE_SOC)
        soc, rise_v = soc + stride, rise_v - stride * slope_v
        slope_v = _curve_slope_v(pack, soc)
        if abs(stride) < STRIDE_SOC:
            break
    belief.mean[SOC] = soc
    for state in range(STATES):
        belief.covariance[state, SOC] *= first_slope_v / slope_v
        belief.covariance[SOC, state] *= first_slope_v / slope_v


@inner
def correct(
    belief: Belief,
    pack: Pack,
    voltage_v: float,
    given_a: float,
    change_a: float,
    step_s: float,
    gate_stds: float,
) -> bool:
    """Run the measurement update in place. Return False for an outlier, which is ignored.

    An outlier's innovation exceeds `gate_stds` standard deviations. `change_a` is the change of the
    current since the last reading; it adds noise, as the two sensors are not synchronised.
    """
    mean, covariance, lagged, gradient, gains, residual = belief
    soc = mean[SOC]
    ohms = source_at(pack, soc)[1]
    # Without the resistance's slope: its shape differs in the cold, and would mislead.
    gradient[SOC] = _curve_slope_v(pack, soc)
    gradient[DRAIN] = 0.0
    # Without UNMEASURED: a current inferred from the sag would confirm any resistance.
    gradient[SAG] = -_sag_v(belief, ohms, given_a)
    gradient[CREEP] = -ohms * lagged[LAGGED_A]
    gradient[OFFSET] = gradient[HISTORY] = 1.0
    gradient[UNMEASURED] = -_settled_ohm(belief, pack, ohms)
    # Charge transfer changes little with the charge, but diffusion slows as the cell empties.
    high_sag = mean[SAG] + math.sqrt(max(covariance[SAG, SAG], 0.0))
    residual[NONLINEAR_V] = nonlinear_std_v(pack, 0.5, high_sag)
    diffusion_v = nonlinear_std_v(pack, soc, high_sag)
    gradient[ACTIVATION] = -residual[NONLINEAR_V] * load_share(pack, given_a)
    gradient[DIFFUSION] = -diffusion_v * load_share(pack, lagged[LONG_LAGGED_A])

    state_v2 = 0.0
    for row in range(STATES):
        gains[row] = 0.0
        for column in range(STATES):
            gains[row] += covariance[row, column] * gradient[column]
        state_v2 += gradient[row] * gains[row]
    noise_v2 = (
        (NOISE_SHARE * pack.open_circuit_v[-1]) ** 2
        + (SAG_NOISE_SHARE * mean[SAG] * gradient[SAG]) ** 2
        + (0.5 * mean[SAG] * ohms * change_a) ** 2
        + lagged[RC_STD_V] ** 2
        + diffusion_v**2
    )
    error_v = voltage_v - _expected_v(belief, pack, soc, given_a)
    error_v -= gradient[ACTIVATION] * mean[ACTIVATION] + gradient[DIFFUSION] * mean[DIFFUSION]
    # A load that is only guessed gets no tolerance: its peaks would be learnt as resistance.
    tolerance_v = (
        0.0
        if covariance[UNMEASURED, UNMEASURED]
        else SAG_TOLERANCE * abs(mean[SAG] * gradient[SAG])
    )
    is_outlier = abs(error_v) > gate_stds * math.sqrt(state_v2 + noise_v2) + tolerance_v
    noise_v2 += (CURVE_NOISE_SOC * gradient[SOC]) ** 2
    total_v2 = state_v2 + noise_v2 * max(NOISE_TIME_S / max(step_s, 1e-3), 1.0)
    residual[ERROR_V], residual[VARIANCE_V2] = error_v, total_v2
    if is_outlier:
        return False
    for row in range(STATES):
        mean[row] += gains[row] * error_v / total_v2
        for column in range(STATES):
            covariance[row, column] -= gains[row] * gains[column] / total_v2
    _follow_curve(belief, pack, soc)
    # Project SOC onto 0-1, and move the correlated states with it.
    excess = mean[SOC] - min(max(mean[SOC], 0.0), 1.0)
    for row in range(STATES):
        mean[row] -= excess * covariance[row, SOC] / covariance[SOC, SOC]
    mean[DRAIN] = max(mean[DRAIN], 0.5)
    mean[SAG] = max(mean[SAG], 0.1)
    return True
