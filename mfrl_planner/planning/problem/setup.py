"""One call to the planner: the vehicle and options, turned into routes and segments."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.clock import solve_clock_s
from mfrl_planner.energy.weather import Weather
from mfrl_planner.environment import Environment
from mfrl_planner.mission.mission import Mission
from mfrl_planner.planning.options import Options
from mfrl_planner.planning.problem.clearance import with_clearances
from mfrl_planner.planning.problem.envelope import Envelope
from mfrl_planner.planning.problem.heading import headings_of, turning_times_s
from mfrl_planner.planning.problem.route import NO_GUIDES, GuidePoints, Route, route_of
from mfrl_planner.planning.problem.segment import RouteSegment
from mfrl_planner.planning.problem.via_points import ViaPoint
from mfrl_planner.planning.problem.weather_limits import WeatherChecker
from mfrl_planner.trajectory.polynomial import YAW, State
from mfrl_planner.vehicle.description import Vehicle

_FREE_YAW_ACCELERATION = np.array([0.0, np.nan])


@dataclass(frozen=True, eq=False)
class PlanningProblem:
    """The inputs of one call to the planner. `began_at` is from `solve_clock_s`."""

    vehicle: Vehicle
    envelope: Envelope
    options: Options
    began_at: float
    weather: Weather | None = None

    @property
    def give_up_at(self) -> float:
        """When the compute budget runs out, on the clock of `began_at`."""
        budget_ms = self.options.budget_ms
        return math.inf if budget_ms is None else self.began_at + budget_ms / 1000

    def out_of_time(self) -> bool:
        """Return whether the compute budget has run out."""
        return solve_clock_s() > self.give_up_at

    def route(
        self,
        mission: Mission,
        lead_m: Sequence[Floats] = (),
        via: Sequence[ViaPoint] | None = None,
        guides: GuidePoints | None = None,
        legs_ahead: int | None = None,
    ) -> Route:
        """Return a mission's route. `via` and `guides` reuse the points of an earlier one.

        With `legs_ahead`, the environment applies to only that many of the last legs.

        Raises:
            MissionError: The mission has no two distinct points.
            InfeasibleError: A waypoint or a leg is outside a limit.
        """
        options, envelope = self.options, self.envelope
        environment = options.environment_with_limits
        limits = self.vehicle.limits.corridor_m, envelope.speed_mps
        if environment is None and not options.reroute:
            drawn = route_of(mission, options, *limits, lead_m, guides or NO_GUIDES)
            return with_clearances(drawn, envelope, via)

        # These are imported here, so that other plans need not load them.
        from mfrl_planner.planning.problem.free_space import (
            slowed_near_obstacles,
            within_free_space,
        )
        from mfrl_planner.planning.problem.guide_points import guide_points
        from mfrl_planner.routing.clear_path import with_approaches_in_limits

        environment = environment or Environment()
        mission = environment.grounded(mission)
        if options.reroute:
            mission = with_approaches_in_limits(mission, environment)
        guides = guides or guide_points(mission, options, envelope, lead_m)
        drawn = route_of(mission, options, *limits, lead_m, guides)
        passed = len(drawn.legs) + len(via or ()) - legs_ahead if legs_ahead else 0
        drawn = slowed_near_obstacles(drawn, environment, envelope, via or (), passed)
        route, shaped = with_clearances(drawn, envelope, via), options.method == "shaped"
        return within_free_space(route, drawn, environment, envelope, shaped, passed)

    def rerouted(self, route: Route, legs_ahead: int, same_world: bool) -> Route:
        """Return what is left of an earlier route, with the limits of these options."""
        guides = route.guides if same_world else route.guides._replace(follow_curve=False)
        anew = self.route(route.mission, route.lead_m, route.via, guides, legs_ahead)
        legs = anew.legs[len(anew.legs) - len(route.legs) :]
        return replace(route, legs=legs)

    def segment(self, route: Route, start: State | None, price: float = 0.0) -> RouteSegment:
        """Return the whole route as one segment, pauses included.

        `price` is the price of time, in multiples of the hover power.
        """
        rows, yaw_rates = np.zeros((4, 3)), _FREE_YAW_ACCELERATION
        if start is not None:
            derivatives = start.derivatives()
            rows, yaw_rates = derivatives[:, :YAW].copy(), derivatives[1:3, YAW].copy()
        rows[0] = route.points[0]
        turning = start is not None and bool(yaw_rates.any())
        headings = headings_of(route, self.options.yaw == "path", turning)
        legs, agility = route.legs, self.envelope.agility
        if not isinstance(headings, float):
            legs = legs.copy()
            turns_s = np.add(*turning_times_s(headings, agility))
            legs["min_duration_s"] = np.maximum(legs["min_duration_s"], turns_s)
        return RouteSegment(
            envelope=self.envelope,
            points=route.points,
            legs=legs,
            headings=headings,
            start=rows,
            start_yaw=yaw_rates,
            settled_end=False,
            time_price_w=price and price * float(agility.hover_w),
            give_up_at=self.give_up_at,
            weather_checker=WeatherChecker(self.weather, route.origin_m) if self.weather else None,
        )
