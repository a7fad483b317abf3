"""The planner, which turns a mission into a checked trajectory and an energy forecast."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.parameters import IDEAL_TEXT, autopilot_text, autopilots_of
from mfrl_planner.battery.charge import Charge
from mfrl_planner.compiled.clock import solve_clock_s
from mfrl_planner.energy.flight_profile import EnergyConditions, trajectory_profile
from mfrl_planner.energy.forecast import Forecast
from mfrl_planner.energy.model import EnergyModel
from mfrl_planner.energy.weather import Weather
from mfrl_planner.errors import OptionError
from mfrl_planner.mission import Fence, Mission, read_mission
from mfrl_planner.mission.geodesy import Home
from mfrl_planner.planning.deadline import DeadlineSearch
from mfrl_planner.planning.methods.minsnap import minsnap
from mfrl_planner.planning.model_files import load_models
from mfrl_planner.planning.options import (
    Options,
    PlanKeywords,
    ReplanKeywords,
    StopKeywords,
    refuse_unknown,
)
from mfrl_planner.planning.plan import Plan
from mfrl_planner.planning.problem.envelope import envelope_of
from mfrl_planner.planning.problem.route import Route
from mfrl_planner.planning.problem.segment import Attempt, Method, RouteSegment
from mfrl_planner.planning.problem.setup import PlanningProblem
from mfrl_planner.planning.problem.weather_limits import weather_of, worst_envelope
from mfrl_planner.planning.refinement import solve_and_refine
from mfrl_planner.planning.replanning import solve_from_state, solve_stop
from mfrl_planner.planning.rerouting import solve_rest
from mfrl_planner.planning.solver import Solution
from mfrl_planner.planning.validation import arrival_times_s, validate
from mfrl_planner.trajectory.polynomial import State, Trajectory
from mfrl_planner.vehicle import Vehicle, load_vehicle

MissionLike = Mission | str | Path | ArrayLike


class Planner:
    """Plans missions for one vehicle.

    Args:
        vehicle: A `Vehicle`, the name of a preset, or the path of a vehicle file.
        models: A folder from `mfrl-train`, whose models replace the shipped ones.

    Raises:
        VehicleError: The vehicle file is missing or malformed.
        ModelError: A model file cannot be used.
        InfeasibleError: The vehicle cannot lift its own weight and steer.
    """

    def __init__(self, vehicle: Vehicle | str | Path, models: str | Path | None = None) -> None:
        self.vehicle = vehicle if isinstance(vehicle, Vehicle) else load_vehicle(vehicle)
        self._policy, surrogate = load_models(models)
        # The surrogate learns what the ideal controller adds to the physics.
        is_ideal = not autopilots_of(self.vehicle)
        self.energy_model = EnergyModel(self.vehicle, surrogate if is_ideal else None)
        self._autopilot = autopilot_text(self.vehicle)
        self._methods: dict[str, Method] = {
            "shaped": self._shaped,
            "policy": self._policy,
            "minsnap": minsnap,
        }
        self._envelope = lru_cache(16)(partial(envelope_of, self.vehicle))
        self._envelope()  # an aircraft that cannot fly is refused now

    def plan(self, mission: MissionLike, **options: Unpack[PlanKeywords]) -> Plan:
        """Plan the trajectory of least energy through a mission's waypoints.

        Args:
            mission: A `Mission`, the path of a mission file, or rows of x, y, z in metres.
            **options: Any fields of `Options`.

        Returns:
            A plan that satisfies every limit, with its energy forecast.

        Raises:
            MissionError: The mission is malformed.
            OptionError: An option is unknown or out of range.
            InfeasibleError: No trajectory was found that satisfies the limits.
            DeadlineError: No trajectory was found that ends by `deadline_s`.
        """
        refuse_unknown(options)
        if isinstance(mission, str | Path):
            environment = Options(**options).environment
            mission = read_mission(
                mission,
                return_height_m=self.vehicle.limits.return_height_m,
                terrain=environment.terrain_loader if environment else None,
            )
        elif not isinstance(mission, Mission):
            mission = Mission(mission)

        # Find what the vehicle can do in this wind and air, and with this payload.
        problem = self._problem(Options(**options), mission.home, mission.positions_m)
        method, start = self._methods[problem.options.method], problem.options.start

        # Lay out the route and optimise it. Only a deadline or `fastest` takes several solves.
        if start is None:
            problem, route = self._routed(problem, mission)
            search = DeadlineSearch(problem)
            for price in search.prices():
                search.record(*solve_and_refine(problem, route, method, price))
        else:  # the route depends on whether the vehicle must brake first
            search = DeadlineSearch(problem)
            for price in search.prices():
                search.record(
                    *solve_from_state(problem, mission, start, method, self._shaped, price)
                )

        # Check the result against every limit, and forecast its energy.
        trajectory = validate(search.route, search.solution, start)
        return self._with_forecast(problem, search.route, search.solution, trajectory)

    def replan(
        self, plan: Plan, time_s: float, *, soc: float, **changes: Unpack[ReplanKeywords]
    ) -> Plan:
        """Plan the rest of an earlier plan again, continuous with it up to snap.

        Args:
            plan: The plan that is being flown.
            time_s: The time into `plan` at which the new plan takes over.
            soc: The state of charge at that time, from 0 to 1.
            **changes: Fields of `Options` to change. The others keep the values of `plan`, and
                its deadline counts down. With `reroute`, a new `environment` gets a new route.

        Returns:
            A plan through the remaining waypoints, whose time begins at 0.

        Raises:
            OptionError: `time_s` is outside the plan, or an option is unknown or out of range.
            InfeasibleError: No continuation was found that satisfies the limits and the deadline.
        """
        if not 0 <= time_s < plan.trajectory.duration_s:
            raise OptionError(
                f"time_s is {time_s}, but the plan lasts {plan.trajectory.duration_s} s"
            )
        refuse_unknown(changes)
        if "start" in changes:
            raise OptionError("a replan starts on the plan; to start elsewhere, make a new plan")
        if plan.options.deadline_s is not None:
            left_s = plan.options.deadline_s - time_s + 1e-9  # so that rounding is never late
            changes.setdefault("deadline_s", max(left_s, 0.0))
        options, path_m = replace(plan.options, soc=soc, **changes), plan.route.points
        problem = self._problem(options, plan.mission.home, path_m + plan.route.origin_m)
        method, search = self._methods[problem.options.method], DeadlineSearch(problem)
        for price in search.prices():
            search.record(*solve_rest(problem, plan, time_s, method, self._shaped, price))
        trajectory = validate(search.route, search.solution, plan.trajectory.state_at(time_s))
        return self._with_forecast(problem, search.route, search.solution, trajectory)

    def stop(
        self, start: State, fences: Sequence[Fence] = (), **options: Unpack[StopKeywords]
    ) -> Plan:
        """Plan a smooth stop along the vehicle's velocity.

        Args:
            start: The moving state to stop from.
            fences: Fences that the stop must respect.
            **options: Any fields of `Options` except `start`.

        Returns:
            A plan whose only waypoint is where the vehicle comes to rest.

        Raises:
            OptionError: An option is unknown or out of range.
            InfeasibleError: No stop was found that satisfies the limits and the fences.
        """
        refuse_unknown(options)
        problem = self._problem(Options(**options, start=start), None, np.zeros((0, 3)))
        search = DeadlineSearch(problem)
        for price in search.prices():
            search.record(*solve_stop(problem, fences, start, self._shaped, price))
        trajectory = validate(search.route, search.solution, start)
        return self._with_forecast(problem, search.route, search.solution, trajectory)

    def forecast(
        self, plan: Plan, soc: float | Charge, battery_temperature_c: float | None = None
    ) -> Forecast:
        """Forecast a plan again, for another charge at its start.

        Args:
            plan: A plan for this planner's vehicle.
            soc: A state of charge from 0 to 1, or an estimator's `Charge` with its uncertainty.
            battery_temperature_c: The pack's temperature. It is used only if `soc` is a number.

        Returns:
            The new forecast. The plan is not changed.

        Raises:
            OptionError: The charge or the temperature is out of range.
        """
        charge = (
            soc if isinstance(soc, Charge) else Charge(soc, temperature_c=battery_temperature_c)
        )
        Options(soc=charge.soc, battery_temperature_c=charge.temperature_c)
        conditions = EnergyConditions(plan.options.payload_kg, plan.options.wind_mps)
        weather = Weather(self.vehicle, plan.environment, *conditions) if plan.environment else None
        flight = trajectory_profile(
            plan.trajectory, plan.physics, plan.waypoint_times_s, conditions, plan.passed, weather
        )
        return self.energy_model.predict(flight, charge)

    def warm_up(self, method: str = Options.method, everything: bool = True) -> None:
        """Compile or load the kernels now, so that the first real plan is as quick as the rest.

        Args:
            method: The method to prepare.
            everything: Also prepare moving starts, yaw along the path, holds and the fallback.
        """
        corner = [[0.0, 0.0, 9.0], [9.0, 0.0, 9.0], [9.0, 30.0, 9.0]]
        plan = self.plan(corner, method=method)
        if everything:
            self.plan(corner, method=method, yaw="path", start=plan.trajectory.state_at(2.0))
            self.plan(Mission(corner, hold_s=1.0), method=method, budget_ms=0)

    def _shaped(self, segment: RouteSegment) -> Attempt:
        from mfrl_planner.planning.methods.shaping.optimiser import shape

        return shape(segment, self._policy.shaped_start_s(segment))

    def _problem(self, options: Options, home: Home | None, path_m: Floats) -> PlanningProblem:
        began_at = solve_clock_s()
        if home or options.environment:
            if options.start is not None:
                path_m = np.vstack([options.start.position_m, path_m])
            if weather := weather_of(self.vehicle, options, home, path_m):
                envelope = worst_envelope(weather, options, path_m)
                return PlanningProblem(self.vehicle, envelope, options, began_at, weather)
        conditions = options.payload_kg, options.wind_mps, options.unconstrained
        envelope = self._envelope(*conditions, options.climb_mps, options.descent_mps)
        return PlanningProblem(self.vehicle, envelope, options, began_at)

    def _routed(self, problem: PlanningProblem, mission: Mission) -> tuple[PlanningProblem, Route]:
        """A detour may climb into more wind than the waypoints have, which changes the limits."""
        route = problem.route(mission)
        if problem.weather is None or not route.guides.detoured.any():
            return problem, route
        higher = self._problem(problem.options, mission.home, route.points + route.origin_m)
        problem = replace(higher, began_at=problem.began_at)
        return problem, problem.route(mission, guides=route.guides)

    def _with_forecast(
        self, problem: PlanningProblem, route: Route, solution: Solution, trajectory: Trajectory
    ) -> Plan:
        options = problem.options
        times_s = arrival_times_s(route, trajectory, solution.curve.leg_of_piece)
        physics, weather = problem.envelope.physics, problem.weather
        passed = len(route.mission) - len(times_s)
        conditions = EnergyConditions(options.payload_kg, options.wind_mps)
        flight = trajectory_profile(trajectory, physics, times_s, conditions, passed, weather)
        charge = Charge(options.soc, temperature_c=options.battery_temperature_c)
        density = self.vehicle.power.air_density_kg_per_m3
        if flight.weather:
            density = float(flight.weather.densities_kg_per_m3.min())
        return Plan(
            trajectory=trajectory,
            waypoint_times_s=times_s,
            forecast=self.energy_model.predict(flight, charge),
            outcome=solution.outcome,
            iterations=solution.iterations,
            vehicle_name=self.vehicle.name,
            autopilot=IDEAL_TEXT if options.unconstrained else self._autopilot,
            options=options,
            power=flight.power,
            physics=physics,
            route=route,
            leg_of_piece=solution.curve.leg_of_piece,
            environment=weather.environment if weather else None,
            air_density_kg_per_m3=density,
            solve_ms=1000 * (solve_clock_s() - problem.began_at),
        )


def plan(
    mission: MissionLike, vehicle: Vehicle | str | Path, **options: Unpack[PlanKeywords]
) -> Plan:
    """Plan one mission. To plan many, keep a `Planner`.

    Args:
        mission: A `Mission`, the path of a mission file, or rows of x, y, z in metres.
        vehicle: A `Vehicle`, the name of a preset, or the path of a vehicle file.
        **options: Any fields of `Options`.

    Returns:
        A plan that satisfies every limit, with its energy forecast.

    Raises:
        MfrlError: Any of the errors of `Planner` and `Planner.plan`.
    """
    return Planner(vehicle).plan(mission, **options)
