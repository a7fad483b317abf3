"""ArduCopter's mission mode. docs/mission_mode.md describes it.

Each straight leg is planned from rest to rest. A corner is flown by starting the next leg before
this one has ended, and adding the two motions.
"""

import math

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.mission_mode.aircraft import (
    LIFT_OFF_MPS,
    MAX_STEPS,
    PointMass,
    follow,
    is_steady,
    place,
    skip,
    steady_velocity,
    take_sample,
    unit,
)
from mfrl_planner.autopilot.mission_mode.s_curve import (
    SCurve,
    corner_overlap_s,
    s_curve,
    state_at,
    top_speed,
    with_new_speed,
)
from mfrl_planner.autopilot.mission_mode.smoothing import AxisState, advanced, fastest_change
from mfrl_planner.autopilot.mission_mode.spline import (
    allowed_speed,
    hermite,
    parameter_step,
    point_of,
)
from mfrl_planner.autopilot.mission_mode.targets import CIRCLE, LAND, SPLINE, TAKE_OFF, NavTarget
from mfrl_planner.autopilot.mission_mode.tuning import Tuning
from mfrl_planner.compiled.algebra import TINY, dot, norm, vector, zero
from mfrl_planner.compiled.jit import inlined, inner, kernel
from mfrl_planner.compiled.records import Table
from mfrl_planner.compiled.vectors import Vec3, vec
from mfrl_planner.vehicle.physics import Physics

LAG_ALLOWANCE = 0.05  # the share of the speed that the aircraft may lack before the setpoint slows
HEIGHT_GAIN = 1.0  # 1/s; the stock PSC_POSZ_P
TAKE_OFF_END_SHARE = 0.1  # of the climb speed, under which a take-off is complete


@kernel
def fly_ardupilot(
    physics: Physics, tuning: Tuning, targets: Table, body: PointMass, samples: Floats
) -> bool:
    """Fly from the first target to the last, and set their `arrival_s`.

    Returns False if the aircraft makes no progress towards the target `body.target`.
    """
    place(physics, body, vector(targets[0].position_m), zero())
    skip(body, samples, zero(), targets[0].hold_s)
    no_leg = s_curve(tuning, zero(), targets[0], 0.0, 0.0)
    before, overlap_s, clock_s, tangent = no_leg, 0.0, 0.0, zero()
    for index in range(1, len(targets)):
        body.target, target, previous = index, targets[index], targets[index - 1]
        following = targets[min(index + 1, len(targets) - 1)]
        start, end = vector(target.start_m), vector(target.position_m)
        leg, next_overlap_s, arrived = no_leg, 0.0, True
        if target.kind == LAND or target.kind == TAKE_OFF:
            _fly_vertically(physics, tuning, target, body, samples)
        elif target.kind == CIRCLE:
            _fly_chord(physics, tuning, target, following, body, samples)
        elif target.kind == SPLINE:
            arrived = _fly_spline(physics, tuning, tangent, target, following, body, samples)
        else:
            entry_mps = norm(vector(body.setpoint_mps)) if _leaves_in_motion(previous) else 0.0
            exit_mps, after = 0.0, no_leg
            if target.passes and following.kind == SPLINE:
                exit_mps = _spline_entry_mps(tuning, end - start, target, following)
            elif target.passes:
                after = s_curve(tuning, vector(following.position_m) - end, target, 0.0, 0.0)
            # A leg that began before its speed command ran was planned at the old speed.
            speeds = previous if overlap_s > 0 or target.late_speed else target
            leg = s_curve(tuning, end - start, speeds, entry_mps, exit_mps)
            leg = with_new_speed(leg, top_speed(leg.direction, target), overlap_s / 2)
            next_overlap_s = corner_overlap_s(tuning, leg, after)
            legs, overlaps_s = (before, leg, after), (overlap_s, next_overlap_s)
            clock_s = _fly_leg(physics, tuning, start, legs, overlaps_s, clock_s, body, samples)
            arrived = clock_s < math.inf
        if not arrived:
            return False
        before, overlap_s = leg, next_overlap_s
        clock_s = clock_s if overlap_s > 0 else 0.0
        tangent = vector(target.tangent_m) if target.kind == SPLINE else end - start
        tangent = tangent if target.passes else zero()
        target.arrival_s = body.time_s
        take_sample(body, samples)
        if target.hold_s > 0:
            place(physics, body, end, zero())
            skip(body, samples, zero(), target.hold_s)
    return True


