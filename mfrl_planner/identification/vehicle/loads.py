"""The forces and torques in logs with rotor speeds, for comparison with a vehicle's model."""

from collections.abc import Sequence

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.identification.vehicle.drag import DragProblem
from mfrl_planner.identification.vehicle.logged_flight import LoggedFlight
from mfrl_planner.logs.motion import joined
from mfrl_planner.logs.replay import Missed, missed_loads
from mfrl_planner.simulation.physics.plant import plant_of
from mfrl_planner.vehicle import Vehicle
from mfrl_planner.vehicle.physics import GRAVITY_MPS2
from mfrl_planner.vehicle.residual import residual_terms

MAX_SAMPLES = 100_000
CALM_MPS = 1.5  # a weaker wind is more likely an error of the drag model


class LoggedLoads:
    """Concatenated samples with their wind. Without `level_rad`, the air is taken as still."""

    def __init__(
        self,
        logs: Sequence[LoggedFlight],
        vehicle: Vehicle,
        level_rad: Sequence[float] | None = None,
    ) -> None:
        step_s = sum(log.samples.step_s.sum() for log in logs) / MAX_SAMPLES
        parts = [log.samples.take(log.samples.trusted).thinned(step_s) for log in logs]
        winds_mps = np.zeros((len(logs), 3))
        if level_rad:
            winds_mps = DragProblem(logs).steady_winds(vehicle, level_rad)
            winds_mps[np.linalg.norm(winds_mps, axis=1) < CALM_MPS] = 0.0
        self.samples = joined(parts)
        self._wind_mps = winds_mps.repeat([len(part.time_s) for part in parts], axis=0)
        self._level_rad = np.append(level_rad or (0.0, 0.0), 0.0)

    def missed_by(self, vehicle: Vehicle) -> Missed:
        """Return logged minus modelled loads, corrected for the attitude sensor's tilt."""
        missed = missed_loads(plant_of(vehicle), self.samples, self._wind_mps)
        weight_n = GRAVITY_MPS2 * (vehicle.airframe.mass_kg + self.samples.payload_kg)
        return missed._replace(force_n=missed.force_n - np.outer(weight_n, self._level_rad))

    def terms(self, airflow_mps: Floats) -> Floats:
        """Return the residual's regressors, with a row for each sample of `airflow_mps`."""
        return residual_terms(airflow_mps, self.samples.rotor_speeds_rad_per_s.mean(axis=1))
