"""A point mass under the autopilot's position controller, and the record of its flight.

Both firmwares slow their setpoint when the aircraft falls behind it, so drag and wind change the
duration of a mission. The height is taken to follow its setpoint exactly.
"""

import math

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.controller import horizontal, limited
from mfrl_planner.autopilot.mission_mode.tuning import Tuning
from mfrl_planner.compiled.algebra import TINY, norm, put, vector, zero
from mfrl_planner.compiled.jit import inlined, inner
from mfrl_planner.compiled.records import Record, Triple
from mfrl_planner.compiled.vectors import Vec3, vec
from mfrl_planner.vehicle.physics import GRAVITY_MPS2, Physics, air_velocity, axis_force

# The columns of a sample.
TIME, TARGET, POSITION, VELOCITY, COLUMNS = 0, 1, 2, 5, 8
# A sample is taken whenever the motion has changed by this much.
SAMPLE_MPS, SAMPLE_MPS2 = 1.0, 0.4
STEADY_MPS2 = 0.01
LIFT_OFF_MPS = 0.35  # the setpoint is already rising this fast as the aircraft leaves the ground
MAX_STEPS = 200_000  # towards one target; an aircraft that needs more is making no progress


class PointMass(Record):
    """The state of the simulation."""

    time_s: float
    position_m: Triple
    velocity_mps: Triple
    acceleration_mps2: Triple
    yaw_rad: float
    thrust_mps2: Triple  # horizontal
    integral_mps2: Triple
    saturated: bool  # whether the tilt is at its limit
    setpoint_m: Triple
    setpoint_mps: Triple
    time_scale: float  # the rate of the setpoint's clock
    target: int
    samples: int  # how many were taken, which may be more than there was room for
    sampled_mps: Triple
    sampled_mps2: Triple


@inlined
def unit(value: Vec3) -> Vec3:
    """Return the vector's direction, or zero for a zero vector."""
    return value * (1 / (norm(value) + TINY))


@inlined
def _drag_mps2(physics: Physics, velocity: Vec3) -> Vec3:
    force = axis_force(physics, air_velocity(physics, horizontal(velocity)), zero())
    return horizontal(force) * (1 / physics.mass_kg)


@inner
def take_sample(body: PointMass, samples: Floats) -> None:
    """Append the present state to `samples`, if there is room."""
    if body.samples < len(samples):
        row = samples[body.samples]
        row[TIME], row[TARGET] = body.time_s, body.target
        put(row[POSITION:], vector(body.position_m))
        put(row[VELOCITY:], vector(body.velocity_mps))
    body.samples += 1
    put(body.sampled_mps, vector(body.velocity_mps))
    put(body.sampled_mps2, vector(body.acceleration_mps2))


@inner
def place(physics: Physics, body: PointMass, position: Vec3, velocity: Vec3) -> None:
    """Put the aircraft and its setpoint in this steady state."""
    put(body.position_m, position)
    put(body.setpoint_m, position)
    put(body.velocity_mps, velocity)
    put(body.setpoint_mps, velocity)
    put(body.acceleration_mps2, zero())
    put(body.thrust_mps2, _drag_mps2(physics, velocity))
    put(body.integral_mps2, vector(body.thrust_mps2))
    body.time_scale = 1.0


@inner
def follow(
    physics: Physics,
    tuning: Tuning,
    body: PointMass,
    samples: Floats,
    position: Vec3,
    velocity: Vec3,
    acceleration: Vec3,
) -> None:
    """Fly one step, at the end of which the setpoint has this position and velocity."""
    step_s, before = tuning.step_s, horizontal(vector(body.velocity_mps))
    lag = horizontal(vector(body.setpoint_m) - vector(body.position_m))
    wanted = limited(
        horizontal(vector(body.setpoint_mps)) + lag * tuning.position_gain, tuning.top_mps
    )
    error = wanted - before
    command = horizontal(acceleration) * tuning.feed_forward_gain + error * tuning.velocity_gain
    command = command + vector(body.integral_mps2)

    # The tilt is a first-order lag. Its step is implicit, so that any derivative gain is stable.
    share, drag = step_s / (step_s + tuning.attitude_lag_s), _drag_mps2(physics, before)
    thrust = vector(body.thrust_mps2) * (1 - share) + command * share
    thrust = drag + (thrust - drag) * (1 / (1 + share * tuning.derivative_gain))
    max_mps2 = GRAVITY_MPS2 * math.tan(tuning.tilt_rad)
    body.saturated = norm(thrust) > max_mps2
    thrust = limited(thrust, max_mps2)
    if not body.saturated:
        integral = vector(body.integral_mps2) + error * (tuning.integral_gain * step_s)
        put(body.integral_mps2, integral)

    after = before + (thrust - drag) * step_s
    climb = vec(0.0, 0.0, position.z - body.position_m[2])
    moved = vector(body.position_m) + (before + after) * (step_s / 2) + climb
    after = after + climb * (1 / step_s)
    put(body.acceleration_mps2, (after - vector(body.velocity_mps)) * (1 / step_s))
    put(body.position_m, moved)
    put(body.velocity_mps, after)
    put(body.thrust_mps2, thrust)
    put(body.setpoint_m, position)
    put(body.setpoint_mps, velocity)
    body.time_s += step_s
    if (
        norm(after - vector(body.sampled_mps)) > SAMPLE_MPS
        or norm(vector(body.acceleration_mps2) - vector(body.sampled_mps2)) > SAMPLE_MPS2
    ):
        take_sample(body, samples)


@inlined
def is_steady(body: PointMass) -> bool:
    """Return whether the aircraft has settled behind its setpoint."""
    lag = vector(body.setpoint_m) - vector(body.position_m)
    slip = vector(body.setpoint_mps) - vector(body.velocity_mps)
    follows = body.saturated or norm(lag) + norm(slip) < 0.05
    return follows and norm(vector(body.acceleration_mps2)) < STEADY_MPS2


@inlined
def steady_velocity(body: PointMass) -> Vec3:
    """Return the velocity that a steady aircraft will keep."""
    return vector(body.velocity_mps) if body.saturated else vector(body.setpoint_mps)


@inner
def skip(body: PointMass, samples: Floats, velocity: Vec3, duration_s: float) -> None:
    """Pass over steady flight in one step."""
    take_sample(body, samples)
    put(body.position_m, vector(body.position_m) + velocity * duration_s)
    put(body.setpoint_m, vector(body.setpoint_m) + velocity * duration_s)
    body.time_s += duration_s
    take_sample(body, samples)
