"""The acceleration to send with each setpoint, so that the aircraft follows the plan.

Neither autopilot knows of drag, or of its own attitude lag. So the acceleration is changed by the
inverse of the controller's response to both. Position, velocity and yaw are sent as planned. The
drag of a steady wind on a hover is left to the autopilot's integrator, so at rest nothing is added.
"""

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.controller import ControllerParameters, horizontal, limited
from mfrl_planner.autopilot.stream_limits import controllers_of
from mfrl_planner.compiled.algebra import norm, put, vector, zero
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
LONGEST_FILTER_STEP_S = 0.02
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
        self._offset = np.zeros((4, 3))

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
    """The setpoints of a whole trajectory, from its start to the first at or after its end."""
    feed_forward = FeedForward(vehicle, physics_of(vehicle, payload_kg, wind_mps))
    return feed_forward.setpoints(trajectory.states(stream_times_s(trajectory, period_s)), period_s)


def stream_times_s(trajectory: Trajectory, period_s: float = STREAM_PERIOD_S) -> Floats:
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
def _through_ardupilot(
    controller: ControllerParameters, missing: Vec3, jerk: Vec3, step_s: float, offset: Floats
) -> Vec3:
    """The acceleration to add, so that the PID supplies the command that is `missing`.

    ArduPilot's setpoint filter cancels a steady extra acceleration, and shifts its output by an
    offset e instead. The PID answers e, so e is solved from its law:
    (1 + Kd) e'' + (Kv + Kd Kp) e' + (Kv Kp + Ki) e + Ki Kp (integral of e) = missing.
    `offset` holds that integral, e, e' and e''. The offset gets only the jerk that the plan leaves,
    because the filter overshoots once it has been at its jerk limit.
    """
    kp, kv = controller.position_gain, controller.velocity_gain
    ki, kd = controller.integral_gain, controller.derivative_gain
    integral, shift, rate = load(offset, 0), load(offset, 1), load(offset, 2)
    feedback = (kv + kd * kp) * rate + (kv * kp + ki) * shift + (ki * kp) * integral
    wanted = (missing - feedback) * (1 / (1 + kd)) - load(offset, 3)
    most_mps3 = max(FILTER_JERK_SHARE * controller.jerk_mps3, norm(jerk))
    curvature = (
        load(offset, 3) + limited(wanted + jerk * step_s, most_mps3 * step_s) - jerk * step_s
    )
    store(offset, 3, curvature)
    store(offset, 2, rate + curvature * step_s)
    store(offset, 1, shift + load(offset, 2) * step_s)
    store(offset, 0, integral + load(offset, 1) * step_s)
    gain = controller.jerk_mps3 / controller.correction_mps2
    return curvature + gain * rate + (gain**2 / 2) * shift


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
    steps = max(int(np.ceil(period_s / LONGEST_FILTER_STEP_S - 1e-9)), 1)
    for row, state in enumerate(states):
        velocity, acceleration, jerk = vector(state[1]), vector(state[2]), vector(state[3])
        # The tilt is commanded early, by its lag. The thrust answers at once.
        later = _needed_command(
            physics, velocity + lag_s * acceleration, acceleration + lag_s * jerk
        )
        missing = horizontal(later - hover - acceleration)
        if controller.is_ardupilot:
            added = _through_ardupilot(
                controller, missing, horizontal(jerk), period_s / steps, offset
            )
            for _ in range(steps - 1):
                _through_ardupilot(controller, missing, horizontal(jerk), period_s / steps, offset)
        else:
            upward = _needed_command(physics, velocity, acceleration).z - hover.z - acceleration.z
            added = missing + horizontal(acceleration) * controller.derivative_gain
            added += vec(0.0, 0.0, upward)
        put(sent[row, 2], acceleration + added)
