"""The policy's observations and actions, which are the same in training and in flight."""

import math

import numpy as np
from numpy.typing import NDArray

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.algebra import norm, vector
from mfrl_planner.compiled.jit import inlined, kernel
from mfrl_planner.compiled.records import Table
from mfrl_planner.compiled.vectors import Vec3, vec
from mfrl_planner.racing.geometry import RaceProgress, TrackGeometry, axes_of_gate, centre_of
from mfrl_planner.simulation.physics.attitude import axes_of, in_body, quaternion
from mfrl_planner.simulation.physics.state import Aircraft
from mfrl_planner.vehicle.physics import GRAVITY_MPS2

Singles = NDArray[np.float32]

PERIOD_S = 0.02
OBSERVATIONS, ACTIONS = 35, 4
# Each input is scaled to about 1.
PER_M, PER_MPS, CLOSE_M, MIDDLE_THRUST_TO_WEIGHT = 0.2, 0.15, 1.5, 3.3


@inlined
def _to_gate(geometry: TrackGeometry, aircraft: Aircraft, progress: RaceProgress) -> Vec3:
    axes = axes_of(quaternion(aircraft.attitude_xyzw))
    return in_body(axes, centre_of(geometry, progress.gate) - vector(aircraft.position_m))


@inlined
def wanted_view(geometry: TrackGeometry, aircraft: Aircraft, progress: RaceProgress) -> Vec3:
    """Return the next gate's direction in the body frame, rotated left by the camera offset."""
    to = _to_gate(geometry, aircraft, progress)
    cosine, sine = math.cos(progress.camera_offset_rad), math.sin(progress.camera_offset_rad)
    turned = vec(cosine * to.x - sine * to.y, sine * to.x + cosine * to.y, to.z)
    return turned * (1 / (norm(to) + 1e-9))


@inlined
def _squashed(metres: float) -> float:
    """Return a distance scaled to (-2, 2), with the finest resolution near the gate."""
    return 2 * metres / (CLOSE_M + abs(metres))


@kernel
def observe(geometry: TrackGeometry, fleet: Table, progresses: Table) -> Singles:
    """Return an observation for each aircraft, from its position, attitude and velocity."""
    rows = np.empty((len(fleet), OBSERVATIONS), np.float32)
    middle = 0.5 * (vector(geometry.lowest_m) + vector(geometry.highest_m))
    for index in range(len(fleet)):
        aircraft, progress = fleet[index], progresses[index]
        position, velocity = vector(aircraft.position_m), vector(aircraft.velocity_mps)
        axes = axes_of(quaternion(aircraft.attitude_xyzw))
        gate_axes = axes_of_gate(geometry, progress.gate)
        to_gate = centre_of(geometry, progress.gate) - position
        to_following = centre_of(geometry, (progress.gate + 1) % geometry.gate_count) - position
        aim = in_body(gate_axes, to_gate)
        parts = (
            PER_M * (position - middle),
            PER_MPS * in_body(axes, velocity),
            axes.x,
            axes.y,
            axes.z,
            PER_M * in_body(axes, to_gate),
            in_body(axes, gate_axes.x),
            vec(_squashed(aim.x), _squashed(aim.y), _squashed(aim.z)),
            PER_MPS * in_body(gate_axes, velocity),
            PER_M * in_body(axes, to_following),
            wanted_view(geometry, aircraft, progress),
        )
        for part, value in enumerate(parts):
            rows[index, 3 * part], rows[index, 3 * part + 1] = value.x, value.y
            rows[index, 3 * part + 2] = value.z
        rows[index, -2] = progress.thrust_to_weight - MIDDLE_THRUST_TO_WEIGHT
        rows[index, -1] = progress.camera_offset_rad
    return rows


@inlined
def asked_thrust_mps2(action: float, progress: RaceProgress) -> float:
    """Return the thrust over mass for an action: none at -1, and the race's limit at 1."""
    return GRAVITY_MPS2 * progress.thrust_to_weight * (1 + action) / 2


@kernel
def commands_of(actions: Singles, progresses: Table, top_rates_rad_per_s: Floats) -> Floats:
    """Return rows of thrust over mass (m/s2) and body rates (rad/s), clipped to the limits."""
    commands = np.empty((len(actions), ACTIONS))
    for index in range(len(actions)):
        for axis in range(ACTIONS):
            share = min(max(actions[index, axis], -1.0), 1.0)
            if axis == 0:
                commands[index, 0] = asked_thrust_mps2(share, progresses[index])
            else:
                commands[index, axis] = share * top_rates_rad_per_s[axis - 1]
    return commands


@kernel
def viewing_offsets_rad(geometry: TrackGeometry, fleet: Table, progresses: Table) -> Floats:
    """Return how far each camera points left of its next gate, about the body's up axis."""
    offsets = np.empty(len(fleet))
    for index in range(len(fleet)):
        to = _to_gate(geometry, fleet[index], progresses[index])
        offsets[index] = -math.atan2(to.y, to.x)
    return offsets
