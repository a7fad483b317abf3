"""A vehicle's battery from logs of its voltage and current."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.errors import LogError
from mfrl_planner.identification.battery.cell_count import logged_cells
from mfrl_planner.identification.battery.cell_fit import Identified, identify
from mfrl_planner.identification.battery.initial_guess import first_guess
from mfrl_planner.identification.battery.prior import prior_of
from mfrl_planner.identification.battery.readings import Readings, readings_of
from mfrl_planner.identification.battery.section import battery_section
from mfrl_planner.identification.battery.solver import Prior, solve
from mfrl_planner.identification.battery.voltage import Replay
from mfrl_planner.identification.folds import folds
from mfrl_planner.logs import FlightLog
from mfrl_planner.logs.battery import voltage_and_current
from mfrl_planner.vehicle import Vehicle
from mfrl_planner.vehicle.description import Battery

PURPOSE = "fitting a battery"
MAX_USUAL_ERROR_V = 0.05


class VoltagePrediction(NamedTuple):
    """A cell's voltage from the current alone, given the charge at the start of each run."""

    name: str
    readings: Readings
    cell_v: Floats
    base_cell_v: Floats

    def rms_v(self, *, of_base: bool = False) -> float:
        errors_v = (self.base_cell_v if of_base else self.cell_v) - self.readings.cell_v
        return float(np.sqrt(np.mean(errors_v**2)))


@dataclass(frozen=True)
class BatteryFit:
    vehicle: Vehicle
    base: Battery
    found: Identified
    logs: int
    predictions: list[VoltagePrediction]
    are_held_out: bool


def fit_battery(
    base: Vehicle, logs: Sequence[FlightLog], cells: int | None = None, *, validate: bool = True
) -> BatteryFit:
    """`cells` are in series in the logs, and in the result. Only its battery is not the base's."""
    for log in logs:
        voltage_and_current(log, PURPOSE)
    count = logged_cells(logs, base.battery, cells)
    readings = readings_of(logs, count, base.battery.capacity_ah)
    prior = prior_of(base.battery, readings, count, given=cells is not None)
    found = identify(prior, readings)
    if not (error_v := np.median(np.abs(found.error_v))) < MAX_USUAL_ERROR_V:
        raise LogError(
            f"no circuit fits these logs: the best is usually {1000 * error_v:.0f} mV a cell off; "
            "check their units, and that they are all of one kind of pack"
        )
    battery = battery_section(prior, found, len(logs), cells, count)
    trials = [(found, list(range(len(logs))))]
    if are_held_out := validate and len(logs) > 1:
        trials = [
            (identify(prior, readings.where(np.isin(readings.log, kept))), held)
            for kept, held in folds(range(len(logs)))
        ]
    predictions: dict[int, VoltagePrediction] = {}
    for trial, held in trials:
        some = readings.where(np.isin(readings.log, held))
        fitted_v, base_v = predicted_v(trial.cell, some), predicted_v(base.battery, some)
        for index in held:
            rows = some.log == index
            predictions[index] = VoltagePrediction(
                logs[index].name, some.where(rows), fitted_v[rows], base_v[rows]
            )
    ordered = [predictions[index] for index in range(len(logs))]
    vehicle = base.model_copy(update={"battery": battery})
    return BatteryFit(vehicle, base.battery, found, len(logs), ordered, are_held_out)


def predicted_v(battery: Battery, readings: Readings) -> Floats:
    """A cell's voltage, with nothing fitted but where each run starts."""
    cell, replay = battery.model_copy(update={"cells": 1}), Replay(readings)
    guess = first_guess(cell, readings, known=True)
    fixed = Prior(np.zeros(1), np.eye(1), np.zeros(1, bool), guess.own, guess.own_std)
    return replay.circuit_v(cell, solve(replay, lambda _: cell, fixed, np.zeros(1), guess.own).own)
