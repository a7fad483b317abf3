"""Whether an aircraft has passed its gate, or ended its race, since it was last seen."""

import math

from mfrl_planner.compiled.algebra import norm, put, vector
from mfrl_planner.compiled.jit import inlined, inner, kernel
from mfrl_planner.compiled.records import Table
from mfrl_planner.compiled.vectors import Vec3
from mfrl_planner.racing.course import Course, Progress, axes_of_gate, centre_of
from mfrl_planner.simulation.physics.attitude import in_body
from mfrl_planner.simulation.physics.state import Aircraft

FAULTS = ("", "hit_gate", "missed_gate", "hit_ground", "left_track", "stalled", "empty_pack")
NONE, HIT_GATE, MISSED_GATE, HIT_GROUND, LEFT_TRACK, STALLED, EMPTY_PACK = range(len(FAULTS))
MAX_LEG_S = 15.0
BESIDE_OPENINGS = 2.0  # further out, a gate's plane may be crossed on the way round to its front
SEARCH_STEP_M = 0.01
NEAR_M = 0.6  # a larger clearance is not measured


@inlined
def _from_frame(course: Course, at: Vec3) -> float:
    """The distance to four square bars around the opening, from a point in the gate's axes."""
    across, up, outer_m = abs(at.y), abs(at.z), course.half_opening_m + course.frame_m
    inside = max(course.half_opening_m - max(across, up), 0.0)
    beyond = max(across - outer_m, 0.0) ** 2 + max(up - outer_m, 0.0) ** 2
    return math.sqrt(inside**2 + beyond + max(abs(at.x) - course.frame_m / 2, 0.0) ** 2)


@inner
def _clearance(course: Course, before: Vec3, after: Vec3) -> float:
    """The least gap between the aircraft and any frame, along a straight move."""
    min_m, length_m = NEAR_M + course.radius_m, norm(after - before) + 1e-12
    for gate in range(course.gate_count):
        axes = axes_of_gate(course, gate)
        start = in_body(axes, before - centre_of(course, gate))
        direction, along_m = in_body(axes, after - before) * (1 / length_m), 0.0
        while along_m <= length_m:
            gap_m = _from_frame(course, start + along_m * direction)
            min_m = min(min_m, gap_m)
            along_m += max(gap_m - min_m, SEARCH_STEP_M)  # nothing nearer can lie in between
    return min_m - course.radius_m


@inlined
def _fault(course: Course, aircraft: Aircraft, progress: Progress) -> int:
    """Counts the gate, where it was passed."""
    before, after = vector(progress.seen_m), vector(aircraft.position_m)
    for axis in range(3):
        if not course.lowest_m[axis] - 1e3 < aircraft.position_m[axis] < course.highest_m[axis]:
            return LEFT_TRACK  # NaN too, and so the search below is short
    progress.clearance_m = min(progress.clearance_m, _clearance(course, before, after))
    if progress.clearance_m <= 0:
        return HIT_GATE
    if after.z < course.radius_m:
        return HIT_GROUND
    if after.x < course.lowest_m[0] or after.y < course.lowest_m[1]:
        return LEFT_TRACK
    axes, centre = axes_of_gate(course, progress.gate), centre_of(course, progress.gate)
    behind, ahead = in_body(axes, before - centre), in_body(axes, after - centre)
    if behind.x < 0 <= ahead.x:
        share = behind.x / (behind.x - ahead.x)
        crossing = behind + share * (ahead - behind)
        off_centre_m = max(abs(crossing.y), abs(crossing.z))
        if off_centre_m < course.half_opening_m:
            progress.gate = (progress.gate + 1) % course.gate_count
            progress.gates_passed += 1
            progress.passed_s = progress.seen_s + share * (aircraft.time_s - progress.seen_s)
        elif off_centre_m < 2 * BESIDE_OPENINGS * course.half_opening_m:
            return MISSED_GATE
    if aircraft.time_s - progress.passed_s > MAX_LEG_S:
        return STALLED
    return EMPTY_PACK if aircraft.soc <= 0 else NONE


@kernel
def judge(course: Course, fleet: Table, progresses: Table) -> None:
    """Bring each aircraft's progress up to now. The first fault stays, and ends its race."""
    for index in range(len(fleet)):
        aircraft, progress = fleet[index], progresses[index]
        if progress.fault == NONE:
            progress.fault = _fault(course, aircraft, progress)
            progress.seen_s = aircraft.time_s
            put(progress.seen_m, vector(aircraft.position_m))
