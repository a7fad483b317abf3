"""Fitting drag to the aircraft's tilt. Each log has its own steady wind, which is fitted too."""

from collections.abc import Sequence

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.identification.editing import changed, value_at
from mfrl_planner.identification.estimates import Estimates, FitParameter, Misfits, Values, estimate
from mfrl_planner.identification.vehicle.logged_flight import LoggedFlight
from mfrl_planner.logs.motion import joined
from mfrl_planner.logs.wind import likeliest_wind, missed_lean
from mfrl_planner.simulation.physics.plant import Plant, plant_of
from mfrl_planner.vehicle import Vehicle
from mfrl_planner.vehicle.physics import GRAVITY_MPS2

BODY_DRAG, ROTOR_DRAG = "airframe.body_drag_n_s2_per_m2", "rotors.drag_n_s2_per_rad_m"
LEVEL = ("level_x_rad", "level_y_rad")
# Standard deviations of the priors, wide enough for any multirotor.
BODY_DRAG_PER_M, ROTOR_DRAG_PER_S, LEVEL_STD_RAD = 0.05, 0.4, 0.02
MIN_TILT_STD_RAD = 0.001
SAMPLES_PER_LOG = 150


class DragProblem:
    """The samples of logs with an attitude, concatenated for fitting the drag."""

    def __init__(self, logs: Sequence[LoggedFlight]) -> None:
        parts = [log.samples.take(log.samples.trusted) for log in logs]
        parts = [part.thinned(part.step_s.sum() / SAMPLES_PER_LOG) for part in parts]
        self.samples = joined(parts)
        self._counts = np.array([len(part.time_s) for part in parts])
        self._starts = self._counts.cumsum() - self._counts

    def _wind(self, plant: Plant, level_rad: Sequence[float]) -> Floats:
        def by_log(rows: Floats) -> Floats:
            return np.add.reduceat(rows, self._starts, axis=1).repeat(self._counts, axis=1)

        return likeliest_wind(plant, level_rad, self.samples, by_log)

    def steady_winds(self, vehicle: Vehicle, level_rad: Sequence[float]) -> Floats:
        """Return the most likely steady wind in m/s, with a row for each log."""
        return self._wind(plant_of(vehicle), level_rad)[self._starts]

    def fit(self, vehicle: Vehicle) -> Estimates:
        """Estimate body drag, rotor drag and the attitude sensor's mounting tilt."""

        def misfit(values: Values) -> list[Misfits]:
            plant, level_rad = plant_of(changed(vehicle, values)), level_of(values)
            tilt_rad = missed_lean(plant, level_rad, self.samples, self._wind(plant, level_rad))
            return [Misfits(tilt_rad, MIN_TILT_STD_RAD)]

        unknowns = drag_unknowns(vehicle)
        # Without drag a wind has no effect, and the search would never leave that point.
        start = {key: max(prior, 0.2 * std) for key, prior, std, *_ in unknowns}
        unknowns += [FitParameter(key, 0.0, LEVEL_STD_RAD, -0.2, 0.2) for key in LEVEL]
        return estimate(misfit, unknowns, start)


def level_of(values: Values) -> tuple[float, float]:
    """Return the attitude sensor's mounting tilt along x and y, in radians, from fitted values."""
    return values[LEVEL[0]], values[LEVEL[1]]


def drag_unknowns(vehicle: Vehicle) -> list[FitParameter]:
    """Return the two drag parameters, with priors scaled to the vehicle's mass."""
    mass_kg, rotors = vehicle.airframe.mass_kg, vehicle.rotors
    speed_sum = (len(rotors.layout) * mass_kg * GRAVITY_MPS2 / rotors.thrust_n_s2_per_rad2) ** 0.5
    stds = {
        BODY_DRAG: BODY_DRAG_PER_M * mass_kg,
        ROTOR_DRAG: ROTOR_DRAG_PER_S * mass_kg / speed_sum,
    }
    return [
        FitParameter(key, value_at(vehicle, key), max(std, value_at(vehicle, key)))
        for key, std in stds.items()
    ]
