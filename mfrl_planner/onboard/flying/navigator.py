"""Every plan that the pilot needs, from an instant of the course. It runs in worker threads."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.errors import DeadlineError, InfeasibleError, MfrlError
from mfrl_planner.mission import Fence, Mission
from mfrl_planner.mission.fence import MAX_FENCES, leg_clearances_m
from mfrl_planner.onboard.flying.goal import Code, Refusal
from mfrl_planner.onboard.flying.situation import Change, Situation, Sortie
from mfrl_planner.onboard.keeper import Order, Wind
from mfrl_planner.planning.plan import Plan
from mfrl_planner.planning.planner import Planner
from mfrl_planner.planning.way_home import THERE_M, Homeward
from mfrl_planner.trajectory.polynomial import YAW, State

FIRST_DELAY_S = 0.25
GROUND_M, TAKE_OFF_M = 0.5, 3.0  # an estimator may put the ground as high as the first
MOST_FENCES = 2 * MAX_FENCES  # with those kept from earlier missions
# In a new wind the present state may itself be past a limit. A plan for part of the change slows
# the vehicle, and the next can then take the rest.
WIND_SHARES = (1.0, 0.5, 0.25, 0.1)
SPEED_SHARES = (1.0, 0.8, 0.6, 0.3)
ONLY_FOR_THE_MISSION = ("deadline_s", "fastest", "budget_ms")


class Navigator:
    def __init__(self, planner: Planner) -> None:
        self.planner = planner

    def mission(self, now: Situation, at_s: float, order: Order) -> Change:
        """Straight on from the course where the limits allow, and otherwise after a stop."""

        def after(lead: Change) -> Change:
            options = {**order.options, "wind_mps": now.wind_mps, "start": _rest_after(now, lead)}
            if options.get("deadline_s") and lead.plans:
                spent_s = sum(plan.trajectory.duration_s for plan in lead.plans)
                options["deadline_s"] = max(options["deadline_s"] - spent_s, 0.0)
            mission = order.mission
            if abs(mission.positions_m[-1, 2]) < GROUND_M:
                mission = mission.ending_on_ground()
            return Change(lead.at_s, (*lead.plans, self.planner.plan(mission, **options)))

        try:
            climb = self._take_off(now, at_s, order)
            try:
                change = after(Change(at_s, climb))
            except InfeasibleError:
                if at_s >= now.course.end_s:
                    raise
                change = after(self.stop(now, at_s))
        except InfeasibleError as error:
            raise Refusal(Code.INFEASIBLE, str(error)) from None
        except MfrlError as error:
            raise Refusal(Code.INVALID_MISSION, str(error)) from None
        try:
            return change._replace(sortie=_sortie(now, order, [*climb, change.plans[-1]]))
        except InfeasibleError as error:
            raise Refusal(Code.NO_WAY_HOME, str(error)) from None

    def _take_off(self, now: Situation, at_s: float, order: Order) -> tuple[Plan, ...]:
        """From the ground, a straight line to a distant first waypoint would skim it."""
        start, first_m = now.course.state_at(at_s), order.mission.positions_m[0]
        ground_m = np.asarray(start.position_m)
        east_m, north_m, up_m = first_m - ground_m
        parked = at_s >= now.course.end_s and (not now.sortie or now.sortie.may_stay_at(ground_m))
        if not (parked and ground_m[2] < GROUND_M and THERE_M < up_m < math.hypot(east_m, north_m)):
            return ()
        top_m = np.add(ground_m, (0, 0, min(up_m, TAKE_OFF_M)))
        climb = Mission([top_m], fences=order.mission.fences)
        return (self.planner.plan(climb, **_lasting(order), wind_mps=now.wind_mps, start=start),)

    def stop(self, now: Situation, at_s: float) -> Change:
        """At the first instant with a stop that keeps the limits; the course's end always does."""
        delay_s = FIRST_DELAY_S
        while at_s < now.course.end_s:
            start = now.course.state_at(at_s)
            if not start.derivatives()[1:].any():
                break
            with suppress(InfeasibleError):
                return Change(at_s, (self._stop_from(now, start),))
            at_s, delay_s = min(at_s + delay_s, now.course.end_s), 1.5 * delay_s
        return Change(at_s, ())

    def stop_near(self, now: Situation, vehicle: State) -> tuple[Plan, ...]:
        """A vehicle that is catching up may be past a limit; its setpoint then starts slower."""
        for share in SPEED_SHARES if vehicle.derivatives()[1].any() else ():
            start = replace(vehicle, velocity_mps=np.multiply(share, vehicle.velocity_mps))
            with suppress(InfeasibleError):
                return (self._stop_from(now, start),)
        return ()

    def _stop_from(self, now: Situation, start: State) -> Plan:
        assert now.sortie is not None
        fences, options = now.sortie.homeward.fences, _options(now) | {"yaw": "free"}
        return _in_any_wind(
            now, lambda wind_mps: self.planner.stop(start, fences, **options, wind_mps=wind_mps)
        )

    def home(self, now: Situation, at_s: float) -> Change:
        """A stop, and from there the shortest path that keeps the fences."""
        assert now.sortie is not None
        stop = self.stop(now, at_s)
        start, homeward = _rest_after(now, stop), now.sortie.homeward
        position_m = np.asarray(start.position_m)
        if now.sortie.may_stay_at(position_m):
            return stop
        options = _options(now)
        options["speed_mps"] = min(options.get("speed_mps", math.inf), now.speed_mps)
        mission = homeward.mission(position_m, now.highest_m)
        plan = _in_any_wind(
            now,
            lambda wind_mps: self.planner.plan(mission, **options, wind_mps=wind_mps, start=start),
        )
        return Change(stop.at_s, (*stop.plans, plan))

    def in_new_wind(self, now: Situation, at_s: float) -> Change:
        """The rest of the course's plan. The limits come before a deadline."""
        plan, time_s = now.course.plan, now.course.into_plan_s(at_s)
        assert plan is not None
        if not 0 <= time_s < plan.trajectory.duration_s:
            raise InfeasibleError("the plan is not being flown at that time")
        for wind_mps in _winds(now, WIND_SHARES):
            changes: dict[str, Any] = {"soc": 1.0, "wind_mps": wind_mps}
            with suppress(InfeasibleError):
                try:
                    return Change(at_s, (self.planner.replan(plan, time_s, **changes),))
                except DeadlineError:
                    changes |= {"deadline_s": None, "fastest": True}
                    return Change(at_s, (self.planner.replan(plan, time_s, **changes),))
        raise InfeasibleError("no plan from here keeps the limits in this wind")


