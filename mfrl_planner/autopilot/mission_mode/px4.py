"""PX4's mission mode. docs/mission_mode.md describes it.

At every step PX4 chooses a velocity towards its target, and smooths it with limited jerk. It knows
only this target and the next, and always leaves room to stop at the next.
"""

import math

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.controller import clipped, horizontal
from mfrl_planner.autopilot.mission_mode.aircraft import (
    LIFT_OFF_MPS,
    MAX_STEPS,
    STEADY_MPS2,
    PointMass,
    follow,
    is_steady,
    place,
    skip,
    steady_velocity,
    take_sample,
    unit,
)
from mfrl_planner.autopilot.mission_mode.smoothing import (
    AxisState,
    advanced,
    fastest_change,
    stretched,
    total_s,
)
from mfrl_planner.autopilot.mission_mode.targets import LAND, TAKE_OFF, NavTarget
from mfrl_planner.autopilot.mission_mode.tuning import Tuning
from mfrl_planner.compiled.algebra import TINY, dot, norm, vector, zero
from mfrl_planner.compiled.jit import inlined, inner, kernel
from mfrl_planner.compiled.records import Table
from mfrl_planner.compiled.vectors import Vec3, vec
from mfrl_planner.vehicle.physics import Physics

LOOK_AHEAD_M = 5.0  # along the leg, to the point that a turning aircraft steers for
TURNING_COSINE, TURNING_MPS = 0.98, 0.2
YAW_TOLERANCE_RAD = math.radians(12)  # MIS_YAW_ERR
REST_M, REST_MPS = 0.5, 0.2  # a mission that ends in the air is over within these


@kernel
def fly_px4(
    physics: Physics, tuning: Tuning, targets: Table, body: PointMass, samples: Floats
) -> bool:
    """Fly from the first target to the last, and set their `arrival_s`.

    Returns False if the aircraft makes no progress towards the target `body.target`.
    """
    place(physics, body, vector(targets[0].position_m), zero())
    skip(body, samples, zero(), targets[0].hold_s)
    acceleration, straight_mps = zero(), 0.0
    for index in range(1, len(targets)):
        body.target, target = index, targets[index]
        target.arrival_s = math.inf
        if target.kind == TAKE_OFF:
            body.setpoint_mps[2] = LIFT_OFF_MPS
        for step in range(MAX_STEPS + 1):
            if target.arrival_s == math.inf and _is_reached(tuning, target, body):
                target.arrival_s = body.time_s
            left_s = target.arrival_s + target.hold_s - body.time_s
            if left_s <= 1e-9 and _may_leave(target, body, index == len(targets) - 1):
                break
            if step == MAX_STEPS:
                return False
            wanted, straight_mps = _wanted_velocity(tuning, target, body, straight_mps)
            acceleration = _step(physics, tuning, target, body, samples, wanted, acceleration)
            if _turn(tuning, target, body) and is_steady(body) and norm(acceleration) < STEADY_MPS2:
                _skip_steady_flight(tuning, target, body, samples, wanted)
        take_sample(body, samples)
        if target.kind == LAND:
            place(physics, body, vector(target.position_m), zero())
            acceleration = zero()
    return True


@inlined
def _is_reached(tuning: Tuning, target: NavTarget, body: PointMass) -> bool:
    offset = vector(target.position_m) - vector(body.position_m)
    if target.kind == LAND:
        return offset.z >= 0
    near = target.kind == TAKE_OFF or norm(horizontal(offset)) <= target.radius_m + target.loiter_m
    return near and abs(offset.z) <= tuning.vertical_acceptance_m


@inlined
def _may_leave(target: NavTarget, body: PointMass, is_last: bool) -> bool:
    if target.kind == LAND:
        return True
    if abs(_wrapped(target.yaw_rad - body.yaw_rad)) > YAW_TOLERANCE_RAD:  # false for a free yaw
        return False
    offset = vector(target.position_m) - vector(body.position_m)
    return not is_last or (norm(offset) < REST_M and norm(vector(body.velocity_mps)) < REST_MPS)


@inlined
def _wrapped(angle_rad: float) -> float:
    return (angle_rad + math.pi) % math.tau - math.pi


@inlined
def _turn(tuning: Tuning, target: NavTarget, body: PointMass) -> bool:
    """Turn towards the target's yaw, or else towards the target. Return whether that is done."""
    offset, wanted_rad = vector(target.position_m) - vector(body.position_m), target.yaw_rad
    if math.isnan(wanted_rad):
        if norm(horizontal(offset)) <= target.radius_m:
            return True
        wanted_rad = math.atan2(offset.y, offset.x)
    turn_rad, max_rad = (
        _wrapped(wanted_rad - body.yaw_rad),
        tuning.yaw_rate_rad_per_s * tuning.step_s,
    )
    body.yaw_rad += clipped(turn_rad, -max_rad, max_rad)
    return abs(turn_rad) <= max_rad


