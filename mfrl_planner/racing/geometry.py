"""A track's geometry as a record for the kernels, and an aircraft's progress along it."""

import math
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.algebra import vector
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.compiled.records import Record, Table, Triple
from mfrl_planner.compiled.vectors import Mat3, Vec3, matrix, vec
from mfrl_planner.racing.track import MAX_GATES, Track, TrackError
from mfrl_planner.vehicle.description import Vehicle

# A margin for the path's curvature between two checks, and for the search step along the chord.
PATH_MARGIN_M = 0.015
MIN_ROOM_M = 0.1


class TrackGeometry(Record):
    """The gates and bounds of a track, and the size of the aircraft that races on it."""

    gate_count: int
    centres_m: Annotated[Floats, (MAX_GATES, 3)]
    headings: Annotated[Floats, (MAX_GATES, 2)]  # cosine and sine
    half_opening_m: float
    frame_m: float
    lowest_m: Triple
    highest_m: Triple
    radius_m: float  # of a ball that holds the aircraft


class RaceProgress(Record):
    """One aircraft's race: its thrust limit and camera offset, and how far it has come."""

    thrust_to_weight: float
    camera_offset_rad: float
    gate: int  # the next one
    gates_passed: int
    passed_s: float  # when it passed the last one, or started
    checked_s: float
    checked_m: Triple
    clearance_m: float  # the least so far, from any frame
    fault: int


def geometry_of(track: Track, vehicle: Vehicle, spare_m: float = 0.0) -> TrackGeometry:
    """Return the track's geometry, with the aircraft's radius increased by `spare_m`.

    Raises `TrackError` if the vehicle does not fit through the gates.
    """
    rotors = vehicle.rotors
    reach_m = max(math.hypot(hub.x_m, hub.y_m) for hub in rotors.layout) + rotors.radius_m
    if reach_m + MIN_ROOM_M > track.opening_m / 2:
        raise TrackError(
            f"{vehicle.name} is {2 * reach_m:.2f} m across, and needs gates of "
            f"{2 * (reach_m + MIN_ROOM_M):.2f} m; those of {track.name} are {track.opening_m:g} m"
        )
    places_m = np.array([pose.position_m for pose in (*track.gates, track.start)])
    yaws_rad = np.resize(np.radians([gate.yaw_deg for gate in track.gates]), MAX_GATES)
    return TrackGeometry.of(
        gate_count=len(track.gates),
        centres_m=np.resize(places_m[:-1], (MAX_GATES, 3)),
        headings=np.column_stack([np.cos(yaws_rad), np.sin(yaws_rad)]),
        half_opening_m=track.opening_m / 2,
        frame_m=track.frame_m,
        lowest_m=[*(places_m.min(axis=0)[:2] - track.margin_m), 0.0],
        highest_m=places_m.max(axis=0) + track.margin_m,
        radius_m=reach_m + PATH_MARGIN_M + spare_m,
    )


def initial_progress(
    aircraft: Table, thrust_to_weight: ArrayLike, camera_offset_rad: ArrayLike, gate: ArrayLike = 0
) -> Table:
    """Return a `RaceProgress` record for each aircraft, which begins to race now toward `gate`."""
    progress = np.zeros(len(aircraft), RaceProgress.dtype)
    progress["thrust_to_weight"] = thrust_to_weight
    progress["camera_offset_rad"] = camera_offset_rad
    progress["gate"] = gate
    progress["passed_s"] = progress["checked_s"] = aircraft["time_s"]
    progress["checked_m"] = aircraft["position_m"]
    progress["clearance_m"] = np.inf
    return progress


@inlined
def centre_of(geometry: TrackGeometry, gate: int) -> Vec3:
    """Return the centre of a gate, in m."""
    return vector(geometry.centres_m[gate])


@inlined
def axes_of_gate(geometry: TrackGeometry, gate: int) -> Mat3:
    """Return a gate's axes as rows: through it, left and up."""
    cosine, sine = geometry.headings[gate, 0], geometry.headings[gate, 1]
    return matrix(vec(cosine, sine, 0.0), vec(-sine, cosine, 0.0), vec(0.0, 0.0, 1.0))
