"""The trajectory that the vehicle is told to follow: plans spliced end to end, then a hold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.energy.forecast import PowerProfile, power_profile
from mfrl_planner.planning.plan import Plan
from mfrl_planner.trajectory.polynomial import State, Trajectory, taylor_pieces
from mfrl_planner.vehicle.physics import Physics

HISTORY_S = 2.0  # kept behind the present, to compare with readings that arrive late


@dataclass(frozen=True, eq=False)
class ReferenceTrajectory:
    """Times are the executor's. `plan` is the last part, if that is flown to its end.

    With `lands`, a landing follows the end in place of a hold.
    """

    start_s: float
    trajectory: Trajectory
    plan: Plan | None = None
    lands: bool = False

    @classmethod
    def hold(cls, state: State, time_s: float) -> Self:
        """Return a reference that rests at that state's position and yaw."""
        return cls(time_s, Trajectory(np.zeros(1), taylor_pieces([state.derivatives()[:1]])))

    @property
    def end_s(self) -> float:
        """When the reference comes to rest."""
        return self.start_s + self.trajectory.duration_s

    @cached_property
    def end_m(self) -> Floats:
        """Where the reference comes to rest."""
        return self.position_at_m(np.inf)

    def state_at(self, time_s: float) -> State:
        """Return the state at that time. After the end, it is at rest."""
        return self.trajectory.state_at(time_s - self.start_s if time_s < self.end_s else np.inf)

    def position_at_m(self, time_s: float) -> Floats:
        """Return the east, north and up position at that time."""
        return np.asarray(self.state_at(time_s).position_m)

    def time_into_plan_s(self, time_s: float) -> float:
        """The time on `plan`'s own clock. It is negative while an earlier part is being flown."""
        return time_s - self.end_s + (self.plan.trajectory.duration_s if self.plan else 0.0)

    def waypoints_passed(self, time_s: float) -> int:
        """How many waypoints of `plan`'s mission are behind at that time."""
        if self.plan is None:
            return 0
        elapsed_s = self.time_into_plan_s(time_s) if time_s < self.end_s else np.inf
        return self.plan.passed + int(self.plan.waypoint_times_s.searchsorted(elapsed_s, "right"))

    def spliced(
        self, now_s: float, at_s: float, plans: Sequence[Plan], lands: bool = False
    ) -> "ReferenceTrajectory":
        """This reference until `at_s`, and those plans from there."""
        breaks_s = self.start_s + self.trajectory.breaks_s
        ends_s = np.minimum(np.append(breaks_s[1:], np.inf), at_s)
        kept = (ends_s > breaks_s) & (ends_s > now_s - HISTORY_S)
        if not (kept.any() or plans):
            return replace(ReferenceTrajectory.hold(self.state_at(at_s), at_s), lands=lands)
        breaks_s[-1] = max(breaks_s[-1], now_s - HISTORY_S)  # a hold may have lasted for hours
        parts = [Trajectory((ends_s - breaks_s)[kept], self._pieces_with_hold()[kept])]
        parts += [plan.trajectory for plan in plans]
        trajectory = Trajectory(
            np.concatenate([part.durations_s for part in parts]),
            np.concatenate([part.coefficients for part in parts]),
        )
        start_s = float(breaks_s[kept][0]) if kept.any() else at_s
        return ReferenceTrajectory(start_s, trajectory, plans[-1] if plans else None, lands)

    def power(self, physics: Physics, from_s: float, hover_s: float) -> PowerProfile:
        """The power from that time to the end, and then in a hover of `hover_s` there."""
        durations_s = np.append(self.trajectory.durations_s, hover_s)
        steps_s, power_w = power_profile(physics, durations_s, self._pieces_with_hold())
        left_s = steps_s.cumsum() - (min(from_s, self.end_s) - self.start_s)
        ahead = left_s > 1e-6
        return PowerProfile(np.minimum(steps_s, left_s)[ahead], power_w[ahead])

    def _pieces_with_hold(self) -> Floats:
        hold = taylor_pieces([self.state_at(np.inf).derivatives()[:1]])
        return np.concatenate([self.trajectory.coefficients, hold])
