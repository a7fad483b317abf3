"""Flying a table of targets, and the power along the resulting track."""

import math
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats, Ints
from mfrl_planner.autopilot.mission_mode.aircraft import (
    COLUMNS,
    POSITION,
    TARGET,
    TIME,
    VELOCITY,
    PointMass,
)
from mfrl_planner.autopilot.mission_mode.ardupilot import fly_ardupilot
from mfrl_planner.autopilot.mission_mode.px4 import fly_px4
from mfrl_planner.autopilot.mission_mode.tuning import Tuning
from mfrl_planner.autopilot.parameters import PX4
from mfrl_planner.compiled.jit import kernel
from mfrl_planner.compiled.records import Table
from mfrl_planner.compiled.vectors import load
from mfrl_planner.vehicle.physics import Physics
from mfrl_planner.vehicle.power import point_mass_power

SAMPLES_PER_TARGET = 64  # a first guess; a flight that needs more is flown again


class FlightTrack(NamedTuple):
    """Samples of a flight, taken wherever its motion changes. Their times never decrease."""

    times_s: Floats
    positions_m: Floats
    velocities_mps: Floats
    waypoints: Ints  # the index of the waypoint that the aircraft was flying to, or holding at

    def subdivided(self, parts: Ints) -> "FlightTrack":
        """Return the track with each step cut into this many, at a constant acceleration."""
        steps = np.arange(len(parts)).repeat(parts)
        shares = (np.arange(len(steps)) + 1 - (parts.cumsum() - parts)[steps]) / parts[steps]
        durations_s, column = np.diff(self.times_s)[steps], shares[:, None]
        changes_mps = np.diff(self.velocities_mps, axis=0)[steps]
        positions_m = self.positions_m[steps] + np.diff(self.positions_m, axis=0)[steps] * column
        later = (
            np.minimum(self.times_s[steps] + durations_s * shares, self.times_s[steps + 1]),
            positions_m - changes_mps * durations_s[:, None] * column * (1 - column) / 2,
            self.velocities_mps[steps] + changes_mps * column,
            self.waypoints[steps + 1],
        )
        return FlightTrack(*(np.concatenate([a[:1], b]) for a, b in zip(self, later, strict=True)))


def fly_targets(physics: Physics, firmware: str, tuning: Tuning, targets: Table) -> FlightTrack:
    """Fly the targets as "px4" or "ardupilot" does, and set their `arrival_s`.

    The first target that the aircraft cannot reach, and those after it, arrive at infinity.
    """
    fly, room = fly_px4 if firmware == PX4 else fly_ardupilot, SAMPLES_PER_TARGET * len(targets)
    while True:
        body, samples = np.zeros(1, PointMass.dtype)[0], np.empty((room, COLUMNS))
        body.yaw_rad = np.nan_to_num(targets[0].yaw_rad, nan=math.pi / 2)
        if not fly(physics, tuning, targets, body, samples):
            targets["arrival_s"][body.target :] = math.inf
        elif body.samples > room:
            room = body.samples
            continue
        samples = samples[: body.samples]
        return FlightTrack(
            samples[:, TIME].copy(),
            samples[:, POSITION:VELOCITY].copy(),
            samples[:, VELOCITY:].copy(),
            targets["waypoint"][samples[:, TARGET].astype(np.int64)],
        )


@kernel
def track_power(physics: Physics, times_s: Floats, velocities_mps: Floats) -> Floats:
    """Return the power in W between each two samples, at their mean velocity and acceleration."""
    power_w = np.empty(len(times_s) - 1)
    for step in range(len(power_w)):
        before, after = load(velocities_mps, step), load(velocities_mps, step + 1)
        step_s = times_s[step + 1] - times_s[step]
        acceleration = (after - before) * (1 / step_s if step_s > 0 else 0.0)
        power_w[step] = point_mass_power(physics, (before + after) * 0.5, acceleration)
    return power_w
