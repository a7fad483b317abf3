"""The fences and the ceiling that stand from one goal to the next, in the flight frame."""

import math
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.errors import InfeasibleError
from mfrl_planner.mission import CircleFence, Fence, Mission, PolygonFence
from mfrl_planner.mission.fence import MAX_FENCES, leg_clearances_m
from mfrl_planner.trajectory.polynomial import Trajectory

CEILING_MARGIN_M = 0.5  # under an autopilot, no corridor can be much narrower
SAME_FENCE_M = 0.05
SAMPLE_PERIOD_S, MAX_SAMPLES = 0.1, 5000


@dataclass(frozen=True, eq=False)
class Geofence:
    """All fences and ceilings that apply, grouped by source. Each source replaces only its own."""

    from_goals: tuple[Fence, ...] = ()
    from_operator: tuple[Fence, ...] = ()
    from_autopilot: tuple[Fence, ...] = ()
    operator_ceiling_m: float = math.inf
    autopilot_ceiling_m: float = math.inf

    @property
    def fences(self) -> tuple[Fence, ...]:
        """All fences. The latest goal's come first, so that errors number them as the goal does."""
        return self.from_goals + self.from_operator + self.from_autopilot

    @property
    def ceiling_m(self) -> float:
        """The lower of the operator's ceiling and the autopilot's."""
        return min(self.operator_ceiling_m, self.autopilot_ceiling_m)

    def with_goal(self, fences: tuple[Fence, ...], new_flight: bool) -> "Geofence":
        """Add a goal's fences. A new flight's flying area replaces that of earlier goals.

        Raises `InfeasibleError` if there are then too many.
        """
        new_area = new_flight and any(fence.inclusion for fence in fences)
        kept = tuple(
            old
            for old in self.from_goals
            if not (new_area and old.inclusion) and not any(_same(old, new) for new in fences)
        )
        if len(fences) + len(kept) > 2 * MAX_FENCES:
            raise InfeasibleError(
                f"the goals so far have over {2 * MAX_FENCES:,} fences; call set_fences"
            )
        return replace(self, from_goals=fences + kept)

    def applied_to(self, mission: Mission, start_up_m: float, corridor_m: float) -> Mission:
        """The mission with these fences, and with corridors that stay under the ceiling.

        `corridor_m` is for legs with none of their own. Raises `InfeasibleError` for a waypoint
        that is too high.
        """
        heights_m, bounded = mission.positions_m[:, 2], copy(mission)
        bounded.fences = self.fences
        for row in np.flatnonzero(heights_m > self.ceiling_m - CEILING_MARGIN_M + 1e-6)[:1]:
            raise InfeasibleError(
                f"{mission.describe(row)} is {heights_m[row]:.1f} m above home, but must be "
                f"{CEILING_MARGIN_M:g} m under the ceiling of {self.ceiling_m:g} m"
            )
        if math.isfinite(self.ceiling_m):
            tops_m = np.maximum(heights_m, np.append(start_up_m, heights_m[:-1]))
            room_m = np.maximum(self.ceiling_m - tops_m, CEILING_MARGIN_M)
            own_m = np.nan_to_num(mission.corridor_m, nan=corridor_m)
            bounded.corridor_m = np.minimum(own_m, room_m)
        return bounded

    def check_ceiling(self, trajectory: Trajectory) -> None:
        """Raise `InfeasibleError` if braking or a detour climbs through the ceiling."""
        if math.isfinite(self.ceiling_m):
            heights_m = sampled_path_m(trajectory)[:, 2]
            if heights_m.max() > max(self.ceiling_m, heights_m[0] + CEILING_MARGIN_M):
                raise InfeasibleError(f"the path passes the ceiling of {self.ceiling_m:g} m")

    def violation(self, path_m: Floats) -> str | None:
        """Describe the limit that a path of at least two positions violates, or return None."""
        if path_m[:, 2].max() > self.ceiling_m:
            return f"above the ceiling of {self.ceiling_m:g} m"
        clearances_m, nearest = leg_clearances_m(path_m, self.fences)
        for index in nearest[clearances_m <= 0][:1]:
            side = "outside inclusion" if self.fences[index].inclusion else "inside exclusion"
            return f"{side} fence {index + 1}"
        return None


def sampled_path_m(trajectory: Trajectory, from_s: float = 0.0) -> Floats:
    """Return rows of x, y, z along the trajectory, from `from_s` to its end."""
    from_s = min(max(from_s, 0.0), trajectory.duration_s)
    count = min(2 + int((trajectory.duration_s - from_s) / SAMPLE_PERIOD_S), MAX_SAMPLES)
    return trajectory.sample(np.linspace(from_s, trajectory.duration_s, count))[:, :3]


def translated(fences: Iterable[Fence], shift_m: Floats) -> tuple[Fence, ...]:
    """The fences, moved by the east and north parts of `shift_m`."""
    if not shift_m[:2].any():
        return tuple(fences)
    return tuple(fence.shifted(shift_m[:2]) for fence in fences)


def fence_numbers_m(fence: Fence) -> list[float]:
    """A circle's x, y and radius, or the x and y of each of a polygon's vertices."""
    if isinstance(fence, CircleFence):
        return [*fence.centre_m.tolist(), fence.radius_m]
    return fence.vertices_m.ravel().tolist()


def fence_of(numbers_m: list[float], inclusion: bool) -> Fence:
    """The inverse of `fence_numbers_m`."""
    if len(numbers_m) == 3:
        return CircleFence(numbers_m[:2], numbers_m[2], inclusion)
    return PolygonFence(np.reshape(numbers_m, (-1, 2)), inclusion)


def _same(one: Fence, other: Fence) -> bool:
    ours, theirs = fence_numbers_m(one), fence_numbers_m(other)
    alike = one.inclusion == other.inclusion and len(ours) == len(theirs)
    return alike and all(abs(a - b) <= SAME_FENCE_M for a, b in zip(ours, theirs, strict=True))
