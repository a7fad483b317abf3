"""An environment in words, and how near a path comes to its limits."""

import math
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.environment.environment import CEILING, OBSTACLE, TERRAIN, Environment
from mfrl_planner.environment.free_space import margins_of
from mfrl_planner.mission import Mission
from mfrl_planner.planning.plan import Plan

REACH_M = 100.0  # obstacles that are further than this beyond the clearance are not looked for
PAD_M = 2.0  # this near to a take-off or landing, the ground is no limit


class Clearances(NamedTuple):
    """The extremes of a path. Each is None where the environment has nothing to measure it from."""

    obstacle_m: float | None
    terrain_m: float | None
    highest_m: float | None
    fault: str | None  # the worst of the first limit that is broken, as `Environment.fault` says
    fault_row: int

    @property
    def least_m(self) -> float | None:
        """The least clearance of either kind."""
        return min((m for m in (self.obstacle_m, self.terrain_m) if m is not None), default=None)

    @property
    def text(self) -> str:
        """The extremes in words."""
        forms = "{:.2f} m from obstacles", "{:.2f} m over the terrain", "up to {:.2f} m high"
        parts = zip(forms, self[:3], strict=True)
        return ", ".join(form.format(m) for form, m in parts if m is not None) or "nothing is near"


def margins_along(environment: Environment, mission: Mission, path_m: Floats) -> Floats:
    """Return `Environment.margins_m` for each step of a path that flies `mission`."""
    path_m = np.ascontiguousarray(path_m if len(path_m) > 1 else path_m.repeat(2, axis=0))
    on_pad = np.zeros(len(path_m), bool)
    for pad_m in np.unique(mission.positions_m[mission.on_ground, :2], axis=0):
        on_pad |= np.hypot(*(path_m[:, :2] - pad_m).T) < PAD_M
    return margins_of(environment.free_space, path_m[:-1], path_m[1:], on_pad[1:], REACH_M)


def clearances_of(environment: Environment, mission: Mission, path_m: Floats) -> Clearances:
    """Measure a path against the maps as they are, without the allowance for their error."""
    margins_m, space = margins_along(environment, mission, path_m), environment.free_space
    margins_m[:, [TERRAIN, CEILING]] += space.terrain.error_m
    rows = margins_m.argmin(axis=0)  # that of a NaN, if there is one
    least_m = margins_m.min(axis=0)
    extremes_m = (
        least_m[OBSTACLE] + space.clearance_m if least_m[OBSTACLE] < REACH_M - 1e-6 else math.inf,
        float(least_m[TERRAIN]) + environment.terrain_clearance_m,
        (environment.ceiling_m or math.inf) - float(least_m[CEILING]),
    )
    obstacle_m, terrain_m, highest_m = (float(m) if math.isfinite(m) else None for m in extremes_m)
    row = int(rows[np.argmin(least_m >= 0)])
    return Clearances(obstacle_m, terrain_m, highest_m, environment.fault(least_m), row)


def environment_facts(plan: Plan) -> list[tuple[str, str]]:
    """Name the maps, the limits and the detours, so that the user notices wrong ones."""
    facts, environment = [], plan.options.environment or Environment()
    if terrain := environment.terrain:
        text = "flat, at z = 0"
        if environment.has_relief:
            text = f"a grid of {terrain.step_m:.2g} m, with {terrain.error_m:.2g} m added for error"
        if math.isfinite(environment.terrain_clearance_m):
            text += f"; a clearance of {environment.terrain_clearance_m:g} m over it"
        facts.append(("Terrain", text))
    if cloud := environment.obstacles:
        clearance = f"a clearance of {environment.obstacle_clearance_m:g} m"
        facts.append(("Obstacles", f"{len(cloud.points_m):,} points; {clearance} from them"))
    if environment.ceiling_m:
        over = "the terrain" if environment.has_relief else "z = 0"
        facts.append(("Ceiling", f"{environment.ceiling_m:g} m over {over}"))
    if plan.options.reroute:
        detours, legs = plan.route.guides.detoured.sum(), len(plan.mission) - 1
        facts.append(("Detours", f"the plan reroutes {detours:,} of {legs:,} legs"))
    return facts
