"""Fitting a battery and scoring the fit in one call, for scripts."""

from collections.abc import Sequence

from mfrl_planner.identification.battery.fit import BatteryFit, identify_battery, with_predictions
from mfrl_planner.logs import FlightLog
from mfrl_planner.vehicle import Vehicle


def fit_battery(
    base: Vehicle, logs: Sequence[FlightLog], cells: int | None = None, *, validate: bool = True
) -> BatteryFit:
    """Run `identify_battery`, whose arguments and errors these are, and predict each log's voltage.

    With `validate`, each log is predicted by a fit that was made without it.
    """
    return with_predictions(identify_battery(base, logs, cells), hold_out=validate)
