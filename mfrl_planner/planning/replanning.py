"""Plans that begin in flight: from any moving state, or from a moment of an earlier plan."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.constraints.bounds import Agility, Leg
from mfrl_planner.constraints.checker import ALLOWED, usage_of
from mfrl_planner.constraints.registry import CONSTRAINTS, FIRST_PATH_LIMIT
from mfrl_planner.errors import InfeasibleError
from mfrl_planner.mission.fence import Fence
from mfrl_planner.mission.mission import Mission
from mfrl_planner.planning.plan import Plan
from mfrl_planner.planning.problem.route import Route
from mfrl_planner.planning.problem.segment import Method, RouteSegment
from mfrl_planner.planning.problem.setup import PlanningProblem
from mfrl_planner.planning.solver import (
    SegmentInfeasible,
    Solution,
    accepted,
    cost_j,
    joined,
    solve_from_rest,
    solve_route,
)
from mfrl_planner.trajectory.curve import Curve
from mfrl_planner.trajectory.polynomial import TERMS, YAW, State, taylor_pieces

BRAKING_FACTORS = (1.0, 1.6, 0.6, 2.5, 4.0)
REACTION_S = 0.45
BRAKING_SPEED_FACTOR = 1.01  # over a cap, for a start that is on it
MIN_BRAKING_M = 0.02
MIN_PAUSE_S = 0.01
MIN_LEAD_TIME_S = 1.5  # before a waypoint, for a body of sluggishness 1


def solve_from_state(
    problem: PlanningProblem,
    mission: Mission,
    start: State,
    method: Method,
    braking: Method,
    price: float,
) -> tuple[Route, Solution]:
    """Solve a mission from a start state, at a price of time.

    The vehicle heads straight for the first waypoint if the limits allow. Otherwise it first stops,
    by the method `braking`.

    Raises:
        InfeasibleError: No trajectory was found that satisfies the limits.
    """
    position_m = np.asarray(start.position_m, dtype=np.float64)
    _refuse_unsafe_start(problem, start)
    if not start.derivatives()[1:, :YAW].any():
        route = problem.route(mission, [position_m])
        return route, solve_from_rest(route, problem.segment(route, start, price), method)
    if np.abs(mission.positions_m - position_m).max() > MIN_BRAKING_M:
        route = problem.route(mission, [position_m])
        segment = problem.segment(route, start, price)
        if _can_head_for_first_point(segment):
            with suppress(SegmentInfeasible):
                return route, solve_route(segment, method)

    refusal = InfeasibleError("from this start state, no way to stop satisfies the limits")
    for factor in BRAKING_FACTORS:
        try:
            route = _after_braking(problem, mission, _stopping_point(problem, start, factor), start)
        except InfeasibleError as error:  # a fence; a shorter stop may stay clear of it
            refusal = InfeasibleError(
                f"the aircraft must stop before it can turn, and then {error}"
            )
            continue
        segment = problem.segment(route, start, price)
        # There is no plan at all without this part, so the compute budget does not cut it short.
        stop = braking(replace(segment.between(0, 1), give_up_at=math.inf))
        if stop.curve is None:
            continue
        if len(segment.legs) == 1:
            return route, accepted(stop)
        try:
            rest = solve_route(segment.between(1, len(segment.legs)), method)
        except SegmentInfeasible as failure:
            raise SegmentInfeasible(failure.leg + 1).explained(route) from None
        return route, joined([accepted(stop), rest])
    raise refusal


def solve_stop(
    problem: PlanningProblem, fences: Sequence[Fence], start: State, braking: Method, price: float
) -> tuple[Route, Solution]:
    """Solve a stop along the velocity. It ends with zero snap, so that another plan can follow.

    Raises:
        InfeasibleError: No stop was found that satisfies the limits and the fences.
    """
    _refuse_unsafe_start(problem, start)
    for factor in BRAKING_FACTORS:
        stop_m = _stopping_point(problem, start, factor)
        with suppress(InfeasibleError, SegmentInfeasible):
            route = _after_braking(problem, Mission([stop_m], fences=fences), stop_m, start)
            segment = problem.segment(route, start, price)
            return route, accepted(braking(replace(segment, settled_end=True, give_up_at=math.inf)))
    raise InfeasibleError("from this state, no way to stop satisfies the limits and the fences")


def stopping_distance_m(agility: Agility, speeds_mps: Floats, usual: bool = False) -> Floats:
    """Return the room for a stop from each speed: the `usual` one, or else the next longer."""
    braking_s = REACTION_S * agility.sluggishness + speeds_mps / (2 * agility.acceleration_mps2)
    return BRAKING_FACTORS[0 if usual else 1] * braking_s * speeds_mps


def _after_braking(
    problem: PlanningProblem, mission: Mission, stop_m: Floats, start: State
) -> Route:
    """The route that first stops at `stop_m`. Among obstacles, a long stop must not speed up."""
    position_m, velocity, acceleration = start.derivatives()[:3, :YAW]
    route, options = problem.route(mission, [position_m, stop_m]), problem.options
    if options.environment and options.speed_mps:
        reaction_s = REACTION_S * problem.envelope.agility.sluggishness
        peak_mps = np.linalg.norm([velocity, velocity + 0.6 * reaction_s * acceleration], axis=1)
        cap_mps = BRAKING_SPEED_FACTOR * max(options.speed_mps, peak_mps.max())
        route.legs[0].speed_mps = min(route.legs[0].speed_mps, cap_mps)
    return route


def _refuse_unsafe_start(problem: PlanningProblem, start: State) -> None:
    """Raise an `InfeasibleError` that names a limit which the start state itself violates."""
    physics, limits, _, speed_mps, *_ = problem.envelope
    legs = np.zeros(1, Leg.dtype)
    legs["corridor_m"], legs["floor_m"], legs["speed_mps"] = math.inf, -math.inf, speed_mps
    instant = Curve(np.zeros(1), taylor_pieces([start.derivatives()]), np.zeros(1, np.int64))
    usage = usage_of(physics, limits, legs, *instant)
    for kind in np.flatnonzero(~(usage[0, :FIRST_PATH_LIMIT] <= ALLOWED))[:1]:
        raise InfeasibleError(f"the start state is already past the {CONSTRAINTS[kind].name}")


def _can_head_for_first_point(segment: RouteSegment) -> bool:
    """Return False where a direct start cannot succeed, to save the optimiser's time."""
    leg, velocity = segment.legs[0], segment.start[1]
    if leg.length_m == 0 or np.linalg.norm(velocity) > leg.speed_mps:
        return False
    off_course_mps = np.linalg.norm(velocity - max(velocity @ leg.direction, 0.0) * leg.direction)
    return bool(
        off_course_mps**2 / (7 * segment.envelope.agility.acceleration_mps2) < leg.corridor_m
    )