@inlined
def _speed_to_brake(distance_m: float, end_mps: float, max_mps2: float, jerk_mps3: float) -> float:
    """The speed v from which PX4 brakes to `end_mps`: v^2 - end^2 = 2 a (distance - 2 v a / j)."""
    delay_mps = 2 * max_mps2**2 / jerk_mps3
    root_mps = math.sqrt(delay_mps**2 + 2 * max_mps2 * distance_m + end_mps**2)
    return max(root_mps - delay_mps, end_mps)


@inlined
def _corner_speed(before: Vec3, after: Vec3, max_mps2: float, radius_m: float) -> float:
    """The speed on the arc that leaves each leg at `radius_m` from the corner."""
    cosine = clipped(dot(unit(before), unit(after)), -1.0, 1.0)
    return math.sqrt(max_mps2 * radius_m * math.sqrt((1 + cosine) / (1 - cosine + TINY)))


@inlined
def _level_speed(tuning: Tuning, target: NavTarget, here: Vec3, goal: Vec3, after: Vec3) -> float:
    max_mps2, jerk_mps3 = tuning.acceleration_mps2, tuning.jerk_mps3
    to_goal, onward, passing_mps = horizontal(goal - here), horizontal(after - goal), 0.0
    if norm(onward) >= target.radius_m:
        corner_mps = _corner_speed(to_goal, onward, tuning.corner_mps2, target.radius_m)
        passing_mps = min(corner_mps, _speed_to_brake(norm(onward), 0.0, max_mps2, jerk_mps3))
    return min(target.level_mps, _speed_to_brake(norm(to_goal), passing_mps, max_mps2, jerk_mps3))


@inlined
def _vertical_limits(tuning: Tuning, target: NavTarget, body: PointMass) -> tuple[float, float]:
    """The limits of the vertical speed and acceleration."""
    if target.position_m[2] <= body.setpoint_m[2]:
        return target.descent_mps, tuning.down_mps2
    if (
        target.kind == TAKE_OFF
        and body.position_m[2] - target.start_m[2] < tuning.approach_height_m
    ):
        ramp_mps2 = tuning.take_off_mps / max(tuning.take_off_ramp_s, TINY)
        return min(tuning.take_off_mps, target.climb_mps), min(tuning.up_mps2, ramp_mps2)
    return target.climb_mps, tuning.up_mps2


@inlined
def _vertical_speed(
    tuning: Tuning, target: NavTarget, body: PointMass, goal: Vec3, after: Vec3
) -> float:
    max_mps, max_mps2 = _vertical_limits(tuning, target, body)
    here, passing_mps = vector(body.setpoint_m), 0.0
    if abs(after.z - goal.z) > 1e-3:
        # PX4 measures this corner in the plane of height and distance from its origin.
        before = vec(norm(horizontal(goal)) - norm(horizontal(here)), 0.0, goal.z - here.z)
        onward = vec(norm(horizontal(after)) - norm(horizontal(goal)), 0.0, after.z - goal.z)
        passing_mps = _corner_speed(before, onward, max_mps2, tuning.vertical_acceptance_m)
    braking_mps = _speed_to_brake(abs(goal.z - here.z), passing_mps, max_mps2, tuning.jerk_mps3)
    return min(max_mps, braking_mps)


@inlined
def _landing_speed(tuning: Tuning, target: NavTarget, body: PointMass) -> float:
    over_m = body.position_m[2] - target.position_m[2] - tuning.landing_height_m
    share = clipped(over_m / (tuning.approach_height_m - tuning.landing_height_m + TINY), 0.0, 1.0)
    speed_mps = tuning.landing_mps + share * (tuning.approach_mps - tuning.landing_mps)
    return min(speed_mps, target.descent_mps)


