"""Every plan that the executor needs, from an instant of the reference. It runs in workers."""

import math
from contextlib import suppress
from typing import Any

import numpy as np

from mfrl_planner.errors import DeadlineError, InfeasibleError, MfrlError
from mfrl_planner.executor.geofence import CEILING_MARGIN_M, Geofence
from mfrl_planner.executor.goals.goal import FlightRequest, GoalError, ResultCode
from mfrl_planner.executor.trajectories.conditions import (
    WIND_SHARES,
    conditions_between,
    in_any_conditions,
)
from mfrl_planner.executor.trajectories.snapshot import (
    ActiveMission,
    ExecutorSnapshot,
    TrajectoryChange,
)
from mfrl_planner.executor.trajectories.stops import plan_stop
from mfrl_planner.executor.trajectories.way_home import clear_waypoints_m
from mfrl_planner.mission import Mission
from mfrl_planner.mission.ground import GROUND_TOLERANCE_M
from mfrl_planner.planning.plan import Plan
from mfrl_planner.planning.planner import Planner
from mfrl_planner.planning.problem.clearance import START_ERROR_M
from mfrl_planner.planning.problem.envelope import envelope_of
from mfrl_planner.planning.problem.free_space import least_errors_m
from mfrl_planner.planning.problem.via_points import VERTICAL_HEIGHT_M
from mfrl_planner.trajectory.polynomial import State

CLIMB_MARGIN_M = 1.0  # over the clearance from the ground
ONLY_FOR_THE_MISSION = ("deadline_s", "fastest", "budget_ms")


class FlightPlanner:
    """Plans missions, stops and returns from the instant `at_s` of a snapshot's reference."""

    def __init__(self, planner: Planner) -> None:
        self.planner = planner

    def mission(
        self, now: ExecutorSnapshot, at_s: float, request: FlightRequest
    ) -> TrajectoryChange:
        """Plan a goal, without a stop first if the limits allow that. Raises `GoalError`."""
        try:
            geofence = now.mission.geofence.with_goal(request.mission.fences, now.new_flight)
            climb = self._vertical_climb(now, at_s, request, geofence)
            try:
                change = self._append(now, TrajectoryChange(at_s, climb), request, geofence)
            except InfeasibleError:
                if at_s >= now.reference.end_s:
                    raise
                change = self._append(now, self.stop(now, at_s), request, geofence)
        except InfeasibleError as error:
            raise GoalError(ResultCode.INFEASIBLE, _fence_advice(error, now, request)) from None
        except MfrlError as error:
            raise GoalError(ResultCode.INVALID_MISSION, str(error)) from None
        try:
            plans = (*climb, change.plans[-1])
            return change._replace(mission=_extended(now, request, geofence, plans))
        except InfeasibleError as error:
            raise GoalError(ResultCode.NO_WAY_HOME, str(error)) from None

    def stop(self, now: ExecutorSnapshot, at_s: float) -> TrajectoryChange:
        """Plan a stop from `at_s`, or from a later instant if there is none from then."""
        return plan_stop(self.planner, now, at_s)

    def return_flight(
        self, now: ExecutorSnapshot, at_s: float, own_landing: bool = False
    ) -> TrajectoryChange:
        """Plan a stop, the shortest path that satisfies the fences, and a landing.

        Raises `InfeasibleError` if there is no such path.
        """
        stop, path = self.stop(now, at_s), now.mission.path_to(own_landing)
        start, geofence = _state_after(now, stop), now.mission.geofence
        position_m = np.asarray(start.position_m)
        if math.dist(position_m, path.home_m) <= GROUND_TOLERANCE_M:
            return stop._replace(lands=True)
        options = now.mission.options.copy()
        options["speed_mps"] = min(options.get("speed_mps", math.inf), now.speed_mps)
        # A corridor near the ceiling is narrow and slow, so the return stays lower where it can.
        corridor_m = self._corridor_m(options)
        waypoints_m = path.waypoints_m(position_m, now.highest_m)
        top_m = max(geofence.ceiling_m - corridor_m, now.mission.trail_m[:, 2].max())
        waypoints_m[:, 2] = waypoints_m[:, 2].clip(
            None, min(top_m, geofence.ceiling_m - CEILING_MARGIN_M)
        )
        if now.world:
            options = self._with_map(now, options | {"reroute": True})
            errors_m = least_errors_m(envelope_of(self.planner.vehicle, 0.0, now.wind_mps))
            waypoints_m = clear_waypoints_m(waypoints_m, now.world.environment, geofence, errors_m)
        way = geofence.applied_to(
            Mission(waypoints_m).ending_on_ground(), position_m[2], corridor_m
        )
        plan = in_any_conditions(
            now, lambda present: self.planner.plan(way, **options | present, start=start)
        )
        if now.world:  # a detour over terrain knows only the ceiling over the terrain
            geofence.check_ceiling(plan.trajectory)
        return TrajectoryChange(stop.at_s, (*stop.plans, plan), lands=True)

    def in_new_wind(self, now: ExecutorSnapshot, at_s: float) -> TrajectoryChange:
        """Replan the rest of the plan for the present wind. A deadline is dropped if need be.

        Raises `InfeasibleError` if no trajectory satisfies the limits.
        """
        try:
            return self._rest_of_plan(now, at_s, WIND_SHARES)
        except InfeasibleError:
            raise InfeasibleError(
                "no trajectory from here satisfies the limits in this wind"
            ) from None

    def detour(self, now: ExecutorSnapshot, at_s: float) -> TrajectoryChange:
        """Replan the rest of the plan in the present map, or raise `InfeasibleError`."""
        return self._rest_of_plan(now, at_s, (1.0, 0.0))

    def _rest_of_plan(
        self, now: ExecutorSnapshot, at_s: float, shares: tuple[float, ...]
    ) -> TrajectoryChange:
        plan, time_s = now.reference.plan, now.reference.time_into_plan_s(at_s)
        if plan is None or not 0 <= time_s < plan.trajectory.duration_s:
            raise InfeasibleError("the plan is not being flown at that time")
        for conditions in conditions_between(now, shares):
            changes = conditions | {"soc": 1.0}
            if now.world:
                changes["environment"] = now.world.environment
            with suppress(InfeasibleError):
                try:
                    rest = self.planner.replan(plan, time_s, **changes)
                except DeadlineError:
                    rest = self.planner.replan(
                        plan, time_s, **changes, deadline_s=None, fastest=True
                    )
                if now.world:
                    now.mission.geofence.check_ceiling(rest.trajectory)
                return TrajectoryChange(at_s, (rest,), now.reference.lands)
        raise InfeasibleError("no trajectory from here satisfies the limits")

    def _with_map(self, now: ExecutorSnapshot, options: dict[str, Any]) -> dict[str, Any]:
        return now.world.applied_to(options, self.planner.vehicle) if now.world else options

    def _append(
        self,
        now: ExecutorSnapshot,
        lead: TrajectoryChange,
        request: FlightRequest,
        geofence: Geofence,
    ) -> TrajectoryChange:
        """The request's mission, after the plans of `lead`."""
        start = _state_after(now, lead)
        options = {**request.options, "wind_mps": now.wind_mps, "start": start}
        if options.get("deadline_s") and lead.plans:
            spent_s = sum(plan.trajectory.duration_s for plan in lead.plans)
            options["deadline_s"] = max(options["deadline_s"] - spent_s, 0.0)
        mission = request.mission.ending_on_ground() if request.land else request.mission
        start_up_m = float(start.derivatives()[0, 2])
        mission = geofence.applied_to(mission, start_up_m, self._corridor_m(options))
        plan = self.planner.plan(mission, **self._with_map(now, options))
        geofence.check_ceiling(plan.trajectory)
        return TrajectoryChange(lead.at_s, (*lead.plans, plan), request.land)

    def _vertical_climb(
        self, now: ExecutorSnapshot, at_s: float, request: FlightRequest, geofence: Geofence
    ) -> tuple[Plan, ...]:
        """Plan a climb first, if the first leg from the ground would be shallower than 45 deg."""
        start = now.reference.state_at(at_s)
        east_m, north_m, up_m = request.mission.positions_m[0] - start.position_m
        aside_m, height_m = math.hypot(east_m, north_m), VERTICAL_HEIGHT_M
        if now.world and aside_m >= START_ERROR_M:  # only a vertical leg may be near the ground
            space = now.world.environment.free_space
            sensed_m = space.clearance_m if len(space.cloud.points_m) else 0.0
            height_m = max(height_m, max(space.lowest_m, sensed_m) + CLIMB_MARGIN_M)
            aside_m = math.inf
        if not (now.may_be_landed and GROUND_TOLERANCE_M < up_m < aside_m):
            return ()
        top_m = np.add(start.position_m, (0, 0, min(up_m, height_m)))
        climb = Mission([top_m], fences=geofence.fences)
        options = self._with_map(now, persistent_options(request.options))
        return (self.planner.plan(climb, **options, wind_mps=now.wind_mps, start=start),)

    def _corridor_m(self, options: dict[str, Any]) -> float:
        return float(options.get("corridor_m") or self.planner.vehicle.limits.corridor_m)