def _rest_after(now: Situation, stop: Change) -> State:
    if stop.plans:
        return stop.plans[-1].trajectory.state_at(math.inf)
    return now.course.state_at(stop.at_s)


def _options(now: Situation) -> dict[str, Any]:
    assert now.sortie is not None
    return _lasting(now.sortie.order)


def _lasting(order: Order) -> dict[str, Any]:
    given = order.options
    return {name: given[name] for name in given if name not in ONLY_FOR_THE_MISSION}


def _winds(now: Situation, shares: tuple[float, ...]) -> Iterator[Wind]:
    """Those shares of the way from the wind that was planned for to the wind there is."""
    assert now.sortie is not None
    planned = (now.course.plan or now.sortie).physics.wind_mps[:2]
    winds = (planned + share * (now.wind_mps - planned) for share in shares)
    return iter(dict.fromkeys((float(east), float(north)) for east, north in winds))


def _in_any_wind(now: Situation, plan_in: Callable[[Wind], Plan]) -> Plan:
    """A stop or a way home that was planned for less wind than there is beats having none."""
    *better, planned = _winds(now, (*WIND_SHARES, 0.0))
    for wind_mps in better:
        with suppress(InfeasibleError):
            return plan_in(wind_mps)
    return plan_in(planned)


def _sortie(now: Situation, order: Order, plans: list[Plan]) -> Sortie:
    plan, leads_m = plans[-1], [at_m for one in plans for at_m in one.route.lead_m]
    route_m = np.vstack([*leads_m, plan.mission.positions_m])
    fences, before, least_m = plan.mission.fences, now.sortie, plan.route.least_clearance_m
    at_rest = now.time_s >= now.course.end_s
    if before is None or (at_rest and before.may_stay_at(route_m[0])):
        ways = (
            Homeward(route_m, fences, least_clearance_m=least_m),
            _landward(route_m, fences, least_m),
        )
        return Sortie(order, *ways, plan.physics, fresh=True)
    # The way home crosses the ground of earlier missions, so their fences bind it too.
    fences += tuple(
        fence
        for fence in before.homeward.fences
        if not any(_same(fence, other) for other in fences)
        and leg_clearances_m(route_m, [fence])[0].min() >= least_m
    )
    if len(fences) > MOST_FENCES:
        raise InfeasibleError(f"the missions since home have over {MOST_FENCES:,} fences")
    back_m = before.homeward.waypoints_m(_on_course_m(now), now.highest_m)
    homeward = Homeward(np.vstack([back_m[::-1], route_m]), fences, least_clearance_m=least_m)
    homeward.ground_path_m(route_m[0])
    return Sortie(order, homeward, _landward(route_m, fences, least_m), plan.physics, fresh=False)


def _landward(
    route_m: Floats, fences: tuple[Fence, ...], least_clearance_m: float
) -> Homeward | None:
    """The ground ahead has not been flown over; only the mission's height is known to clear it."""
    lands = abs(route_m[-1, 2]) <= THERE_M
    return (
        Homeward(route_m[::-1], fences, route_m[:, 2].max(), least_clearance_m) if lands else None
    )


def _on_course_m(now: Situation) -> Floats:
    return now.course.state_at(now.time_s).derivatives()[0, :YAW]


def _same(one: Fence, other: Fence) -> bool:
    return type(one) is type(other) and all(
        np.array_equal(value, getattr(other, name))
        for name, value in vars(one).items()
        if not name.startswith("_")
    )