@inlined
def _leaves_in_motion(target: NavTarget) -> bool:
    return target.kind == SPLINE and target.passes


@inlined
def _setpoint_step_s(tuning: Tuning, body: PointMass) -> float:
    """The setpoint's time step, which shrinks while the aircraft is slow or behind."""
    velocity, wanted = vector(body.setpoint_mps), 1.0
    if norm(velocity) > 0:
        lag = vector(body.setpoint_m) - vector(body.position_m)
        able_mps = dot(vector(body.velocity_mps) - lag * tuning.position_gain, unit(velocity))
        wanted = min(max(LAG_ALLOWANCE + able_mps / norm(velocity), 0.0), 1.0)
    share = min(tuning.step_s * tuning.jerk_mps3 / tuning.acceleration_mps2, 1.0)
    body.time_scale += share * (wanted - body.time_scale)
    return body.time_scale * tuning.step_s


@inner
def _fly_leg(
    physics: Physics,
    tuning: Tuning,
    start: Vec3,
    legs: tuple[SCurve, SCurve, SCurve],
    overlaps_s: tuple[float, float],
    clock_s: float,
    body: PointMass,
    samples: Floats,
) -> float:
    """Fly the middle leg from its time `clock_s` to the middle of the next corner.

    Returns the next leg's time by then, or infinity if the aircraft makes no progress.
    """
    before, leg, after = legs
    next_start_s = leg.end_s - overlaps_s[1]
    for _ in range(MAX_STEPS):
        if clock_s >= leg.end_s - overlaps_s[1] / 2 - tuning.step_s / 2 * (overlaps_s[1] > 0):
            return clock_s - next_start_s
        clock_s += _setpoint_step_s(tuning, body)
        ending = state_at(before, before.end_s - overlaps_s[0] + clock_s)
        along, starting = state_at(leg, clock_s), state_at(after, clock_s - next_start_s)
        position = start + before.direction * (ending[0] - before.length_m)
        position = position + leg.direction * along[0] + after.direction * starting[0]
        velocity = before.direction * ending[1] + leg.direction * along[1]
        velocity = velocity + after.direction * starting[1]
        change = (velocity - vector(body.setpoint_mps)) * (
            1 / (body.time_scale * tuning.step_s + TINY)
        )
        follow(physics, tuning, body, samples, position, velocity, change)
        if max(leg.cruise_s, overlaps_s[0]) < clock_s < leg.braking_s - 1 and is_steady(body):
            speed_mps = dot(steady_velocity(body), leg.direction)
            if speed_mps > 0.01 * leg.cruise_mps:
                duration_s = (leg.braking_s - clock_s) * leg.cruise_mps / speed_mps
                skip(body, samples, leg.direction * speed_mps, duration_s)
                clock_s = leg.braking_s
    return math.inf


@inner
def _spline_entry_mps(tuning: Tuning, tangent: Vec3, speeds: NavTarget, target: NavTarget) -> float:
    """The speed at which the spline to `target` can begin, within the limits of `speeds`."""
    curve = hermite(tangent, target)
    return allowed_speed(point_of(tuning, curve, speeds, 0.0), vector(target.position_m), 0.0)


@inner
def _fly_spline(
    physics: Physics,
    tuning: Tuning,
    tangent: Vec3,
    target: NavTarget,
    following: NavTarget,
    body: PointMass,
    samples: Floats,
) -> bool:
    """Fly a spline leg, and return whether the aircraft reached its end."""
    curve, end, exit_mps = hermite(tangent, target), vector(target.position_m), 0.0
    if target.passes:
        if following.kind == SPLINE:
            exit_mps = _spline_entry_mps(tuning, vector(target.tangent_m), target, following)
        else:
            onward = vector(following.position_m) - end
            exit_mps = s_curve(tuning, onward, target, 0.0, 0.0).peak_mps
        exit_mps = min(exit_mps, point_of(tuning, curve, target, 1.0).top_mps)
    at, speed_mps = 0.0, norm(vector(body.setpoint_mps)) if norm(tangent) > 0 else 0.0
    point = point_of(tuning, curve, target, at)
    for _ in range(MAX_STEPS):
        if at >= 1 or norm(end - curve.start) == 0:
            return True
        step_s, old_mps = _setpoint_step_s(tuning, body), speed_mps
        change_mps = point.acceleration_mps2 * step_s
        speed_mps = allowed_speed(point, end, exit_mps)
        speed_mps = min(max(speed_mps, old_mps - change_mps), old_mps + change_mps)
        at += parameter_step(point, (old_mps + speed_mps) / 2 * step_s)
        point = point_of(tuning, curve, target, min(at, 1.0))
        # A spline gives the controller no acceleration to feed forward.
        follow(physics, tuning, body, samples, point.position, point.direction * speed_mps, zero())
    return False


