"""Improving a detour, by building its free space again around the optimised curve."""

from contextlib import suppress

import numpy as np

from mfrl_planner.errors import InfeasibleError
from mfrl_planner.planning.problem.route import Route
from mfrl_planner.planning.problem.segment import Method
from mfrl_planner.planning.problem.setup import PlanningProblem
from mfrl_planner.planning.solver import Solution, cost_j, solve_from_rest

MAX_ROUNDS = 3
MIN_GAIN = 0.004  # of the cost; a round that gains less is the last


def solve_and_refine(
    problem: PlanningProblem, route: Route, method: Method, price: float
) -> tuple[Route, Solution]:
    """Solve a route from rest. Raises `InfeasibleError` if no trajectory is found."""
    segment = problem.segment(route, None, price)
    solution = solve_from_rest(route, segment, method)
    if not route.guides.detoured.any() or problem.options.method != "shaped":
        return route, solution
    cost = cost_j(segment, solution.curve)
    for _ in range(MAX_ROUNDS):
        gain = 0.0
        with suppress(InfeasibleError):
            if not problem.out_of_time():
                moved = _around(problem, route, solution)
                trial = solve_from_rest(moved, problem.segment(moved, None, price), method)
                gain = 1 - cost_j(segment, trial.curve) / cost
        if gain > 0:
            route, solution, cost = moved, trial, cost * (1 - gain)
        if gain < MIN_GAIN:
            break
    return route, solution


def _around(problem: PlanningProblem, route: Route, solution: Solution) -> Route:
    """The route with the guide points of each detour moved onto the curve."""
    curve, guides = solution.curve, route.guides
    pieces = curve.leg_of_piece.searchsorted(route.point_of_guide)
    on_curve_m = curve.coefficients[pieces, :3, 0] + route.origin_m
    moves = guides.detoured[guides.legs] & (route.legs["radius_m"][route.point_of_guide] > 0)
    positions_m = np.where(moves[:, None], on_curve_m, guides.positions_m)
    return problem.route(
        route.mission, guides=guides._replace(positions_m=positions_m, follow_curve=True)
    )
