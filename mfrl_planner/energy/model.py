"""The energy model behind every forecast."""

import math
import time
from functools import lru_cache, partial

import numpy as np

from mfrl_planner.battery.charge import Charge
from mfrl_planner.battery.circuit import Pack, pack_of
from mfrl_planner.energy.flight_profile import FlightProfile, ground_motion_of
from mfrl_planner.energy.flights_gp import FlightsGp
from mfrl_planner.energy.forecast import (
    PHYSICS_ALONE,
    REAL_FLIGHTS,
    EnergyCorrection,
    Forecast,
    forecast,
    hover_power,
)
from mfrl_planner.energy.real_flights import FlightSummary, Wind, over_winds
from mfrl_planner.energy.surrogate import Surrogate
from mfrl_planner.mission.ground import is_on_ground
from mfrl_planner.trajectory.polynomial import Trajectory
from mfrl_planner.vehicle.description import Vehicle
from mfrl_planner.vehicle.physics import physics_of


class EnergyModel:
    """Forecasts the energy and charge of one vehicle's flights, from three levels of fidelity.

    1. The physics gives the power under exact tracking.
    2. The surrogate adds what closed-loop control costs, inside its training domain.
    3. A Gaussian process (GP) adds what the real aircraft used, if the vehicle was fitted to logs.

    Args:
        vehicle: The aircraft and its battery.
        surrogate: Ignored unless it was trained for this vehicle.
    """

    def __init__(self, vehicle: Vehicle, surrogate: Surrogate | None = None) -> None:
        self.vehicle = vehicle
        self._surrogate = surrogate if surrogate and surrogate.knows(vehicle) else None
        self._gp = FlightsGp(vehicle.flights) if vehicle.flights else None
        self._physics = lru_cache(64)(partial(physics_of, vehicle))
        self._pack = lru_cache(16)(partial(pack_of, vehicle.battery))

    def predict(
        self,
        flight: FlightProfile,
        charge: Charge,
        correction: EnergyCorrection | None = None,
        power_relative_std: float | None = None,
    ) -> Forecast:
        """Forecast a flight that starts now.

        Args:
            flight: The motion, its conditions, and its power according to the physics.
            charge: The state of the battery at the start.
            correction: Replaces the surrogate and the logged flights. The executor gives one,
                because its power already includes what it has measured in flight.
            power_relative_std: Replaces the vehicle file's `power.relative_std`.

        Returns:
            The energy, the final charge with its 90 % interval, and whether the charge is enough.
        """
        vehicle, pack = self.vehicle, charge.pack or self._pack(charge.temperature_c)
        if correction is None:
            correction = self._with_logged_flights(flight, self._tracking(flight, charge, pack))
        if flight.motion_relative_std:
            std = math.hypot(correction.relative_std, flight.motion_relative_std)
            correction = correction._replace(relative_std=std)
        if power_relative_std is not None:
            power = vehicle.power.model_copy(update={"relative_std": power_relative_std})
            vehicle = vehicle.model_copy(update={"power": power})
        return forecast(
            vehicle, pack, flight.power, flight.waypoint_times_s, charge, flight.passed, correction
        )

    def flights_correction(self, summary: FlightSummary, unix_s: float | None) -> EnergyCorrection:
        """Return the real energy over the summary's, for a flight at `unix_s` (None if unknown).

        For a vehicle that was not fitted to logs, the ratio is exactly 1.
        """
        if self._gp is None:
            return PHYSICS_ALONE._replace(relative_std=0.0)
        hover_w = hover_power(self._physics(summary.payload_kg))
        ratio, std = self._gp.predict(unix_s, summary.features(self.vehicle, hover_w))
        return EnergyCorrection(REAL_FLIGHTS, ratio, math.hypot(std, summary.relative_std))

    def _tracking(self, flight: FlightProfile, charge: Charge, pack: Pack) -> EnergyCorrection:
        """The correction from exact tracking to closed-loop flight."""
        if self._surrogate and self._surrogate.covers(self.vehicle, flight, charge):
            return self._surrogate.correction(pack, flight.power, charge.soc)
        return PHYSICS_ALONE

    def _with_logged_flights(
        self, flight: FlightProfile, tracking: EnergyCorrection
    ) -> EnergyCorrection:
        """Extend `tracking` by the usual wind, the spin-up before take-off and the GP's ratio."""
        logged, given, power = self.vehicle.flights, flight.motion, flight.power
        if logged is None or given is None or power.energy_wh == 0:
            return tracking
        motion = ground_motion_of(given) if isinstance(given, Trajectory) else given
        payload_kg, stated_wind_mps = flight.conditions
        steps, air_factor = flight.weather, 1.0
        if steps:  # the GP must not take thin air for hard flying, so it gets the logs' air
            in_still_air = steps.weather.still_air(steps.mean_density_kg_per_m3)
            air_factor = hover_power(self._physics(payload_kg)) / hover_power(in_still_air)

        def energy_wh_in(wind_mps: Wind) -> float:
            if steps is None:
                return motion.power_in(self._physics(payload_kg, wind_mps)).energy_wh
            added_mps = np.append(np.subtract(wind_mps, stated_wind_mps), 0.0)
            return steps.power(motion.power_in, added_mps)[0].energy_wh

        energy_wh, wind_mps, wind_std = over_winds(
            energy_wh_in, stated_wind_mps, logged.usual_wind_m_per_s
        )
        energy_wh, duration_s = tracking.ratio * energy_wh, float(power.steps_s.sum())
        summary = FlightSummary(
            air_factor * energy_wh,
            duration_s,
            payload_kg,
            wind_mps,
            motion.mean_speed_mps,
            wind_std,
        )
        model, ratio, std = self.flights_correction(summary, time.time())
        if is_on_ground(motion.start_height_m):  # the rotors must spin up
            energy_wh += logged.take_off_wh
        ratio *= energy_wh / power.energy_wh
        return EnergyCorrection(model, ratio, math.hypot(std, tracking.relative_std))