def _stopping_point(problem: PlanningProblem, start: State, factor: float) -> Floats:
    position, velocity, acceleration, jerk = start.derivatives()[:4, :YAW]
    agility = problem.envelope.agility
    reaction_s = factor * REACTION_S * agility.sluggishness
    coasting = velocity + reaction_s * (0.6 * acceleration + 0.12 * reaction_s * jerk)
    braking_s = factor * np.linalg.norm(coasting) / (2 * agility.acceleration_mps2)
    step_m = reaction_s * (velocity + coasting) / 2 + braking_s * coasting
    # Never choose a point under the ground, nor under a start that is already there.
    environment = problem.options.environment
    height_m = position[2] - (environment.ground_m(position)[0] if environment else 0.0)
    step_m[2] = max(step_m[2], -0.9 * height_m) if height_m >= 0 else step_m[2]
    if np.linalg.norm(step_m) < MIN_BRAKING_M:
        step_m[2] += 2 * MIN_BRAKING_M
    return position + step_m


def solve_from_plan(
    problem: PlanningProblem, route: Route, plan: Plan, time_s: float, method: Method, price: float
) -> tuple[Route, Solution]:
    """Solve the rest of `route`, which is the plan's own route under the new options.

    Just before a waypoint there is little time to change anything. The old pieces may then be kept,
    and checked again, up to the start of a leg that is long enough.

    Raises:
        InfeasibleError: No continuation was found that satisfies the limits.
    """
    breaks_s = plan.trajectory.breaks_s
    piece = int(np.searchsorted(breaks_s, time_s, side="right")) - 1
    leg = int(plan.leg_of_piece[piece])
    arrivals_s = breaks_s[np.searchsorted(plan.leg_of_piece, np.arange(len(route.points)))]
    now = plan.trajectory.state_at(time_s)
    lead_s = MIN_LEAD_TIME_S * problem.envelope.agility.sluggishness
    later = leg + 1 + int(np.append(np.diff(arrivals_s[leg + 1 :]) > lead_s, True).argmax())
    same_map = problem.options.environment_with_limits is plan.options.environment_with_limits
    if same_map and problem.options.corridor_m == plan.options.corridor_m:
        # More wind narrows the corridors, but the next legs keep the width that is in use.
        near = slice(leg, later + (arrivals_s[leg + 1] - time_s < lead_s))
        rooms_m = np.maximum(route.legs["corridor_m"], plan.route.legs["corridor_m"])
        route.legs["corridor_m"][near] = rooms_m[near]
    # More wind narrows the acceptance radii too, but the old pieces that may be kept use theirs.
    radii_m = np.maximum(route.legs["radius_m"], plan.route.legs["radius_m"])
    route.legs["radius_m"][leg : later + 1] = radii_m[leg : later + 1]
    ahead = route.resumed(leg, np.asarray(now.position_m), now.yaw_rad)
    paused = ahead.legs[0].length_m == 0
    if paused:
        ahead.legs[0].min_duration_s = arrivals_s[leg + 1] - time_s
    segment = problem.segment(ahead, now, price)
    if paused:  # a new piece needs a minimum duration, even if less of the hold remains
        legs = segment.legs.copy()
        legs[0].min_duration_s = max(legs[0].min_duration_s, MIN_PAUSE_S)
        segment = replace(segment, legs=legs)

    def replan_now() -> Solution | None:
        if paused or segment.lengths_m[0] > MIN_BRAKING_M:
            with suppress(SegmentInfeasible):
                return solve_route(segment, method)
        return None

    def replan_from(point: int) -> Solution | None:
        kept = _old_pieces(plan, piece, time_s, point, route.origin_m)
        usage = segment.usage(kept)
        if not usage.max() <= ALLOWED:
            return None
        parts = [Solution(kept, usage, plan.outcome, 0)]
        with suppress(SegmentInfeasible):
            if point < len(route.legs):
                then = plan.trajectory.state_at(arrivals_s[point])
                rest = route.resumed(point, np.asarray(then.position_m), then.yaw_rad)
                parts.append(solve_route(problem.segment(rest, then, price), method))
            return joined(parts)
        return None

    def cheapest(*found: Solution | None) -> Solution | None:
        return min(filter(None, found), key=lambda one: cost_j(segment, one.curve), default=None)

    if arrivals_s[leg + 1] - time_s > lead_s:
        solution = replan_now() or replan_from(later)
    elif arrivals_s[later] - time_s < 2 * lead_s:
        solution = replan_from(later) or replan_now()
    else:
        solution = cheapest(replan_now(), replan_from(later))
    if solution is None or price:  # the old plan may be the only one that is still in time
        solution = cheapest(solution, replan_from(len(route.legs)))
    if solution is None:
        _refuse_unsafe_start(problem, now)
        raise InfeasibleError(f"no trajectory along {ahead.describe(0)} satisfies the new limits")
    return ahead, solution


def _old_pieces(plan: Plan, piece: int, time_s: float, stop_leg: int, origin_m: Floats) -> Curve:
    pieces = slice(piece, int(np.searchsorted(plan.leg_of_piece, stop_leg)))
    durations_s = plan.trajectory.durations_s[pieces].copy()
    coefficients = plan.trajectory.coefficients[pieces].copy()
    elapsed_s = time_s - plan.trajectory.breaks_s[piece]
    powers = range(TERMS)
    shift = [[math.comb(p, k) * elapsed_s ** max(p - k, 0) for k in powers] for p in powers]
    durations_s[0], coefficients[0] = durations_s[0] - elapsed_s, coefficients[0] @ shift
    coefficients[:, :YAW, 0] -= origin_m
    return Curve(durations_s, coefficients, plan.leg_of_piece[pieces] - plan.leg_of_piece[piece])
