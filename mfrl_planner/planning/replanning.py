"""Plans that begin in flight: from any moving state, or from a moment of an earlier plan."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.constraints.bounds import Leg
from mfrl_planner.constraints.checker import ALLOWED, usage_of
from mfrl_planner.constraints.registry import CONSTRAINTS, CORRIDOR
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
    solve_route,
)
from mfrl_planner.trajectory.curve import Curve
from mfrl_planner.trajectory.polynomial import AXES, STATE_ORDERS, TERMS, YAW, State

BRAKING_FACTORS = (1.0, 1.6, 0.6, 2.5, 4.0)
REACTION_S = 0.45
MIN_BRAKING_M = 0.02
MIN_PAUSE_S = 0.01
ROOMY_S = 1.5  # before a waypoint, for a body of sluggishness 1


def from_state(
    request: PlanningProblem,
    mission: Mission,
    start: State,
    method: Method,
    braking: Method,
    price: float,
) -> tuple[Route, Solution]:
    """Head straight for the first waypoint where the limits allow; else stop first, then go."""
    position_m = np.asarray(start.position_m, dtype=np.float64)
    _refuse_unsafe_start(request, start)
    moving = start.derivatives()[1:, :YAW].any()
    refusal = InfeasibleError("from this start state, no way to stop keeps the limits")
    if not moving or np.abs(mission.positions_m - position_m).max() > MIN_BRAKING_M:
        route = request.route(mission, [position_m])
        whole = request.stretch(route, start, price)
        if not moving or _can_head_for_first_point(whole):
            try:
                return route, solve_route(whole, method)
            except SegmentInfeasible as failure:
                if not moving:
                    raise failure.explained(route) from None

    for factor in BRAKING_FACTORS:
        try:
            route = request.route(mission, [position_m, _stopping_point(request, start, factor)])
        except InfeasibleError as error:  # a fence; a shorter stop may stay clear of it
            refusal = InfeasibleError(
                f"the aircraft must stop before it can turn, and then {error}"
            )
            continue
        whole = request.stretch(route, start, price)
        # There is no plan at all without this part, so the compute budget does not cut it short.
        stop = braking(replace(whole.between(0, 1), give_up_at=math.inf))
        if stop.curve is None:
            continue
        try:
            rest = (
                [solve_route(whole.between(1, len(whole.legs)), method)]
                if len(whole.legs) > 1
                else []
            )
        except SegmentInfeasible as failure:
            raise SegmentInfeasible(failure.leg + 1).explained(route) from None
        return route, joined([accepted(stop), *rest])
    raise refusal


def to_rest(
    request: PlanningProblem, fences: Sequence[Fence], start: State, braking: Method, price: float
) -> tuple[Route, Solution]:
    """Brake along the velocity. Snap is zero at the end, so that a plan from rest can follow."""
    _refuse_unsafe_start(request, start)
    for factor in BRAKING_FACTORS:
        lead_m = [np.asarray(start.position_m, np.float64), _stopping_point(request, start, factor)]
        with suppress(InfeasibleError, SegmentInfeasible):
            route = request.route(Mission(lead_m[1:], fences=fences), lead_m)
            whole = request.stretch(route, start, price)
            return route, accepted(braking(replace(whole, settled_end=True, give_up_at=math.inf)))
    raise InfeasibleError("from this state, no way to stop keeps the limits and the fences")


def _refuse_unsafe_start(request: PlanningProblem, start: State) -> None:
    """Name the limit that the state itself breaks, which no plan from it could mend."""
    physics, limits, _, speed_mps, *_ = request.envelope
    legs = np.zeros(1, Leg.dtype)
    legs["corridor_m"], legs["floor_m"], legs["speed_mps"] = math.inf, -math.inf, speed_mps
    coefficients = np.zeros((1, AXES, TERMS))
    factorials = [math.factorial(order) for order in range(STATE_ORDERS)]
    coefficients[0, :, :STATE_ORDERS] = start.derivatives().T / factorials
    instant = Curve(np.zeros(1), coefficients, np.zeros(1, np.int64))
    usage = usage_of(physics, limits, legs, *instant)
    for kind in np.flatnonzero(~(usage[0, :CORRIDOR] <= ALLOWED))[:1]:
        raise InfeasibleError(f"the start state is already past the {CONSTRAINTS[kind].name}")


def _can_head_for_first_point(whole: RouteSegment) -> bool:
    """False where a direct start is hopeless, to save the optimiser's time."""
    leg, velocity = whole.legs[0], whole.start[1]
    if leg.length_m == 0 or np.linalg.norm(velocity) > leg.speed_mps:
        return False
    astray_mps = np.linalg.norm(velocity - max(velocity @ leg.direction, 0.0) * leg.direction)
    return bool(astray_mps**2 / (7 * whole.envelope.agility.acceleration_mps2) < leg.corridor_m)


