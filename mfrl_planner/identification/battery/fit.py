"""Fitting a vehicle's battery to logs of its voltage and current."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.battery.description import Battery
from mfrl_planner.errors import LogError
from mfrl_planner.identification.battery.cell_count import logged_cells
from mfrl_planner.identification.battery.cell_fit import IdentifiedCell, identify
from mfrl_planner.identification.battery.initial_guess import initial_guess
from mfrl_planner.identification.battery.prior import prior_of
from mfrl_planner.identification.battery.readings import Readings, readings_of
from mfrl_planner.identification.battery.section import battery_section
from mfrl_planner.identification.battery.solver import CircuitPrior, solve
from mfrl_planner.identification.battery.voltage import VoltageModel
from mfrl_planner.identification.folds import folds
from mfrl_planner.identification.reading import read_distinct
from mfrl_planner.logs import FlightLog
from mfrl_planner.logs.battery import voltage_and_current
from mfrl_planner.vehicle import Vehicle

PURPOSE = "fitting a battery"
MAX_USUAL_ERROR_V = 0.05


class VoltagePrediction(NamedTuple):
    """A cell's voltage from the current alone, given the charge at the start of each run."""

    name: str
    readings: Readings
    cell_v: Floats
    base_cell_v: Floats

    def rms_v(self, *, of_base: bool = False) -> float:
        """Return the rms error of the fitted cell, or with `of_base` that of the base's."""
        errors_v = (self.base_cell_v if of_base else self.cell_v) - self.readings.cell_v
        return float(np.sqrt(np.mean(errors_v**2)))


@dataclass(frozen=True)
class BatteryFit:
    """A vehicle with a fitted battery. `predictions` is empty until `with_predictions` is run."""

    vehicle: Vehicle
    base: Battery
    found: IdentifiedCell
    prior: Battery  # the base, adapted where the logs are of another pack
    readings: Readings
    log_names: list[str]
    predictions: Sequence[VoltagePrediction] = ()
    are_held_out: bool = False


def read_battery_logs(paths: Sequence[str], base: Battery) -> tuple[list[FlightLog], list[str]]:
    """Read log files, and return the usable logs and a message for each other file."""

    def checked(log: FlightLog) -> tuple[int, FlightLog]:
        voltage_v, current_a = voltage_and_current(log, PURPOSE)
        readings_of([log], 1, base.capacity_ah)
        return hash(voltage_v.tobytes() + current_a.tobytes()), log

    return read_distinct(paths, checked, "it holds the same readings as")


def identify_battery(
    base: Vehicle, logs: Sequence[FlightLog], cells: int | None = None
) -> BatteryFit:
    """Fit the battery's equivalent circuit to logs of voltage and current.

    Args:
        base: The vehicle whose battery gives the priors. Its other sections are not changed.
        logs: Cell tests or flights, with the current positive in discharge.
        cells: The number of cells in series, in the logs and in the result. By default it is the
            base's, and the logs are of that pack or of one of its cells.

    Returns:
        The fit, whose `vehicle` has the new battery.

    Raises:
        LogError: A log is unusable, its voltage contradicts the cell count, or no circuit fits.
        OptionError: `cells` is out of range.
    """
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
    vehicle = base.model_copy(update={"battery": battery})
    return BatteryFit(vehicle, base.battery, found, prior, readings, [log.name for log in logs])


def with_predictions(fit: BatteryFit, *, hold_out: bool = True) -> BatteryFit:
    """Return the fit with each log's predicted voltage.

    With `hold_out` and at least two logs, each is predicted by a fit made without it.
    """
    readings, indices = fit.readings, range(len(fit.log_names))
    trials = [(fit.found, list(indices))]
    if are_held_out := hold_out and len(indices) > 1:
        trials = [
            (identify(fit.prior, readings.where(np.isin(readings.log, kept))), held)
            for kept, held in folds(indices)
        ]
    predictions: dict[int, VoltagePrediction] = {}
    for trial, held in trials:
        some = readings.where(np.isin(readings.log, held))
        fitted_v, base_v = predicted_v(trial.cell, some), predicted_v(fit.base, some)
        for index in held:
            rows = some.log == index
            predictions[index] = VoltagePrediction(
                fit.log_names[index], some.where(rows), fitted_v[rows], base_v[rows]
            )
    return replace(fit, predictions=[predictions[i] for i in indices], are_held_out=are_held_out)


def predicted_v(battery: Battery, readings: Readings) -> Floats:
    """Return a cell's voltage at each reading, fitting only the initial state of each run."""
    cell, replay = battery.model_copy(update={"cells": 1}), VoltageModel(readings)
    guess = initial_guess(cell, readings, known=True)
    fixed = CircuitPrior(np.zeros(1), np.eye(1), np.zeros(1, bool), guess.own, guess.own_std)
    return replay.circuit_v(cell, solve(replay, lambda _: cell, fixed, np.zeros(1), guess.own).own)
