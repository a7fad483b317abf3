"""The built-in physics as a firmware drives it, with ground contact at every step."""

import math
from collections.abc import Callable

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.battery.circuit import Pack
from mfrl_planner.compiled.algebra import vector
from mfrl_planner.compiled.jit import inlined, kernel
from mfrl_planner.compiled.vectors import Vec3, vec
from mfrl_planner.simulation.firmware.bridges.esc import Outputs, ThrustCurve, apply_outputs
from mfrl_planner.simulation.firmware.site import FlightSite
from mfrl_planner.simulation.physics.attitude import Quaternion, axes_of, quaternion, rotated
from mfrl_planner.simulation.physics.dynamics import advance, step_of
from mfrl_planner.simulation.physics.plant import Plant
from mfrl_planner.simulation.physics.state import Aircraft, put, put_attitude
from mfrl_planner.vehicle.physics import GRAVITY_MPS2

LEG_RATE_RAD_PER_S = 40.0  # the natural frequency of the legs, which are critically damped
LEG_SAG_M = GRAVITY_MPS2 / LEG_RATE_RAD_PER_S**2
LEVELLING_PER_S = 15.0
Exchange = Callable[[], None]  # sends the sensors to the firmware, and waits for its outputs


class BuiltinPhysics:
    """The built-in physics. The aircraft begins at the site's start, with its motors off."""

    def __init__(
        self, plant: Plant, pack: Pack, soc: float, site: FlightSite, step_s: float
    ) -> None:
        self.plant, self.pack, self.site, self.step_s = plant, pack, site, step_s
        self.table = np.zeros(1, Aircraft.dtype)
        self.aircraft: Aircraft = self.table[0]
        self.aircraft.position_m[:] = site.start_m
        self.aircraft.attitude_xyzw[2:] = math.sin(site.yaw_rad / 2), math.cos(site.yaw_rad / 2)
        self.aircraft.soc = soc

    def set_wind(self, wind_mps: Floats) -> None:
        """Set the wind: east, north and up."""
        self.plant.physics.wind_mps[:] = wind_mps

    def run(self, steps: int, curve: ThrustCurve, outputs: Outputs, exchange: Exchange) -> None:
        """Take `steps` steps. After each, call `exchange`, which updates `outputs` in place."""
        plant, pack, aircraft, step_s = self.plant, self.pack, self.aircraft, self.step_s
        ground_m = self.site.ground_m(*aircraft.position_m[:2].tolist())
        for _ in range(steps):
            _step(plant, pack, curve, outputs, aircraft, step_s, ground_m)
            exchange()

    def close(self) -> None:
        """The built-in physics holds nothing to release."""


@inlined
def _rest_on_legs(
    aircraft: Aircraft, position: Vec3, velocity: Vec3, attitude: Quaternion, step_s: float
) -> None:
    """Redo a step from the state given: the feet grip, and the legs level the body.

    The rates and accelerations stay consistent with the motion, since an estimator integrates them.
    """
    grip = -LEG_RATE_RAD_PER_S
    acceleration = vec(grip * velocity.x, grip * velocity.y, aircraft.acceleration_mps2[2])
    axes = axes_of(attitude)
    rates = LEVELLING_PER_S * vec(-axes.y.z, axes.x.z, 0.0)
    put(aircraft.position_m, position + step_s * (velocity + (0.5 * step_s) * acceleration))
    put(aircraft.velocity_mps, velocity + step_s * acceleration)
    put(aircraft.acceleration_mps2, acceleration)
    put_attitude(aircraft, rotated(attitude, step_s * rates))
    put(aircraft.rates_rad_per_s, rates)
    aircraft.angular_acceleration_rad_per_s2[:] = 0.0


@kernel
def _step(
    plant: Plant,
    pack: Pack,
    curve: ThrustCurve,
    outputs: Outputs,
    aircraft: Aircraft,
    step_s: float,
    ground_m: float,
) -> None:
    position, velocity = vector(aircraft.position_m), vector(aircraft.velocity_mps)
    attitude = quaternion(aircraft.attitude_xyzw)
    apply_outputs(plant, curve, outputs, aircraft)
    advance(plant, pack, step_of(plant, step_s), aircraft)
    compression_m = ground_m + LEG_SAG_M - position.z
    if compression_m > 0:
        support_mps2 = LEG_RATE_RAD_PER_S * (LEG_RATE_RAD_PER_S * compression_m - 2 * velocity.z)
        aircraft.acceleration_mps2[2] += max(support_mps2, 0.0)
        _rest_on_legs(aircraft, position, velocity, attitude, step_s)
