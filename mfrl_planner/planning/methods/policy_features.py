"""The policy's inputs, and the meaning of its outputs. Training and flight share this code.

Each leg is described in the vehicle's own scales and relative to its neighbours. So the inputs do
not change when a mission is moved, turned or mirrored, and one model serves every aircraft.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.algebra import cross, dot, norm, vector, zero
from mfrl_planner.compiled.jit import inlined, kernel
from mfrl_planner.compiled.records import Table
from mfrl_planner.constraints.bounds import Agility
from mfrl_planner.planning.problem.segment import RouteSegment
from mfrl_planner.planning.problem.timing import InitialTiming, chord, half_turn
from mfrl_planner.vehicle.physics import GRAVITY_MPS2, Physics, air_velocity, axis_force

FEATURES = 20
# The policy's outputs for each leg.
ALLOCATION = 0  # log of the min-snap duration over `Encoding.allocation_s`
SHAPED_DURATION = 1  # log of the shaped duration over the guess, in units of `Encoding.leeway`
OUTPUTS = 2
CORNER_S = 2.0  # how much of a leg's duration its corners decide


class Encoding(NamedTuple):
    """The network's input, and the scales that turn its outputs into durations."""

    features: NDArray[np.float32]  # (1, legs, FEATURES)
    allocation_s: Floats
    leeway: Floats


def encode(segment: RouteSegment) -> Encoding:
    """Return the policy's input for a segment."""
    physics, _, agility, *_ = segment.envelope
    return _encode(
        physics, agility, segment.points, segment.legs, segment.cruise_mps, segment.guess
    )


@inlined
def _log(ratio: float, widest: float) -> float:
    return min(max(math.log(ratio) / widest, -2.0), 2.0)


@kernel
def _encode(
    physics: Physics,
    agility: Agility,
    points: Floats,
    legs: Table,
    cruise_mps: Floats,
    guess: InitialTiming,
) -> Encoding:
    count, acceleration = len(legs), agility.acceleration_mps2
    features = np.zeros((1, count, FEATURES), np.float32)
    allocation_s, leeway = np.empty(count), np.empty(count)
    for leg in range(count):
        length_m, direction = chord(points, leg)
        speed_mps, guess_s = cruise_mps[leg], guess.durations_s[leg]
        ramp_m = speed_mps**2 / acceleration
        allocation_s[leg] = math.sqrt((length_m / speed_mps) ** 2 + 4 * length_m / acceleration)
        leeway[leg] = 1 / (1 + guess_s / (CORNER_S * agility.sluggishness))

        before, after = max(leg - 1, 0), min(leg + 1, count - 1)
        before_m, incoming = chord(points, before)
        after_m, outgoing = chord(points, after)
        wind = vector(physics.wind_mps) * (1 / speed_mps)
        cruise_force = axis_force(physics, air_velocity(physics, direction * speed_mps), zero())
        values = (
            1.0 * (leg == 0),
            1.0 * (leg == count - 1),
            _log(length_m / ramp_m, 2.0),
            _log(before_m / length_m, 2.0),
            _log(after_m / length_m, 2.0),
            _log(speed_mps / (acceleration * agility.sluggishness), 1.5),
            _log(cruise_mps[before] / speed_mps, 1.0),
            _log(cruise_mps[after] / speed_mps, 1.0),
            direction.z,
            2 * half_turn(points, leg)[1] - 1 if leg > 0 else 0.0,
            2 * half_turn(points, leg + 1)[1] - 1 if leg < count - 1 else 0.0,
            dot(incoming, outgoing),
            _log(legs[leg].corridor_m / ramp_m, 2.0),
            min(guess.corner_mps[leg] / speed_mps, 2.0),
            min(guess.corner_mps[leg + 1] / speed_mps, 2.0),
            _log(guess_s / allocation_s[leg], 0.5),
            _log(guess_s / agility.sluggishness, 2.0),
            math.tanh(dot(wind, direction)),
            math.tanh(norm(cross(wind, direction))),
            dot(cruise_force, direction) / (physics.mass_kg * GRAVITY_MPS2) - direction.z,
        )
        for feature in range(FEATURES):
            features[0, leg, feature] = values[feature]
    return Encoding(features, allocation_s, leeway)
