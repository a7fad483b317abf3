"""Checking a trajectory against a newer map than it was planned with."""

import math
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Bools, Floats
from mfrl_planner.environment import Environment
from mfrl_planner.environment.environment import OBSTACLE
from mfrl_planner.environment.free_space import margins_of
from mfrl_planner.onboard.mapping.world_map import SensorView, ThinnedEnvironment, tracking_errors_m
from mfrl_planner.planning.problem.clearance import START_ERROR_M
from mfrl_planner.planning.problem.envelope import Envelope
from mfrl_planner.planning.problem.free_space import least_errors_m
from mfrl_planner.planning.replanning import stopping_distance_m
from mfrl_planner.trajectory.polynomial import YAW, Trajectory

STEP_S, MAX_STEPS = 0.1, 36_000
ROUNDING_M = 0.01  # also how far the curve may be from a step's straight line
REACH_M = 5.0  # more than any tracking error
NEAR_GROUND_M = 1.0  # over the clearance, up to which a climb or a descent is by the ground


class PathCheck(NamedTuple):
    """When a trajectory first comes too near to an obstacle, and by when a stop must begin.

    A stop is also due before the space that the sensor does not show.
    """

    blocked_s: float = math.inf
    brake_s: float = math.inf
    reason: str = ""


class SampledPath:
    """A part of a trajectory as short straight lines.

    `grounds_m` are the places where it takes off or lands. The ground there is no obstacle.
    """

    def __init__(
        self,
        trajectory: Trajectory,
        from_s: float,
        to_s: float,
        envelope: Envelope,
        grounds_m: Floats,
    ) -> None:
        to_s = min(to_s, trajectory.duration_s)
        count = min(math.ceil(max(to_s - from_s, STEP_S) / STEP_S), MAX_STEPS)
        self.times_s = np.linspace(min(max(from_s, 0.0), to_s), to_s, count + 1)
        states = trajectory.states(self.times_s)[:, :2, :YAW]
        self.points_m, self.speeds_mps = states[:, 0], np.linalg.norm(states[:, 1], axis=1)
        self._envelope, self._grounds_m = envelope, grounds_m
        self._errors_m = np.tile(least_errors_m(envelope), (count, 1))
        self._errors_m[:, OBSTACLE] = tracking_errors_m(envelope, self.speeds_mps[1:])

    def spare_m(self, environment: Environment) -> Floats:
        """Return each line's `Environment.margins_m`, less the tracking error."""
        starts_m, ends_m = self.points_m[:-1].copy(), self.points_m[1:].copy()
        grounded, ground_z_m = self._by_the_ground(environment)
        ends_m[grounded, 2] = np.maximum(starts_m, ends_m)[grounded, 2]
        starts_m[grounded, 2] = ground_z_m[grounded]
        margins_m = margins_of(environment.free_space, starts_m, ends_m, grounded, REACH_M)
        return np.where(np.isnan(margins_m), -REACH_M, margins_m) - self._errors_m

    def least_spare_m(self, environment: ThinnedEnvironment, view: SensorView | None) -> float:
        """Return the least room to any limit, or to the end of the sensor's range."""
        spare_m = self.spare_m(environment)
        spare_m[:, OBSTACLE] += environment.slack_m
        in_range_m = self._range_left_m(environment, view).max(axis=0).min() if view else math.inf
        return float(min(spare_m.min(), in_range_m)) + ROUNDING_M

    def stopping_points_m(self, shares: Floats) -> tuple[Floats, float]:
        """Return the points at those shares of the room for a stop, and the top speed to them."""
        room_m = stopping_distance_m(self._envelope.agility, self.speeds_mps[:1])
        along_m = self._along_m()
        wanted_m = shares * min(room_m[0], along_m[-1])
        points_m = np.column_stack([np.interp(wanted_m, along_m, axis) for axis in self.points_m.T])
        return points_m, float(self.speeds_mps[along_m <= wanted_m[-1]].max())

    def check(
        self, environment: ThinnedEnvironment, planned: Environment | None, view: SensorView | None
    ) -> PathCheck:
        """Find where the path is blocked. `planned` is the environment that it was planned in."""
        spare_m = self.spare_m(environment)[:, OBSTACLE]
        blocked = spare_m < -environment.slack_m - ROUNDING_M
        if blocked.any() and planned:  # a plan may lead out of a place that is too near already
            blocked &= spare_m < self.spare_m(planned)[:, OBSTACLE] - environment.slack_m
        blocked_s = float(self.times_s[blocked.argmax()]) if blocked.any() else math.inf
        agility, unseen = self._envelope.agility, "the sensor does not show"
        room_m = stopping_distance_m(agility, self.speeds_mps)
        brakes = [self._brake(blocked, room_m, "an obstacle blocks")]
        if view:
            brakes.append(
                self._brake(self._range_left_m(environment, view).max(axis=0) < 0, room_m, unseen)
            )
            # A shadow draws back as the aircraft comes nearer, so it gets only the usual stop.
            room_m = stopping_distance_m(agility, self.speeds_mps, usual=True)
            room_m += np.minimum(room_m, environment.obstacle_clearance_m)
            brakes.append(self._brake(self._hidden(environment, view), room_m, unseen))
        return PathCheck(blocked_s, *min(brakes))

    def _brake(self, closed: Bools, room_m: Floats, cause: str) -> tuple[float, str]:
        """The last time at which there is `room_m` before the first closed line, and the reason."""
        if not closed.any():
            return math.inf, ""
        along_m = self._along_m()[: closed.argmax() + 1]
        late = room_m[: len(along_m) - 1] > along_m[-1] - along_m[:-1]
        brake_s = float(self.times_s[np.append(late, True).argmax()]) - STEP_S
        return brake_s, f"{cause} the path {along_m[-1]:.0f} m ahead"

    def _along_m(self) -> Floats:
        return np.append(0.0, np.linalg.norm(np.diff(self.points_m, axis=0), axis=1).cumsum())

    def _by_the_ground(self, environment: Environment) -> tuple[Bools, Floats]:
        """Which lines are the low part of a take-off or landing, and the ground's z for each."""
        space, points_m = environment.free_space, self.points_m[1:]
        low_m = max(space.clearance_m, space.lowest_m) + self._errors_m[:, OBSTACLE] + NEAR_GROUND_M
        grounded, ground_z_m = np.zeros(len(points_m), bool), np.zeros(len(points_m))
        for ground_m in self._grounds_m:
            x_m, y_m, z_m = (points_m - ground_m).T
            near = (np.hypot(x_m, y_m) < START_ERROR_M) & (np.abs(z_m) < low_m)
            grounded[near], ground_z_m[near] = True, ground_m[2]
        return grounded, ground_z_m

    def _range_left_m(self, environment: Environment, view: SensorView) -> Floats:
        """A row for each of the view's origins."""
        away_m = np.linalg.norm(self.points_m[1:] - view.origins_m[:, None], axis=2)
        return (
            view.range_m - away_m - environment.obstacle_clearance_m - self._errors_m[:, OBSTACLE]
        )

    def _hidden(self, environment: ThinnedEnvironment, view: SensorView) -> Bools:
        """Which lines end behind an obstacle, for every fresh cloud that has them in range."""
        in_range = self._range_left_m(environment, view) >= 0
        unseen = in_range.any(axis=0) & ~self._by_the_ground(environment)[0]
        touching_m = environment.thinning_m - environment.obstacle_clearance_m
        for origin_m, is_near in zip(view.origins_m, in_range, strict=True):
            rows = np.flatnonzero(unseen & is_near)
            sights_m = np.tile(origin_m, (len(rows), 1)), self.points_m[1:][rows]
            margins_m = environment.margins_m(*sights_m, touching_m + ROUNDING_M)
            unseen[rows] = margins_m[:, OBSTACLE] < touching_m
        return unseen