@inner
def _wanted_velocity(
    tuning: Tuning, target: NavTarget, body: PointMass, straight_mps: float
) -> tuple[Vec3, float]:
    """The velocity before smoothing, and the speed last chosen while not turning."""
    here, aircraft = vector(body.setpoint_m), vector(body.position_m)
    start, goal, after = vector(target.start_m), vector(target.position_m), vector(target.next_m)
    if target.kind == LAND:
        velocity = unit(horizontal(goal - here)) * _level_speed(tuning, target, here, goal, goal)
        return velocity - vec(0.0, 0.0, _landing_speed(tuning, target, body)), straight_mps

    # An aircraft that is off the leg first returns to it.
    course = unit(goal - start)
    along_m = dot(course, aircraft - start)
    nearest = start + course * max(along_m, 0.0)
    if dot(course, goal - aircraft) < 0:
        start = aircraft
    elif norm(course) > 0 and norm(aircraft - nearest) > target.radius_m:
        start, goal, after = aircraft, nearest, goal

    level_mps, aim = _level_speed(tuning, target, here, goal, after), goal
    moving, to_goal = horizontal(vector(body.setpoint_mps)), horizontal(goal - here)
    if (
        norm(moving) > TURNING_MPS
        and norm(to_goal) > target.radius_m
        and dot(unit(moving), unit(to_goal)) < TURNING_COSINE
    ):
        course = unit(goal - start)
        nearest = start + course * dot(course, here - start)
        ahead_m2 = max(target.radius_m, LOOK_AHEAD_M) ** 2 - norm(here - nearest) ** 2
        aim = nearest + course * math.sqrt(max(ahead_m2, 0.0))
        level_mps = min(level_mps, straight_mps)
    else:
        straight_mps = level_mps

    vertical_mps = _vertical_speed(tuning, target, body, goal, after)
    velocity = unit(aim - here) * math.hypot(level_mps, vertical_mps)
    # A slow component is limited alone, so that it cannot hold back the other one.
    share = min(level_mps / (norm(horizontal(velocity)) + TINY), 1.0)
    rise_mps = velocity.z if norm(horizontal(velocity)) < 0.5 else velocity.z * share
    flat = horizontal(velocity) * share
    share = min(vertical_mps / (abs(rise_mps) + TINY), 1.0)
    flat = flat if abs(rise_mps) < 0.5 else flat * share
    return flat + vec(0.0, 0.0, rise_mps * share), straight_mps


@inner
def _step(
    physics: Physics,
    tuning: Tuning,
    target: NavTarget,
    body: PointMass,
    samples: Floats,
    wanted: Vec3,
    acceleration: Vec3,
) -> Vec3:
    """Smooth the velocity so that all axes finish together, and fly. Return the acceleration."""
    here, moving = vector(body.setpoint_m), vector(body.setpoint_mps)
    x, y = AxisState(here.x, moving.x, acceleration.x), AxisState(here.y, moving.y, acceleration.y)
    z = AxisState(here.z, moving.z, acceleration.z)
    max_mps2, jerk_mps3 = tuning.acceleration_mps2, tuning.jerk_mps3
    in_x = fastest_change(x, wanted.x, max_mps2, jerk_mps3)
    in_y = fastest_change(y, wanted.y, max_mps2, jerk_mps3)
    in_z = fastest_change(z, wanted.z, _vertical_limits(tuning, target, body)[1], jerk_mps3)
    duration_s = max(total_s(in_x), total_s(in_y), total_s(in_z))

    lag, step_s = horizontal(here - vector(body.position_m)), tuning.step_s
    if dot(lag, moving) >= 0:
        step_s *= max(1 - norm(lag) / tuning.max_lag_m, 0.0)
    x = advanced(x, stretched(x, wanted.x, in_x, duration_s), step_s)
    y = advanced(y, stretched(y, wanted.y, in_y, duration_s), step_s)
    z = advanced(z, stretched(z, wanted.z, in_z, duration_s), step_s)
    reached = vec(x[2], y[2], z[2])
    here, moving = vec(x[0], y[0], z[0]), vec(x[1], y[1], z[1])
    follow(physics, tuning, body, samples, here, moving, (acceleration + reached) * 0.5)
    return reached


@inner
def _skip_steady_flight(
    tuning: Tuning, target: NavTarget, body: PointMass, samples: Floats, wanted: Vec3
) -> None:
    """Skip the rest of a hold, or most of the way to where the speed next changes."""
    velocity = steady_velocity(body)
    if norm(wanted - vector(body.setpoint_mps)) > 0.01:
        return
    if target.arrival_s < math.inf:
        left_s = target.arrival_s + target.hold_s - body.time_s
        if left_s > 0 and norm(velocity) < 0.01:
            skip(body, samples, zero(), left_s)
        return
    offset = vector(target.position_m) - vector(body.setpoint_m)
    distance_m, speed_mps = norm(offset), norm(wanted)
    if target.kind == LAND and -offset.z > tuning.landing_height_m:
        distance_m -= tuning.approach_height_m
    elif target.kind == TAKE_OFF and wanted.z < target.climb_mps:
        distance_m = min(
            target.start_m[2] + tuning.approach_height_m - body.position_m[2], offset.z / 2
        )
    elif target.kind != LAND:
        least_mps2 = min(tuning.acceleration_mps2, tuning.up_mps2, tuning.down_mps2)
        most_mps2 = max(tuning.acceleration_mps2, tuning.up_mps2, tuning.down_mps2)
        braking_s = speed_mps / (2 * least_mps2) + 2 * most_mps2 / tuning.jerk_mps3
        distance_m -= speed_mps * braking_s + target.radius_m + target.loiter_m
    duration_s = 0.95 * distance_m / (norm(velocity) + TINY)
    if duration_s > 1 and dot(unit(velocity), unit(offset)) > 0.999:
        skip(body, samples, velocity, duration_s)