def persistent_options(options: dict[str, Any]) -> dict[str, Any]:
    """Those of a goal's options that also hold for its stops and its return."""
    return {name: options[name] for name in options if name not in ONLY_FOR_THE_MISSION}


def _state_after(now: ExecutorSnapshot, change: TrajectoryChange) -> State:
    if change.plans:
        return change.plans[-1].trajectory.state_at(math.inf)
    return now.reference.state_at(change.at_s)


def _extended(
    now: ExecutorSnapshot, request: FlightRequest, geofence: Geofence, plans: tuple[Plan, ...]
) -> ActiveMission:
    """The flight so far and the new goal. Raises `InfeasibleError` if home is then cut off."""
    plan, leads_m = plans[-1], [at_m for one in plans for at_m in one.route.lead_m]
    route_m = np.vstack([*leads_m, plan.mission.positions_m])
    here_m = now.reference.position_at_m(now.time_s)
    back_m = now.mission.trail_m[:1]
    if not now.new_flight:
        back_m = now.mission.return_path.waypoints_m(here_m, now.highest_m)
    mission = ActiveMission(
        persistent_options(request.options),
        plan.physics,
        geofence,
        np.vstack([back_m[::-1], route_m]),
        route_m if request.land else None,
        plan.route.least_clearance_m,
    )
    mission.return_path.ground_path_m(route_m[0])
    return mission


def _fence_advice(error: InfeasibleError, now: ExecutorSnapshot, request: FlightRequest) -> str:
    """Return the error's text, with a note if a fence from outside the goal may be the cause."""
    own = len(request.mission.fences)
    if "fence" not in str(error) or not now.mission.geofence.fences:
        return str(error)
    return (
        f"{error}. The goal has {own} fences of its own; the others are from earlier goals, "
        "set_fences or the autopilot"
    )
