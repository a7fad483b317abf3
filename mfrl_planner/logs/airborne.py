"""Finding the samples of a log that are in the air, without its battery data.

An aircraft on the ground is at rest, arrived by descending, and leaves by climbing. A real
aircraft's attitude is constant on the ground and never in the air. Where the attitude does not show
this, the ground is taken to be the lowest place in the log.
"""

import numpy as np

from mfrl_planner.arrays import Bools, Floats, Ints
from mfrl_planner.errors import LogError
from mfrl_planner.logs.log import FlightLog
from mfrl_planner.logs.stillness import Stillness, runs, stillness

# A flight must exceed the first height or speed. If the log has a flight that exceeds the second,
# anything smaller is taken to be a person carrying the aircraft.
_MIN_RISE_M, _MIN_SPEED_MPS = 0.4, 1.0
_CARRIED_RISE_M, _CARRIED_SPEED_MPS = 2.0, 2.5
_MAX_TAKE_OFF_RUN_M = 10.0
_HEIGHT_DRIFT_M, _HEIGHT_DRIFT_OF_RANGE = 1.0, 0.05


def airborne(log: FlightLog) -> Bools:
    """Find the part of a log that is in the air.

    Args:
        log: A log with a velocity or a position.

    Returns:
        For each sample, whether the aircraft is in the air.

    Raises:
        LogError: The log has no motion, or the aircraft never leaves the ground.
    """
    flying = in_the_air(log)
    if not flying.any():
        raise LogError(
            f"{log.name}: the aircraft was never flown: it stays on the ground{log.cut_note}"
        )
    return flying


def in_the_air(log: FlightLog) -> Bools:
    """As `airborne`, but all false for a log with no flight."""
    if log.landed is not None and log.landed.all():
        return ~log.landed
    (velocity_mps,) = log.require("velocity_mps", purpose="finding the flight")
    if log.landed is not None and not log.landed.any():
        return ~log.landed
    if log.landed is None and _is_held_aloft(log.position_m, velocity_mps):
        return np.ones(len(log), bool)
    still = stillness(log.time_s, velocity_mps, log.attitude_xyzw)
    track_m = _track_m(log, velocity_mps, still.at_rest)
    lowest_m, range_m = track_m[:, 1].min(), np.ptp(track_m[:, 1])
    on_ground = np.zeros(len(log), bool) if log.landed is None else log.landed.copy()
    for start, end in runs(still.at_rest):
        if log.landed is not None:
            # An autopilot's flag changes seconds before lift-off and after touchdown.
            adjoins = log.landed[max(start - 1, 0) : end + 1].any()
            on_ground[start:end] |= still.by_attitude and adjoins
            continue
        # A log is far likelier to begin or end on the ground than in a hover.
        slack = 2 if start == 0 or end == len(log) else 1
        drift_m = slack * (_HEIGHT_DRIFT_M + _HEIGHT_DRIFT_OF_RANGE * range_m)
        is_low = still.by_attitude or track_m[start, 1] < lowest_m + drift_m
        ways_out = (track_m[start::-1], track_m[end - 1 :])
        on_ground[start:end] = is_low and all(_climbs(way, still.by_attitude) for way in ways_out)
    flying = np.zeros(len(log), bool)
    for start, end in _flights(runs(~on_ground), track_m[:, 1], still, log.landed is not None):
        flying[start:end] = True
    return flying


def _is_held_aloft(position_m: Floats | None, velocity_mps: Floats) -> bool:
    """A hover with no noise at all is a simulation's, whose ground is at z = 0."""
    if position_m is None or np.abs(velocity_mps).max() > 1e-9 or np.ptp(position_m, axis=0).any():
        return False
    return bool(position_m[:, 2].min() > _MIN_RISE_M)


def _track_m(log: FlightLog, velocity_mps: Floats, at_rest: Bools) -> Floats:
    """Distance over the ground, and height, without the estimate's drift while at rest."""
    steps_m = (velocity_mps[1:] + velocity_mps[:-1]) / 2 * np.diff(log.time_s)[:, None]
    rises_m = steps_m[:, 2] if log.position_m is None else np.diff(log.position_m[:, 2])
    moves_m = np.column_stack([np.hypot(steps_m[:, 0], steps_m[:, 1]), rises_m])
    return np.cumsum(np.vstack([np.zeros(2), moves_m * ~at_rest[1:, None]]), axis=0)


def _climbs(track_m: Floats, by_attitude: bool) -> bool:
    """Whether the way out of a rest, forward or back in time, is a climb or goes nowhere."""
    rise_m = _CARRIED_RISE_M if by_attitude else _MIN_RISE_M
    run_m = np.inf if by_attitude else _MAX_TAKE_OFF_RUN_M
    # In blocks, or many rests in a long log would each cost the whole of it.
    for start in range(0, len(track_m), 4096):
        moved_m = track_m[start : start + 4096] - track_m[0]
        if (away := (np.abs(moved_m) > [run_m, rise_m]).any(axis=1)).any():
            return bool(moved_m[away.argmax(), 1] > rise_m)
    return True


def _flights(spans: Ints, heights_m: Floats, still: Stillness, is_flagged: bool) -> Ints:
    rises_m = np.array([np.ptp(heights_m[start:end]) for start, end in spans])
    speeds_mps = np.array([still.speed_mps[start:end].max() for start, end in spans])
    beyond_carrying = (rises_m > _CARRIED_RISE_M) | (speeds_mps > _CARRIED_SPEED_MPS)
    if beyond_carrying.any() and not is_flagged:
        return spans[beyond_carrying]
    hovers = np.array([still.hovering[start:end].any() for start, end in spans], bool)
    return spans[(rises_m > _MIN_RISE_M) | (speeds_mps > _MIN_SPEED_MPS) | hovers]
