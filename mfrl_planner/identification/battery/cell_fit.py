"""Fitting one cell's circuit. What the readings do not identify keeps the base's value."""

from functools import partial
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.battery.description import Battery
from mfrl_planner.identification.battery.initial_guess import initial_guess
from mfrl_planner.identification.battery.parameters import SCALARS, TABLES, CellParameters
from mfrl_planner.identification.battery.readings import Readings
from mfrl_planner.identification.battery.solver import CircuitPrior, CircuitSolution, solve
from mfrl_planner.identification.battery.voltage import VoltageModel

MAX_STD, MAX_CAPACITY_STD = 0.5, 0.1  # of a logarithm
WHOLE_DISCHARGE_STD = 0.01
ROUGH_FIT_READINGS = 50.0  # independent readings
MIN_RISE_V = 2e-5  # from one point of the curve to the next
CONTRADICTED = 2.5  # standard deviations between the fit and the base
MAX_POSTERIOR_STD_SHARE = 0.6  # of the prior's, at the best known point of a table
BRANCHES = {
    "slow_time_constant_s": "cell_slow_resistance_ohm",
    "rc_time_constant_s": "cell_rc_resistance_ohm",
}


class IdentifiedCell(NamedTuple):
    """A fitted cell with its uncertainties. `as_base` names what was not identified."""

    cell: Battery
    as_base: frozenset[str]  # scalars by their keys, and tables by their names
    std: dict[str, Floats]  # volts for the curve, and relative for the rest
    soc_range: tuple[float, float]
    temperature_range_c: tuple[float, float]  # NaN where the logs have none
    best_fit_ah: float
    error_v: Floats  # with each run's own resistance


def identify(base: Battery, readings: Readings) -> IdentifiedCell:
    """Fit a cell to the readings: first its capacity, then the rest, then what is identified."""
    unknowns, replay = CellParameters(base, readings), VoltageModel(readings)
    guess = initial_guess(base, readings)
    values, indices = unknowns.expected.copy(), unknowns.indices
    level = unknowns.departure("cell_resistance_ohm", guess.resistance_ohm)
    for key in ("cell_resistance_ohm", *BRANCHES.values()):
        values[indices[key]] = level
    values[indices["capacity_ah"]] = unknowns.departure("capacity_ah", guess.capacity_ah)
    capacity, free = indices["capacity_ah"][0], unknowns.free.copy()
    if guess.is_whole_discharge:  # the capacity is then known whatever the curve's shape
        unknowns.expected[capacity] = values[capacity]
        unknowns.covariance[capacity, capacity] = WHOLE_DISCHARGE_STD**2
    prior = CircuitPrior(
        unknowns.expected, unknowns.covariance, unknowns.free, guess.own, guess.own_std
    )

    # Without a whole discharge, only the prior on the curve determines the capacity. At their full
    # weight, the readings would overfit it to the table's points, so they are downweighted here.
    stiff = prior._replace(max_readings=ROUGH_FIT_READINGS)
    rough = solve(replay, unknowns.cell, stiff, values, guess.own)
    capacity_std, free[capacity] = np.sqrt(rough.covariance[capacity, capacity]), False
    best_fit_ah = unknowns.value("capacity_ah", rough.values)
    as_base: frozenset[str] = frozenset()
    if not _is_known(unknowns, "capacity_ah", rough.values, capacity_std):
        rough.values[capacity], as_base = 0.0, frozenset({"capacity_ah"})
        rough = solve(replay, unknowns.cell, stiff._replace(free=free), rough.values, rough.own)
    first = solve(replay, unknowns.cell, prior._replace(free=free), rough.values, rough.own)

    as_base |= _unidentified(unknowns, first)
    values = first.values.copy()
    for key in as_base:
        values[indices[key]], free[indices[key]] = unknowns.expected[indices[key]], False
    cell_of = partial(unknowns.cell, as_base=as_base)
    last = solve(replay, cell_of, prior._replace(free=free), values, first.own)

    cell, std = cell_of(last.values), np.sqrt(last.covariance.diagonal().clip(min=0))
    std[capacity] = capacity_std
    low, high = np.percentile(replay.soc(cell, last.own), [0, 100]).clip(0, 1).tolist()
    usual_v = np.array(unknowns.cell(unknowns.expected).cell_open_circuit_v)
    return IdentifiedCell(
        cell.model_copy(update={"cell_open_circuit_v": _joined_v(cell, usual_v, low, high)}),
        as_base,
        {key: std[place] for key, place in indices.items()},
        (low, high),
        (np.fmin.reduce(readings.temperature_c), np.fmax.reduce(readings.temperature_c)),
        best_fit_ah,
        readings.cell_v - replay.voltage_v(cell, last.own),
    )


