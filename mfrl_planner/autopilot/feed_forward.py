"""What to add to each setpoint, so that the aircraft follows the plan.

Neither autopilot knows of drag, or of its own attitude lag. PX4 adds a setpoint's acceleration to
its command, so both go there. ArduPilot's setpoint filter would cancel that, so it is sent a path
that is shifted by the error that it would make. The drag of a steady wind on a hover is left to the
autopilot's integrator, so at rest nothing is added.
"""

import math

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.controller import ControllerParameters, clipped, horizontal
from mfrl_planner.autopilot.stream_limits import controllers_of
from mfrl_planner.compiled.algebra import dot, put, vector, zero
from mfrl_planner.compiled.jit import inlined, kernel
from mfrl_planner.compiled.vectors import Vec3, load, store, vec
from mfrl_planner.trajectory.polynomial import Trajectory
from mfrl_planner.vehicle.description import Vehicle
from mfrl_planner.vehicle.physics import (
    GRAVITY_MPS2,
    Physics,
    air_velocity,
    axis_force,
    physics_of,
    thrust_along,
)

STREAM_PERIOD_S = 0.02
MAX_FILTER_STEP_S = 0.02
FILTER_JERK_SHARE = 0.95


class FeedForward:
    """Turns a plan's states into setpoints, in order. For an `ideal` autopilot it changes nothing.

    A vehicle that names no autopilot gets ArduPilot's, which also helps PX4. PX4's would push
    ArduPilot off the path.
    """

    def __init__(self, vehicle: Vehicle, physics: Physics) -> None:
        """`physics` has the payload and the wind. It may be replaced in flight."""
        self.physics = physics
        self._controller = next(iter(controllers_of(vehicle)), None)
        self._offset = np.zeros((5, 3))

    def setpoints(self, states: Floats, period_s: float) -> Floats:
        """From `states[n, order, axis]`, up to jerk, to the same up to acceleration.

        The axes are x, y, z and yaw. The states are `period_s` apart, and follow those of the
        last call.
        """
        sent = states[:, :3].copy()
        if self._controller is not None:
            states = np.ascontiguousarray(states)
            _add_feed_forward(self._controller, self.physics, states, period_s, self._offset, sent)
        return sent


def setpoint_stream(
    vehicle: Vehicle,
    trajectory: Trajectory,
    payload_kg: float = 0.0,
    wind_mps: tuple[float, float] = (0.0, 0.0),
    period_s: float = STREAM_PERIOD_S,
) -> Floats:
    """Return a trajectory's setpoints, with the feed-forward that the vehicle's autopilot needs.

    Args:
        vehicle: The vehicle, whose `autopilot` section selects the feed-forward.
        trajectory: The planned trajectory.
        payload_kg: The mass that is carried.
        wind_mps: The air's velocity, east and north.
        period_s: The time between setpoints.

    Returns:
        An array `[time, order, axis]` of position, velocity and acceleration in x, y, z and yaw,
            from the start to the first setpoint at or after the end.

    Raises:
        VehicleError: If an autopilot parameter is unknown or out of range.
    """
    feed_forward = FeedForward(vehicle, physics_of(vehicle, payload_kg, wind_mps))
    return feed_forward.setpoints(trajectory.states(stream_times_s(trajectory, period_s)), period_s)


def stream_times_s(trajectory: Trajectory, period_s: float = STREAM_PERIOD_S) -> Floats:
    """Return the multiples of `period_s`, from 0 to the first at or after the trajectory's end."""
    return period_s * np.arange(np.ceil(trajectory.duration_s / period_s - 1e-9) + 1)


@inlined
def _needed_command(physics: Physics, velocity: Vec3, acceleration: Vec3) -> Vec3:
    """The acceleration command that gives this motion its tilt and its vertical thrust."""
    airflow = air_velocity(physics, velocity)
    force = axis_force(physics, airflow, acceleration)
    lift_n = max(force.z, 0.2 * physics.mass_kg * GRAVITY_MPS2)
    force_n = (force.x**2 + force.y**2 + lift_n**2) ** 0.5
    thrust_n = thrust_along(physics, force_n, force * (1 / force_n), airflow)
    upward = thrust_n * lift_n / (force_n * physics.mass_kg) - GRAVITY_MPS2
    return horizontal(force) * (GRAVITY_MPS2 / lift_n) + vec(0.0, 0.0, upward)


@inlined
def _share_that_fits(start: Vec3, step: Vec3, radius: float) -> float:
    """The most of the step that ends within the radius of zero, or else the nearest to that."""
    squared = dot(step, step) + 1e-30
    nearest = -dot(start, step) / squared
    reach = math.sqrt(max(nearest**2 + (radius**2 - dot(start, start)) / squared, 0.0))
    return clipped(nearest + reach, 0.0, 1.0)


@inlined
def _advance_offset(
    controller: ControllerParameters, missing: Vec3, jerk: Vec3, step_s: float, offset: Floats
) -> None:
    """Step the shift e of the path, for which ArduPilot's PID supplies the `missing` command.

    By the PID's law, (1 + Kd) e'' + (Kv + Kd Kp) e' + (Kv Kp + Ki) e + Ki Kp (integral of e) is
    that command. `offset` holds the integral, e, e', e'' and the command so far. The shift gets
    only the jerk that the plan leaves: the setpoint filter overshoots after being at its limit.
    """
    kp, kv = controller.position_gain, controller.velocity_gain
    ki, kd = controller.integral_gain, controller.derivative_gain
    integral, shift, rate = load(offset, 0), load(offset, 1), load(offset, 2)
    feedback = (kv + kd * kp) * rate + (kv * kp + ki) * shift + (ki * kp) * integral
    taken, per_mass = load(offset, 4), 1 / (1 + kd)
    # Only the input is held back, never the feedback, so the shift stays bounded.
    unmoved = (taken - feedback) * per_mass - load(offset, 3) + jerk * step_s
    max_mps2 = FILTER_JERK_SHARE * controller.jerk_mps3 * step_s
    taken += (missing - taken) * _share_that_fits(unmoved, (missing - taken) * per_mass, max_mps2)
    curvature = (taken - feedback) * per_mass
    store(offset, 4, taken)
    store(offset, 3, curvature)
    store(offset, 2, rate + curvature * step_s)
    store(offset, 1, shift + load(offset, 2) * step_s)
    store(offset, 0, integral + load(offset, 1) * step_s)


@kernel
def _add_feed_forward(
    controller: ControllerParameters,
    physics: Physics,
    states: Floats,
    period_s: float,
    offset: Floats,
    sent: Floats,
) -> None:
    hover, lag_s = _needed_command(physics, zero(), zero()), controller.attitude_lag_s
    steps = max(int(np.ceil(period_s / MAX_FILTER_STEP_S - 1e-9)), 1)
    for row, state in enumerate(states):
        velocity, acceleration, jerk = vector(state[1]), vector(state[2]), vector(state[3])
        # The tilt is commanded early, by its lag. The thrust answers at once.
        later = _needed_command(
            physics, velocity + lag_s * acceleration, acceleration + lag_s * jerk
        )
        missing = horizontal(later - hover - acceleration)
        if controller.is_ardupilot:
            for order in range(3):
                put(sent[row, order], vector(state[order]) + load(offset, 1 + order))
            for _ in range(steps):
                _advance_offset(controller, missing, horizontal(jerk), period_s / steps, offset)
        else:
            upward = _needed_command(physics, velocity, acceleration).z - hover.z - acceleration.z
            added = missing + horizontal(acceleration) * controller.derivative_gain
            put(sent[row, 2], acceleration + added + vec(0.0, 0.0, upward))