def _stopping_point(request: PlanningProblem, start: State, factor: float) -> Floats:
    position, velocity, acceleration, jerk = start.derivatives()[:4, :YAW]
    agility = request.envelope.agility
    reaction_s = factor * REACTION_S * agility.sluggishness
    coasting = velocity + reaction_s * (0.6 * acceleration + 0.12 * reaction_s * jerk)
    braking_s = factor * np.linalg.norm(coasting) / (2 * agility.acceleration_mps2)
    step_m = reaction_s * (velocity + coasting) / 2 + braking_s * coasting
    # Never choose a point under the ground, nor under a start that is already there.
    step_m[2] = max(step_m[2], -0.9 * max(position[2], 0.0)) if position[2] >= 0 else step_m[2]
    if np.linalg.norm(step_m) < MIN_BRAKING_M:
        step_m[2] += 2 * MIN_BRAKING_M
    return position + step_m


def from_plan(
    request: PlanningProblem, route: Route, plan: Plan, time_s: float, method: Method, price: float
) -> tuple[Route, Solution]:
    """Replan the rest of `route`, which is the plan's own under the new options.

    Just before a waypoint there is little room to change anything. The old pieces may then be
    kept, and checked again, up to the start of a leg that has room.
    """
    breaks_s = plan.trajectory.breaks_s
    piece = int(np.searchsorted(breaks_s, time_s, side="right")) - 1
    leg = int(plan.leg_of_piece[piece])
    arrivals_s = breaks_s[np.searchsorted(plan.leg_of_piece, np.arange(len(route.points)))]
    now = plan.trajectory.state_at(time_s)
    roomy_s = ROOMY_S * request.envelope.agility.sluggishness
    later = leg + 1 + int(np.append(np.diff(arrivals_s[leg + 1 :]) > roomy_s, True).argmax())
    if request.options.corridor_m == plan.options.corridor_m:
        # More wind leaves a plan less room, but the aircraft is already using what it had.
        near = slice(leg, later + (arrivals_s[leg + 1] - time_s < roomy_s))
        rooms_m = np.maximum(route.legs["corridor_m"], plan.route.legs["corridor_m"])
        route.legs["corridor_m"][near] = rooms_m[near]
    ahead = route.resumed(leg, np.asarray(now.position_m), now.yaw_rad)
    paused = ahead.legs[0].length_m == 0
    if paused:
        ahead.legs[0].min_duration_s = arrivals_s[leg + 1] - time_s
    whole = request.stretch(ahead, now, price)
    if paused:  # for a new piece; the old one may have less left
        legs = whole.legs.copy()
        legs[0].min_duration_s = max(legs[0].min_duration_s, MIN_PAUSE_S)
        whole = replace(whole, legs=legs)

    def at_once() -> Solution | None:
        with suppress(SegmentInfeasible):
            return (
                solve_route(whole, method) if paused or whole.lengths_m[0] > MIN_BRAKING_M else None
            )
        return None

    def from_point(point: int) -> Solution | None:
        kept = _old_pieces(plan, piece, time_s, point, route.origin_m)
        usage = whole.usage(kept)
        if not usage.max() <= ALLOWED:
            return None
        parts = [Solution(kept, usage, plan.outcome, 0)]
        with suppress(SegmentInfeasible):
            if point < len(route.legs):
                then = plan.trajectory.state_at(arrivals_s[point])
                rest = route.resumed(point, np.asarray(then.position_m), then.yaw_rad)
                parts.append(solve_route(request.stretch(rest, then, price), method))
            return joined(parts)
        return None

    def cheaper(*found: Solution | None) -> Solution | None:
        return min(filter(None, found), key=lambda one: cost_j(whole, one.curve), default=None)

    if arrivals_s[leg + 1] - time_s > roomy_s:
        flown = at_once() or from_point(later)
    elif arrivals_s[later] - time_s < 2 * roomy_s:
        flown = from_point(later) or at_once()
    else:
        flown = cheaper(at_once(), from_point(later))
    if flown is None or price:  # the old plan may be the only one that is still in time
        flown = cheaper(flown, from_point(len(route.legs)))
    if flown is None:
        _refuse_unsafe_start(request, now)
        raise InfeasibleError(f"no way to go on along {ahead.describe(0)} keeps the new limits")
    return ahead, flown


def _old_pieces(plan: Plan, piece: int, time_s: float, stop_leg: int, origin_m: Floats) -> Curve:
    pieces = slice(piece, int(np.searchsorted(plan.leg_of_piece, stop_leg)))
    durations_s = plan.trajectory.durations_s[pieces].copy()
    coefficients = plan.trajectory.coefficients[pieces].copy()
    flown_s = time_s - plan.trajectory.breaks_s[piece]
    powers = range(TERMS)
    shift = [[math.comb(p, k) * flown_s ** max(p - k, 0) for k in powers] for p in powers]
    durations_s[0], coefficients[0] = durations_s[0] - flown_s, coefficients[0] @ shift
    coefficients[:, :YAW, 0] -= origin_m
    return Curve(durations_s, coefficients, plan.leg_of_piece[pieces] - plan.leg_of_piece[piece])