def _joined_v(cell: Battery, usual_v: Floats, low: float, high: float) -> tuple[float, ...]:
    """Extend the fitted curve beyond the logged charge with the base's, scaled to meet it."""
    points, volts = np.array(cell.soc_points), np.array(cell.cell_open_circuit_v)
    first, last = (int(np.abs(points - soc).argmin()) for soc in (low, high))
    for edge, end, outside in ((first, 0, slice(first)), (last, -1, slice(last + 1, None))):
        if len(usual_v[outside]):
            share = min((volts[edge] - usual_v[end]) / (usual_v[edge] - usual_v[end]), 1.0)
            volts[outside] = usual_v[end] + share * (usual_v[outside] - usual_v[end])
    # Make the curve strictly increasing, and keep its ends.
    ramp_v = MIN_RISE_V * np.arange(len(volts))
    level_v = (volts - ramp_v).clip(usual_v[0], usual_v[-1] - ramp_v[-1])
    from_below, from_above = np.maximum.accumulate(level_v), np.minimum.accumulate(level_v[::-1])
    return tuple(((from_below + from_above[::-1]) / 2 + ramp_v).tolist())


def _is_known(unknowns: CellParameters, key: str, values: Floats, std: float) -> bool:
    """Return whether an estimate is precise, or at least rules out the base's value."""
    value, base_value = unknowns.value(key, values), unknowns.base_values[key]
    apart = max(abs(1 - base_value / value), np.log(value / (base_value or value)))
    contradicted = apart > CONTRADICTED * std and key not in BRANCHES
    max_std = MAX_STD
    if key == "capacity_ah":  # to promise more charge than the base does takes firmer evidence
        max_std = MAX_CAPACITY_STD / (2 if value > base_value else 1)
        max_std = max(max_std, MAX_POSTERIOR_STD_SHARE * unknowns.base.capacity_relative_std)
    return bool(contradicted or std < max_std)


def _unidentified(unknowns: CellParameters, solution: CircuitSolution) -> frozenset[str]:
    """Return what is not identified, least important first: fixing one may identify the next."""
    values, covariance, held = solution.values.copy(), solution.covariance.copy(), set()
    for key in SCALARS:
        place = unknowns.indices[key][0]
        if _is_known(unknowns, key, values, np.sqrt(covariance[place, place])):
            continue
        held.add(key)
        if unknowns.base_values[key]:
            gain = covariance[place] / covariance[place, place]
            values -= gain * values[place]
            covariance -= np.outer(gain, covariance[place])
    held |= {time for time, ohms in BRANCHES.items() if ohms in held}
    precision = np.linalg.inv(unknowns.covariance)
    for table in TABLES:
        place = unknowns.indices[table][unknowns.free[unknowns.indices[table]]]
        before = np.linalg.inv(precision[np.ix_(place, place)])  # given the table's set points
        left = covariance.diagonal()[place] / before.diagonal()
        if not (left < MAX_POSTERIOR_STD_SHARE**2).any():
            held.add(table)
    return frozenset(held)
