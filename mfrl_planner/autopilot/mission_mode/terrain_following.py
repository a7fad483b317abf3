"""ArduCopter's flight along legs whose heights are above the terrain.

The leg is planned in the height over the ground. The ground's own height is added through a filter
with the vertical limits, so it comes late, and the aircraft slows if it comes very late.
"""

import numpy as np

from mfrl_planner.arrays import Bools, Floats
from mfrl_planner.autopilot.controller import clipped
from mfrl_planner.autopilot.mission_mode.ardupilot import approach_mps
from mfrl_planner.autopilot.mission_mode.smoothing import AxisState, advanced, fastest_change
from mfrl_planner.autopilot.mission_mode.track import FlightTrack, fly_targets
from mfrl_planner.autopilot.mission_mode.tuning import Tuning
from mfrl_planner.autopilot.parameters import ARDUPILOT
from mfrl_planner.compiled.jit import kernel
from mfrl_planner.compiled.records import Table
from mfrl_planner.environment import Environment
from mfrl_planner.vehicle.physics import Physics

TERRAIN_MARGIN_M = 10.0  # the stock WPNAV_TER_MARGIN; it slows from half of this, and stops here
MIN_TIME_SCALE = 0.01
SAMPLE_S, MAX_HOLD_SAMPLES = 0.4, 50


def fly_over_terrain(
    physics: Physics, tuning: Tuning, targets: Table, follows: Bools, environment: Environment
) -> FlightTrack:
    """Like `fly_targets` for ArduPilot. `follows` marks the waypoints whose legs follow."""
    ground_m = np.nan_to_num(environment.ground_m(targets["position_m"]))
    offsets_m = (np.diff(ground_m, prepend=ground_m[0]) * follows[targets["waypoint"]]).cumsum()
    flat, rises_m = targets.copy(), np.diff(offsets_m, prepend=0.0)
    next_rises_m = np.append(rises_m[1:], 0.0) * targets["passes"]
    flat["position_m"][:, 2] -= offsets_m
    flat["start_m"][:, 2] -= offsets_m - rises_m
    flat["next_m"][:, 2] -= offsets_m + next_rises_m
    is_through = (targets["tangent_m"] != targets["next_m"] - targets["position_m"]).any(axis=1)
    flat["tangent_m"][:, 2] -= next_rises_m + rises_m * is_through
    track = fly_targets(physics, ARDUPILOT, tuning, flat)

    parts = np.maximum(np.ceil(np.diff(track.times_s) / SAMPLE_S), 1).astype(np.int64)
    holds = ~np.diff(track.positions_m, axis=0).any(axis=1)
    parts[holds] = np.minimum(parts[holds], MAX_HOLD_SAMPLES)
    clocks_s, positions_m, velocities_mps, waypoints = track.subdivided(parts)
    rows = targets["waypoint"].searchsorted(waypoints)
    # Where data is missing, the check of the clearance refuses the flight.
    relief_m = np.nan_to_num(environment.ground_m(positions_m) - ground_m[rows])
    wanted_m = offsets_m[rows] + relief_m * follows[waypoints]
    times_s, added_m, added_mps, scales = _filtered(tuning, clocks_s, wanted_m).T.copy()
    positions_m[:, 2] += added_m
    velocities_mps *= scales[:, None]
    velocities_mps[:, 2] += added_mps
    arrivals_s = flat["arrival_s"]
    targets["arrival_s"] = np.where(
        arrivals_s < np.inf, np.interp(arrivals_s, clocks_s, times_s), np.inf
    )
    return FlightTrack(times_s, positions_m, velocities_mps, waypoints)


@kernel
def _filtered(tuning: Tuning, clocks_s: Floats, wanted_m: Floats) -> Floats:
    """For each time of the leg's clock: the true time, the height added, its rate, the clock's."""
    max_mps2, jerk_mps3 = tuning.up_mps2, tuning.vertical_jerk_mps3
    state, scale, time_s = AxisState(wanted_m[0], 0.0, 0.0), 1.0, clocks_s[0]
    rows = np.empty((len(clocks_s), 4))
    for row in range(len(clocks_s)):
        before = max(row - 1, 0)
        whole_s = left_s = clocks_s[row] - clocks_s[before]
        while left_s > 1e-9:
            step_s = min(tuning.step_s, left_s / scale)
            left_s, time_s = left_s - step_s * scale, time_s + step_s
            lag_m = wanted_m[row] - (wanted_m[row] - wanted_m[before]) * left_s / whole_s
            lag_m -= state.position_m
            speed_mps = approach_mps(abs(lag_m), jerk_mps3 / (2 * max_mps2), max_mps2 / 2)
            speed_mps = clipped(np.sign(lag_m) * speed_mps, -tuning.descent_mps, tuning.climb_mps)
            state = advanced(state, fastest_change(state, speed_mps, max_mps2, jerk_mps3), step_s)
            allowed = clipped(2 - 2 * abs(lag_m) / TERRAIN_MARGIN_M, MIN_TIME_SCALE, 1.0)
            change = tuning.acceleration_mps2 / tuning.cruise_mps * step_s
            scale += clipped(allowed - scale, -change, change)
        rows[row] = time_s, state.position_m, state.velocity_mps, scale
    return rows
