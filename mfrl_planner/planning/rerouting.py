"""A replan that gives up the earlier route, and finds a new one through the remaining waypoints."""

from dataclasses import replace

import numpy as np

from mfrl_planner.errors import InfeasibleError
from mfrl_planner.mission.mission import Mission
from mfrl_planner.planning.plan import Plan
from mfrl_planner.planning.problem.route import Route
from mfrl_planner.planning.problem.segment import Method
from mfrl_planner.planning.problem.setup import PlanningProblem
from mfrl_planner.planning.replanning import solve_from_plan, solve_from_state
from mfrl_planner.planning.solver import Solution


def solve_rest(
    problem: PlanningProblem,
    plan: Plan,
    time_s: float,
    method: Method,
    braking: Method,
    price: float,
) -> tuple[Route, Solution]:
    """Solve the rest of a plan from `time_s`. With `reroute`, a new environment gets a new route.

    Raises:
        InfeasibleError: No continuation was found that satisfies the limits.
    """
    options, route = problem.options, plan.route
    same_world = options.environment is plan.options.environment
    # After an earlier new route, the guide points no longer cover the whole mission.
    is_whole = len(route.guides.detoured) in (0, len(route.lead_m) + len(route.mission) - 1)
    if is_whole and (same_world or not options.reroute):
        piece = int(np.searchsorted(plan.trajectory.breaks_s, time_s, side="right")) - 1
        ahead = len(route.legs) - int(plan.leg_of_piece[piece])
        try:
            again = problem.rerouted(route, ahead, same_world)
            return solve_from_plan(problem, again, plan, time_s, method, price)
        except InfeasibleError:
            if not options.reroute:
                raise
    elif not options.reroute:
        raise InfeasibleError("a plan that has been rerouted in flight needs reroute to go on")

    start = plan.trajectory.state_at(time_s)
    reached = plan.passed + int(plan.waypoint_times_s.searchsorted(time_s, "right"))
    hold_s = _hold_left_s(plan, reached, time_s)
    first = min(reached - bool(hold_s), len(plan.mission) - 1)
    rest = _from_waypoint(plan.mission, first)
    rest.hold_s[0] = hold_s or rest.hold_s[0]
    problem = replace(problem, options=replace(options, start=start))
    new, solution = solve_from_state(problem, rest, start, method, braking, price)
    points = np.append(np.full(first, -1), new.point_of_waypoint)
    points[: min(reached, len(points) - 1)] = -1
    return replace(new, mission=plan.mission, point_of_waypoint=points), solution


def _hold_left_s(plan: Plan, reached: int, time_s: float) -> float:
    """What remains of the hold at the last waypoint that was reached."""
    if reached > plan.passed:
        arrival_s = plan.waypoint_times_s[reached - plan.passed - 1]
        return max(float(arrival_s + plan.mission.hold_s[reached - 1] - time_s), 0.0)
    leg = plan.route.legs[0]  # the plan may itself have begun in that hold
    holds = reached > 0 and leg.length_m == 0 and plan.mission.hold_s[reached - 1] > 0
    return max(float(leg.min_duration_s - time_s), 0.0) if holds else 0.0


def _from_waypoint(mission: Mission, first: int) -> Mission:
    rest = Mission(
        mission.positions_m[first:],
        yaw_rad=mission.yaw_rad[first:],
        hold_s=mission.hold_s[first:].copy(),
        speed_mps=mission.speed_mps[first:],
        corridor_m=mission.corridor_m[first:],
        radius_m=mission.radius_m[first:],
        fences=mission.fences,
        labels=[f"the mission's {mission.describe(row)}" for row in range(first, len(mission))]
        if first
        else mission.labels,
    )
    rest.on_ground = mission.on_ground[first:]
    return rest
