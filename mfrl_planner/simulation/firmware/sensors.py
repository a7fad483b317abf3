"""The IMU, magnetometer and barometer. Sizes are standard deviations."""

import math
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.algebra import norm, vector
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.compiled.records import Record, Triple
from mfrl_planner.compiled.vectors import Vec3, vec
from mfrl_planner.mission.geodesy import Home
from mfrl_planner.simulation.physics.attitude import axes_of, in_body, quaternion
from mfrl_planner.simulation.physics.plant import Plant
from mfrl_planner.simulation.physics.state import Aircraft, put
from mfrl_planner.vehicle.physics import GRAVITY_MPS2

# Densities, so that both firmwares get the same noise at their different sample rates.
ACCEL_NOISE_MPS2_PER_ROOT_HZ = 0.002
GYRO_NOISE_RAD_PER_S_PER_ROOT_HZ = 1e-4
ACCEL_VIBRATION_MPS2_PER_ROOT_HZ = 0.02  # in hover; it grows with the thrust
GYRO_VIBRATION_RAD_PER_S_PER_ROOT_HZ = 6e-4
ACCEL_BIAS_MPS2 = 0.03  # what a calibration leaves, constant through a flight
GYRO_BIAS_RAD_PER_S = 0.001
MAG_NOISE_GAUSS = 0.003
BARO_NOISE_M = 0.1
MAX_SHOCK_MPS2 = 80.0  # a harder shock is spread over several samples, as the IMU's mount does
DRAWS = 10  # standard normal numbers for each sample


class SensorModel(Record):
    """The constants and biases of the simulated sensors, and the state of the IMU's mount."""

    per_root_step: float  # from a density to the deviation of one sample
    thrust_share: float  # of the hover thrust, for each (rad/s)^2 of a rotor
    accel_bias_mps2: Triple
    gyro_bias_rad_per_s: Triple
    field_gauss: Triple  # east, north, up
    unsensed_mps2: Triple  # the part of a shock that later samples will report


class SensorSample(NamedTuple):
    """Vectors are forward, right, down, as both firmwares take them."""

    accel_mps2: Vec3
    gyro_rad_per_s: Vec3
    field_gauss: Vec3
    baro_height_m: float


def sensor_model(plant: Plant, home: Home, step_s: float, seed: int) -> SensorModel:
    """Return the sensors of this aircraft at this place, with biases drawn from `seed`."""
    random, physics = np.random.default_rng([seed, 1]), plant.physics
    return SensorModel.of(
        per_root_step=1 / math.sqrt(step_s),
        thrust_share=physics.thrust_coefficient / (physics.mass_kg * GRAVITY_MPS2),
        accel_bias_mps2=random.normal(0, ACCEL_BIAS_MPS2, 3),
        gyro_bias_rad_per_s=random.normal(0, GYRO_BIAS_RAD_PER_S, 3),
        field_gauss=_earth_field_gauss(home),
        unsensed_mps2=np.zeros(3),
    )


def _earth_field_gauss(home: Home) -> Floats:
    """The firmware checks its compass against a world magnetic model, so this must follow one."""
    from pymavlink.mavextra import get_mag_field_ef

    latitude_deg = min(max(home.latitude_deg, -89.9), 89.9)  # the table leaves out its edges
    *angles_deg, strength = get_mag_field_ef(latitude_deg, min(home.longitude_deg, 179.9))
    declination, dip = np.radians(angles_deg)
    level = np.cos(dip) * np.array([np.sin(declination), np.cos(declination)])
    return strength * np.array([*level, -np.sin(dip)])


@inlined
def _forward_right_down(forward_left_up: Vec3) -> Vec3:
    return vec(forward_left_up.x, -forward_left_up.y, -forward_left_up.z)


@inlined
def sample_sensors(model: SensorModel, aircraft: Aircraft, draws: Floats) -> SensorSample:
    """One sample, with the noise of `DRAWS` standard normal numbers."""
    axes, load = axes_of(quaternion(aircraft.attitude_xyzw)), 0.0
    for speed in aircraft.rotor_speeds_rad_per_s:
        load += model.thrust_share * speed * speed
    accel_std = math.hypot(ACCEL_NOISE_MPS2_PER_ROOT_HZ, load * ACCEL_VIBRATION_MPS2_PER_ROOT_HZ)
    gyro_std = math.hypot(
        GYRO_NOISE_RAD_PER_S_PER_ROOT_HZ, load * GYRO_VIBRATION_RAD_PER_S_PER_ROOT_HZ
    )

    pending = vector(aircraft.acceleration_mps2) + vector(model.unsensed_mps2)
    sensed = pending * (MAX_SHOCK_MPS2 / max(norm(pending), MAX_SHOCK_MPS2))
    put(model.unsensed_mps2, pending - sensed)

    accel = in_body(axes, sensed + vec(0.0, 0.0, GRAVITY_MPS2)) + vector(model.accel_bias_mps2)
    gyro = vector(aircraft.rates_rad_per_s) + vector(model.gyro_bias_rad_per_s)
    field = in_body(axes, vector(model.field_gauss))
    return SensorSample(
        _forward_right_down(accel + (accel_std * model.per_root_step) * vector(draws)),
        _forward_right_down(gyro + (gyro_std * model.per_root_step) * vector(draws[3:])),
        _forward_right_down(field + MAG_NOISE_GAUSS * vector(draws[6:])),
        aircraft.position_m[2] + BARO_NOISE_M * draws[9],
    )
