"""Braking from any attitude and speed to a hover, and whether there is room to do so."""

import math

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.algebra import cross, dot, norm, vector
from mfrl_planner.compiled.jit import kernel
from mfrl_planner.compiled.records import Table
from mfrl_planner.compiled.vectors import vec
from mfrl_planner.racing.geometry import geometry_of, initial_progress
from mfrl_planner.racing.policy import RaceDomain
from mfrl_planner.racing.progress import HIT_GATE, HIT_GROUND, LEFT_TRACK, NONE, update_progress
from mfrl_planner.simulation.fleet import Fleet
from mfrl_planner.simulation.physics.attitude import axes_of, in_body, quaternion
from mfrl_planner.simulation.setting import setting_of
from mfrl_planner.vehicle.physics import GRAVITY_MPS2

VERTICAL_GAIN_PER_S, HORIZONTAL_GAIN_PER_S, TILT_GAIN_PER_S = 6.0, 3.5, 12.0
MIN_LIFT_MPS2, MIN_THRUST_MPS2 = 0.5 * GRAVITY_MPS2, 0.1 * GRAVITY_MPS2
HOVER_SPEED_MPS = 0.5
PREDICTION_STEP_S, MAX_PREDICTION_S, MAX_DELAY_S = 0.02, 3.0, 0.1
SPARE_M = 0.2  # for what the prediction misses, such as a mass or drag that is not declared


@kernel
def braking_command(
    aircraft: Table, max_thrust_mps2: float, top_rate_rad_per_s: float
) -> tuple[float, float, float, float]:
    """Return thrust over mass and body rates that stop the first aircraft.

    Arresting the descent comes first, and the horizontal speed gets the thrust that is left.
    It does not use the position, which may have jumped.
    """
    velocity = vector(aircraft[0].velocity_mps)
    axes = axes_of(quaternion(aircraft[0].attitude_xyzw))
    lift = GRAVITY_MPS2 - VERTICAL_GAIN_PER_S * velocity.z
    lift = min(max(lift, MIN_LIFT_MPS2), max_thrust_mps2)
    max_across = math.sqrt(max(max_thrust_mps2**2 - lift**2, 0.0))
    gain = min(HORIZONTAL_GAIN_PER_S, max_across / (math.hypot(velocity.x, velocity.y) + 1e-9))
    wanted = vec(-gain * velocity.x, -gain * velocity.y, lift)
    # While it turns, thrust that points upward at all is used to hold the height.
    thrust = dot(wanted, axes.z)
    if axes.z.z > 0:
        thrust = max(thrust, min(lift / axes.z.z, max_thrust_mps2 * min(3 * axes.z.z, 1.0)))
    thrust = min(max(thrust, MIN_THRUST_MPS2), max_thrust_mps2)
    wanted_in_body = in_body(axes, wanted)
    axis = cross(vec(0.0, 0.0, 1.0), wanted_in_body)
    rate = min(TILT_GAIN_PER_S * math.atan2(norm(axis), wanted_in_body.z), top_rate_rad_per_s)
    if norm(axis) < 1e-9:  # aligned, or exactly inverted, where any axis will do
        return thrust, rate, 0.0, 0.0
    return thrust, rate * axis.x / norm(axis), rate * axis.y / norm(axis), 0.0


class BrakingController:
    """The braking law for one vehicle and track, and a simulation of it."""

    def __init__(self, domain: RaceDomain, thrust_to_weight: float) -> None:
        self._limits = thrust_to_weight * GRAVITY_MPS2, min(domain.top_rates_rad_per_s[:2])
        self._geometry = geometry_of(domain.track, domain.vehicle, SPARE_M)
        self._fleet = Fleet(setting_of(domain.vehicle), [0.0, 0.0, 0.0, 0.0], soc=domain.soc[0])
        self._hovering = self._fleet.aircraft.copy()

    def command(self, aircraft: Table) -> Floats:
        """Return thrust over mass in m/s2, and three body rates in rad/s."""
        return np.array(braking_command(aircraft, *self._limits))

    def has_room(self, aircraft: Table, last_command: Floats, delay_s: float = 0.0) -> bool:
        """Predict whether braking now stays on the track, clear of the ground and every gate.

        `delay_s` is the age of the aircraft's state. The last command has acted since then.
        """
        model = self._fleet.aircraft
        model[:] = self._hovering
        for name in ("position_m", "velocity_mps", "attitude_xyzw"):
            model[name] = aircraft[name]
        model["rates_rad_per_s"] = last_command[1:]
        model["rotor_speeds_rad_per_s"] *= math.sqrt(max(last_command[0], 0.0) / GRAVITY_MPS2)
        progress = initial_progress(model, 0.0, 0.0)
        if delay_s > 0:
            self._fleet.hold_rates(last_command[0], last_command[1:], min(delay_s, MAX_DELAY_S))
        for _ in range(round(MAX_PREDICTION_S / PREDICTION_STEP_S)):
            command = self.command(model)
            self._fleet.hold_rates(command[0], command[1:], PREDICTION_STEP_S)
            update_progress(self._geometry, model, progress)
            if progress["fault"][0] in (HIT_GATE, HIT_GROUND, LEFT_TRACK):
                return False
            progress["fault"] = NONE  # it need not pass a gate
            if math.hypot(*model["velocity_mps"][0]) < HOVER_SPEED_MPS:
                break
        return True
