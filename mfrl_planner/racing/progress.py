"""Detecting gate passes, collisions and the other faults that end a race."""

import math

from mfrl_planner.compiled.algebra import norm, put, vector
from mfrl_planner.compiled.jit import inlined, inner, kernel
from mfrl_planner.compiled.records import Table
from mfrl_planner.compiled.vectors import Vec3
from mfrl_planner.racing.geometry import RaceProgress, TrackGeometry, axes_of_gate, centre_of
from mfrl_planner.simulation.physics.attitude import in_body
from mfrl_planner.simulation.physics.state import Aircraft

FAULTS = ("", "hit_gate", "missed_gate", "hit_ground", "left_track", "stalled", "empty_pack")
NONE, HIT_GATE, MISSED_GATE, HIT_GROUND, LEFT_TRACK, STALLED, EMPTY_PACK = range(len(FAULTS))
MAX_LEG_S = 15.0
BESIDE_OPENINGS = 2.0  # further out, a gate's plane may be crossed on the way round to its front
SEARCH_STEP_M = 0.01
NEAR_M = 0.6  # a larger clearance is not measured


@inlined
def _from_frame(geometry: TrackGeometry, at: Vec3) -> float:
    """The distance to four square bars around the opening, from a point in the gate's axes."""
    across, up, outer_m = abs(at.y), abs(at.z), geometry.half_opening_m + geometry.frame_m
    inside = max(geometry.half_opening_m - max(across, up), 0.0)
    beyond = max(across - outer_m, 0.0) ** 2 + max(up - outer_m, 0.0) ** 2
    return math.sqrt(inside**2 + beyond + max(abs(at.x) - geometry.frame_m / 2, 0.0) ** 2)


@inner
def _clearance(geometry: TrackGeometry, before: Vec3, after: Vec3) -> float:
    """The least gap between the aircraft and any frame, along a straight move."""
    min_m, length_m = NEAR_M + geometry.radius_m, norm(after - before) + 1e-12
    for gate in range(geometry.gate_count):
        axes = axes_of_gate(geometry, gate)
        start = in_body(axes, before - centre_of(geometry, gate))
        direction, along_m = in_body(axes, after - before) * (1 / length_m), 0.0
        while along_m <= length_m:
            gap_m = _from_frame(geometry, start + along_m * direction)
            min_m = min(min_m, gap_m)
            along_m += max(gap_m - min_m, SEARCH_STEP_M)  # nothing nearer can lie in between
    return min_m - geometry.radius_m


@inlined
def _fault(geometry: TrackGeometry, aircraft: Aircraft, progress: RaceProgress) -> int:
    """Return the fault since the last check, or `NONE`, and count the gate if it was passed."""
    before, after = vector(progress.checked_m), vector(aircraft.position_m)
    for axis in range(3):
        if not geometry.lowest_m[axis] - 1e3 < aircraft.position_m[axis] < geometry.highest_m[axis]:
            return LEFT_TRACK  # NaN too, and so the search below is short
    progress.clearance_m = min(progress.clearance_m, _clearance(geometry, before, after))
    if progress.clearance_m <= 0:
        return HIT_GATE
    if after.z < geometry.radius_m:
        return HIT_GROUND
    if after.x < geometry.lowest_m[0] or after.y < geometry.lowest_m[1]:
        return LEFT_TRACK
    axes, centre = axes_of_gate(geometry, progress.gate), centre_of(geometry, progress.gate)
    behind, ahead = in_body(axes, before - centre), in_body(axes, after - centre)
    if behind.x < 0 <= ahead.x:
        share = behind.x / (behind.x - ahead.x)
        crossing = behind + share * (ahead - behind)
        off_centre_m = max(abs(crossing.y), abs(crossing.z))
        if off_centre_m < geometry.half_opening_m:
            progress.gate = (progress.gate + 1) % geometry.gate_count
            progress.gates_passed += 1
            progress.passed_s = progress.checked_s + share * (aircraft.time_s - progress.checked_s)
        elif off_centre_m < 2 * BESIDE_OPENINGS * geometry.half_opening_m:
            return MISSED_GATE
    if aircraft.time_s - progress.passed_s > MAX_LEG_S:
        return STALLED
    return EMPTY_PACK if aircraft.soc <= 0 else NONE


@kernel
def update_progress(geometry: TrackGeometry, fleet: Table, progresses: Table) -> None:
    """Update each aircraft's progress to its present state. The first fault ends its race."""
    for index in range(len(fleet)):
        aircraft, progress = fleet[index], progresses[index]
        if progress.fault == NONE:
            progress.fault = _fault(geometry, aircraft, progress)
            progress.checked_s = aircraft.time_s
            put(progress.checked_m, vector(aircraft.position_m))