@inner
def _fly_chord(
    physics: Physics,
    tuning: Tuning,
    target: NavTarget,
    following: NavTarget,
    body: PointMass,
    samples: Floats,
) -> None:
    """Fly the arc of a circle over one chord, at the circle's angular rate."""
    end, radius_m, max_mps2 = vector(target.position_m), target.radius_m, tuning.acceleration_mps2
    chord = end - vector(body.setpoint_m)
    turning_mps = math.sqrt(max_mps2 / 2 * radius_m)
    speed_mps = min(target.level_mps, tuning.circle_rate_rad_per_s * radius_m, turning_mps)
    arc_m = 2 * radius_m * math.asin(min(norm(chord) / (2 * radius_m), 1.0))
    gain_mps = max(speed_mps - norm(vector(body.velocity_mps)), 0.0)
    body.time_s += arc_m / speed_mps + gain_mps**2 / (2 * max_mps2 * speed_mps)
    velocity = zero()
    if following.kind == CIRCLE and following.waypoint > target.waypoint:
        velocity = unit(chord + vector(following.position_m) - end) * speed_mps
    place(physics, body, end, velocity)


@inlined
def approach_mps(distance_m: float, gain: float, max_mps2: float) -> float:
    """The speed that is proportional to a short distance, and brakes evenly over a long one."""
    linear_m = max_mps2 / gain**2
    if distance_m <= linear_m:
        return gain * distance_m
    return math.sqrt(2 * max_mps2 * (distance_m - linear_m / 2))


@inner
def _fly_vertically(
    physics: Physics, tuning: Tuning, target: NavTarget, body: PointMass, samples: Floats
) -> None:
    """Fly a take-off or the descent of a landing."""
    end, max_mps2, jerk_mps3 = vector(target.position_m), tuning.up_mps2, tuning.vertical_jerk_mps3
    state = AxisState(body.setpoint_m[2], LIFT_OFF_MPS if target.kind == TAKE_OFF else 0.0, 0.0)
    while True:
        left_m = abs(end.z - state.position_m)
        if target.kind == LAND:
            high_mps = tuning.approach_mps if tuning.approach_mps > 0 else target.descent_mps
            slowing_mps = approach_mps(left_m - tuning.landing_height_m, HEIGHT_GAIN, max_mps2)
            wanted_mps = -max(min(slowing_mps, high_mps), tuning.landing_mps)
            free_m = (
                left_m - tuning.landing_height_m if left_m > tuning.landing_height_m else left_m
            )
            if state.position_m <= end.z:
                break
        else:
            gain = jerk_mps3 / (2 * max_mps2)
            wanted_mps = min(approach_mps(left_m, gain / 2, max_mps2 / 2), target.climb_mps)
            free_m, end_mps = left_m, TAKE_OFF_END_SHARE * target.climb_mps
            if state.position_m >= end.z or (wanted_mps < end_mps and state.velocity_mps < end_mps):
                break
        free_m -= wanted_mps**2 / max_mps2 + 2 * max_mps2
        if free_m > abs(wanted_mps) and state.velocity_mps == wanted_mps and is_steady(body):
            skip(body, samples, vec(0.0, 0.0, wanted_mps), free_m / abs(wanted_mps))
            state = AxisState(body.setpoint_m[2], wanted_mps, 0.0)
            continue
        state = advanced(
            state, fastest_change(state, wanted_mps, max_mps2, jerk_mps3), tuning.step_s
        )
        if abs(state.velocity_mps - wanted_mps) < 1e-9:
            state = AxisState(state.position_m, wanted_mps, 0.0)
        position, velocity = vec(end.x, end.y, state[0]), vec(0.0, 0.0, state[1])
        follow(physics, tuning, body, samples, position, velocity, zero())
    take_sample(body, samples)
    place(physics, body, end, zero())
