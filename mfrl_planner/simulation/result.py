"""The result of a simulated flight, from any simulator or firmware."""

from dataclasses import dataclass, field

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.algebra import dot, norm
from mfrl_planner.compiled.jit import inlined, kernel
from mfrl_planner.compiled.records import Table
from mfrl_planner.compiled.vectors import Vec3, load
from mfrl_planner.simulation.physics.state import Aircraft

LOST_M, LOST_S = 5.0, 0.5  # tracking is lost after an error this large for this long
FLYING, EMPTY_PACK, CRASH, LOST_TRACKING = range(4)
CAUSES = (None, "empty_pack", "crash", "lost_tracking")
TRACK_COLUMNS = ("time", "x", "y", "z", "voltage", "current")
TIME, POSITION, VOLTAGE, CURRENT = 0, slice(1, 4), 4, 5


@dataclass(frozen=True, eq=False)
class FlightResult:
    """The outcome of a simulated flight. If it stopped early, it covers only `duration_s`.

    Attributes:
        energy_wh: The energy drawn at the battery's terminals.
        soc_end: The state of charge at the end, never below 0.
        soc_needed: The state of charge used, which can exceed what the pack held.
        lowest_voltage_v: The lowest voltage at the battery's terminals.
        tracking_rms_m: The RMS distance from the trajectory's point at the same time.
        tracking_max_m: The largest such distance.
        steps: The number of physics steps.
        duration_s: The simulated time.
        cause: The first failure, such as "empty_pack", "crash" or "lost_tracking", or None.
        failure_time_s: The time of that failure, or None.
        history: An `Aircraft` record every 10 to 20 ms, if it was asked for.
        track: Rows of the true time (s), x, y, z (m), voltage (V) and current (A).
        disarmed: Whether real firmware had disarmed at the end.
    """

    energy_wh: float
    soc_end: float
    soc_needed: float
    lowest_voltage_v: float
    tracking_rms_m: float
    tracking_max_m: float
    steps: int
    duration_s: float
    cause: str | None
    failure_time_s: float | None
    history: Table | None = field(repr=False)
    track: Floats = field(repr=False)
    disarmed: bool = False

    @property
    def completed(self) -> bool:
        """Whether the flight reached its end with no failure."""
        return self.cause is None

    def off_route_max_m(self, waypoints_m: Floats) -> float:
        """The aircraft's greatest distance from the straight legs between these waypoints."""
        return _greatest_distance_m(
            self.track[:, POSITION].copy(), np.ascontiguousarray(waypoints_m)
        )

    def waypoint_miss_max_m(self, waypoints_m: Floats) -> float:
        """The greatest distance of any of these waypoints from the aircraft's track."""
        return _greatest_distance_m(
            np.ascontiguousarray(waypoints_m), self.track[:, POSITION].copy()
        )


def result_of(
    last: Aircraft,
    soc: float,
    track: Floats,
    planned_m: Floats | None,
    steps: int,
    failure: tuple[str | None, float | None],
    history: Table | None,
) -> FlightResult:
    """Return the result of a flight that began at `soc`, from its last state and its track.

    `planned_m` is the plan at the track's times. Without one, the tracking errors are NaN.
    """
    errors_m = np.full(1, np.nan)
    if planned_m is not None:
        errors_m = np.linalg.norm(track[:, POSITION] - planned_m[: len(track)], axis=1)
    return FlightResult(
        energy_wh=float(last.energy_j) / 3600,
        soc_end=max(float(last.soc), 0.0),
        soc_needed=soc - float(last.soc),
        lowest_voltage_v=float(track[:, VOLTAGE].min()),
        tracking_rms_m=float(np.sqrt(np.mean(errors_m**2))),
        tracking_max_m=float(errors_m.max()),
        steps=steps,
        duration_s=float(track[-1, TIME]),
        cause=failure[0],
        failure_time_s=failure[1] if failure[0] else None,
        history=history,
        track=track,
    )


def track_of(history: Table) -> Floats:
    """Return the `TRACK_COLUMNS` of a history of `Aircraft` records."""
    return np.column_stack(
        [history[name] for name in ("time_s", "position_m", "voltage_v", "current_a")]
    )


@inlined
def write_track(track: Floats, row: int, aircraft: Aircraft) -> None:
    """Write the aircraft's `TRACK_COLUMNS` into one row of a track."""
    track[row, TIME] = aircraft.time_s
    track[row, VOLTAGE], track[row, CURRENT] = aircraft.voltage_v, aircraft.current_a
    for axis in range(3):
        track[row, 1 + axis] = aircraft.position_m[axis]


@inlined
def _distance_m(point: Vec3, line_m: Floats, segment: int) -> float:
    start = load(line_m, segment)
    chord = load(line_m, min(segment + 1, len(line_m) - 1)) - start
    share = min(max(dot(point - start, chord) / (dot(chord, chord) + 1e-30), 0.0), 1.0)
    return norm(point - start - chord * share)


@kernel
def _greatest_distance_m(points_m: Floats, line_m: Floats) -> float:
    """Return the greatest distance of any point from a polyline.

    Both run in the same direction, so each search starts at the previous nearest segment.
    """
    greatest_m, nearest = 0.0, 0
    for row in range(len(points_m)):
        point, min_m, first = load(points_m, row), np.inf, nearest
        for step in range(len(line_m)):
            segment = (first + step) % len(line_m)
            distance_m = _distance_m(point, line_m, segment)
            if distance_m < min_m:
                min_m, nearest = distance_m, segment
            if min_m <= greatest_m:
                break
        greatest_m = max(greatest_m, min_m)
    return greatest_m
