"""The energy of a logged flight, forecast from its motion and payload alone."""

import math
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.energy.forecast import NORMAL_90, power_std
from mfrl_planner.energy.model import EnergyModel
from mfrl_planner.energy.real_flights import FlightSummary, Wind, over_winds
from mfrl_planner.errors import LogError
from mfrl_planner.logs.log import FlightLog
from mfrl_planner.logs.motion import Motion, MotionSamples, motion_of
from mfrl_planner.logs.replay import modelled_power
from mfrl_planner.logs.wind import rms_speed, wind_along
from mfrl_planner.simulation.physics.plant import plant_of
from mfrl_planner.vehicle import Vehicle
from mfrl_planner.vehicle.physics import Physics

GAP_STD = 0.25  # of the power through a gap, where the motion is a guess
GROUND_STD = 0.5  # of the power on the ground, where the motors may idle or not
MAX_PAYLOAD_SHARE = 5.0  # of the aircraft's mass
MAX_INTERVAL_RATIO = 100.0  # its high end over its low


class EnergyPrediction(NamedTuple):
    """The forecast energy of a whole log, at the battery's terminals."""

    energy_wh: float
    energy_wh_interval: tuple[float, float]  # 90 %
    forecast_model: str
    airborne_s: float
    wind_mps: float | None  # its rms speed, where the attitude shows it


def check_payload(name: str, samples: MotionSamples, vehicle: Vehicle) -> None:
    """Raise `LogError` if the payload of the log called `name` is implausible for the vehicle."""
    payload_kg, mass_kg = samples.payload_kg.max(), vehicle.airframe.mass_kg
    if payload_kg > MAX_PAYLOAD_SHARE * mass_kg:
        raise LogError(
            f"{name}: no aircraft of {mass_kg:g} kg lifts its payload of {payload_kg:g} kg; "
            "check the mass, or name the payload's unit, as in payload_g"
        )


def spin_up_wh(motion: Motion, take_off_wh: float, spin_up_w: float | None) -> float:
    """Return the energy of spinning up on the ground: from its duration if known, else as usual."""
    if spin_up_w is None or motion.spin_up_s is None:
        return motion.take_offs * take_off_wh
    return spin_up_w * motion.spin_up_s / 3600


def mean_speed_mps(samples: MotionSamples) -> float:
    """Return the mean speed over the ground."""
    return samples.mean(np.linalg.norm(samples.velocity_mps, axis=1))


def summarise_motion(
    physics: Physics, samples: MotionSamples, wind_mps: Floats | None, usual_wind_mps: float
) -> FlightSummary:
    """Return the modelled energy and mean conditions of logged motion.

    `wind_mps` has a row for each sample. If it is None, the usual wind may come from any direction.
    """

    def energy_wh_in(wind: Floats | Wind) -> float:
        each_mps = np.zeros_like(samples.velocity_mps)
        each_mps[:, :2] = np.asarray(wind)[..., :2]
        return float(samples.step_s @ modelled_power(physics, samples, each_mps)) / 3600

    if wind_mps is None:
        energy_wh, wind_speed_mps, std = over_winds(energy_wh_in, (0.0, 0.0), usual_wind_mps)
    else:
        wind_speed_mps = rms_speed(samples, wind_mps)
        energy_wh, std = energy_wh_in(wind_mps), 0.0
    speed_mps = mean_speed_mps(samples)
    airborne_s, payload_kg = float(samples.step_s.sum()), samples.mean(samples.payload_kg)
    return FlightSummary(energy_wh, airborne_s, payload_kg, wind_speed_mps, speed_mps, std)


class EnergyPredictor:
    """Forecasts the energy of one vehicle's logged flights, with its `EnergyModel`."""

    def __init__(self, vehicle: Vehicle) -> None:
        self._vehicle, self._plant = vehicle, plant_of(vehicle)
        self._model = EnergyModel(vehicle)

    def predict(self, log: FlightLog) -> EnergyPrediction:
        """Forecast a log's energy from its motion and payload, without reading its battery data.

        Raises:
            LogError: The motion is unusable, or it or the payload is implausible for the vehicle.
        """
        motion = motion_of(log)
        check_payload(log.name, motion.samples, self._vehicle)
        prediction = self.of_motion(motion, self.wind_in(motion))
        low_wh, high_wh = prediction.energy_wh_interval
        if not high_wh < MAX_INTERVAL_RATIO * low_wh:
            raise LogError(
                f"{log.name}: its motion is too unlike the flights that the vehicle was fitted "
                "to; check the units of its time and velocity"
            )
        return prediction

    def wind_in(self, motion: Motion) -> Floats | None:
        """Return the wind at each sample. It is None without an attitude, or a fitted drag."""
        flights = self._vehicle.flights
        if motion.has_attitude and flights and flights.level_rad:
            return wind_along(self._plant, flights.level_rad, motion.samples)
        return None

    def of_motion(self, motion: Motion, wind_mps: Floats | None) -> EnergyPrediction:
        """Like `predict`, for extracted motion and the wind at each sample (None if unknown)."""
        vehicle, flights = self._vehicle, self._vehicle.flights
        usual_mps = flights.usual_wind_m_per_s if flights else 0.0
        summary = summarise_motion(self._plant.physics, motion.samples, wind_mps, usual_mps)
        ground_wh = (flights.ground_w if flights else vehicle.power.avionics_w) * motion.ground_s
        ground_wh /= 3600
        energy_wh = summary.energy_wh + ground_wh
        if flights:
            energy_wh += spin_up_wh(motion, flights.take_off_wh, flights.spin_up_w)
        correction = self._model.flights_correction(summary, motion.start_unix_s)
        unlogged_stds = GAP_STD * motion.gap_share, GROUND_STD * ground_wh / energy_wh
        std = math.hypot(power_std(vehicle, correction), *unlogged_stds)
        spread = math.exp(min(NORMAL_90 * std, math.log(MAX_INTERVAL_RATIO)))
        energy_wh *= correction.ratio
        return EnergyPrediction(
            energy_wh,
            (energy_wh / spread, energy_wh * spread),
            correction.model,
            summary.airborne_s,
            None if wind_mps is None else summary.wind_mps,
        )
