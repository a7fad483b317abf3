"""The planner: mission in, checked trajectory and forecast out."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.parameters import IDEAL_TEXT, autopilot_text, autopilots_of
from mfrl_planner.battery.charge import Charge
from mfrl_planner.battery.circuit import pack_of
from mfrl_planner.compiled.clock import solve_clock_s
from mfrl_planner.energy.forecast import (
    PHYSICS_ALONE,
    Forecast,
    PowerProfile,
    forecast,
    power_profile,
)
from mfrl_planner.energy.real_flights import real_flights_of
from mfrl_planner.errors import OptionError
from mfrl_planner.mission import Fence, Mission, read_mission
from mfrl_planner.planning.deadline import meet_deadline
from mfrl_planner.planning.methods.minsnap import minsnap
from mfrl_planner.planning.model_files import load_models
from mfrl_planner.planning.options import Options, refuse_unknown
from mfrl_planner.planning.plan import Plan
from mfrl_planner.planning.problem.envelope import envelope_of
from mfrl_planner.planning.problem.route import Route
from mfrl_planner.planning.problem.segment import Attempt, Method, RouteSegment
from mfrl_planner.planning.problem.setup import PlanningProblem
from mfrl_planner.planning.replanning import from_plan, from_state, to_rest
from mfrl_planner.planning.solver import SegmentInfeasible, Solution, solve_route
from mfrl_planner.planning.validation import arrival_times_s, validate
from mfrl_planner.trajectory.polynomial import State, Trajectory
from mfrl_planner.vehicle import Vehicle, load_vehicle

MissionLike = Mission | str | Path | ArrayLike


class Planner:
    """Plans for one vehicle. `models`, a folder from `mfrl-train`, replaces the shipped ones."""

    def __init__(self, vehicle: Vehicle | str | Path, models: str | Path | None = None) -> None:
        self.vehicle = vehicle if isinstance(vehicle, Vehicle) else load_vehicle(vehicle)
        self._policy, surrogate = load_models(models)
        # The surrogate learns what the ideal controller adds to the physics.
        applies = surrogate.knows(self.vehicle) and not autopilots_of(self.vehicle)
        self._surrogate = surrogate if applies else None
        self._autopilot = autopilot_text(self.vehicle)
        self._flights = real_flights_of(self.vehicle)
        self._methods: dict[str, Method] = {
            "shaped": self._shaped,
            "policy": self._policy,
            "minsnap": minsnap,
        }
        self._envelope = lru_cache(16)(partial(envelope_of, self.vehicle))
        self._pack = lru_cache(16)(partial(pack_of, self.vehicle.battery))
        self._envelope()  # an aircraft that cannot fly is refused now

    def plan(self, mission: MissionLike, **options: Any) -> Plan:
        """`mission` may also be a file, or rows of x, y, z. `options` are those of `Options`."""
        if isinstance(mission, str | Path):
            mission = read_mission(mission, return_height_m=self.vehicle.limits.return_height_m)
        elif not isinstance(mission, Mission):
            mission = Mission(mission)
        refuse_unknown(options)
        request = self._request(Options(**options))
        method, start = self._methods[request.options.method], request.options.start
        if start is not None:
            return self._solve(
                request, partial(from_state, request, mission, start, method, self._shaped)
            )
        route = request.route(mission)

        def from_rest(price: float) -> tuple[Route, Solution]:
            try:
                return route, solve_route(request.stretch(route, None, price), method)
            except SegmentInfeasible as failure:
                raise failure.explained(route) from None

        return self._solve(request, from_rest)

    def replan(self, plan: Plan, time_s: float, *, soc: float, **changes: Any) -> Plan:
        """The rest of a plan from `time_s` into it, with the charge now and any changed options."""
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
        request = self._request(replace(plan.options, soc=soc, **changes))
        route = request.rerouted(plan.route)
        solve = partial(
            from_plan, request, route, plan, time_s, self._methods[request.options.method]
        )
        return self._solve(request, solve, plan.trajectory.state_at(time_s))

    def stop(self, start: State, fences: Sequence[Fence] = (), **options: Any) -> Plan:
        """A smooth stop from a moving state. Its one waypoint is where it comes to rest."""
        refuse_unknown(options)
        request = self._request(Options(**options, start=start))
        return self._solve(request, partial(to_rest, request, fences, start, self._shaped))

    def forecast(
        self, plan: Plan, soc: float | Charge, battery_temperature_c: float | None = None
    ) -> Forecast:
        """The plan's forecast again, for another starting charge or an estimator's `Charge`."""
        charge = (
            soc if isinstance(soc, Charge) else Charge(soc, temperature_c=battery_temperature_c)
        )
        Options(soc=charge.soc, battery_temperature_c=charge.temperature_c)
        return self._forecast(
            plan.trajectory, plan.power, plan.waypoint_times_s, plan.passed, plan.options, charge
        )

    def warm_up(self, method: str = Options.method, everything: bool = True) -> None:
        """Compile or load the code now, so that the first real plan takes no longer than others."""
        corner = [[0.0, 0.0, 9.0], [9.0, 0.0, 9.0], [9.0, 30.0, 9.0]]
        plan = self.plan(corner, method=method)
        if everything:
            self.plan(corner, method=method, yaw="path", start=plan.trajectory.state_at(2.0))
            self.plan(Mission(corner, hold_s=1.0), method=method, budget_ms=0)

    def _shaped(self, stretch: RouteSegment) -> Attempt:
        from mfrl_planner.planning.methods.shaping.optimiser import shape

        return shape(stretch, self._policy.shaped_start_s(stretch))

    def _forecast(
        self,
        trajectory: Trajectory,
        power: PowerProfile,
        times_s: Floats,
        passed: int,
        options: Options,
        charge: Charge,
    ) -> Forecast:
        surrogate, correction = self._surrogate, PHYSICS_ALONE
        pack = charge.pack or self._pack(charge.temperature_c)
        if surrogate and surrogate.covers(self.vehicle, trajectory, len(times_s), options, charge):
            correction = surrogate.correction(pack, power, charge.soc)
        if self._flights:
            correction = self._flights.correction(correction, trajectory, power, options)
        return forecast(
            self.vehicle,
            pack,
            power,
            times_s,
            charge.soc,
            passed,
            correction,
            soc_std=charge.soc_std,
            capacity_std=charge.capacity_relative_std,
        )

    def _request(self, options: Options) -> PlanningProblem:
        began_at = solve_clock_s()
        conditions = options.payload_kg, options.wind_mps, options.unconstrained
        envelope = self._envelope(*conditions, options.climb_mps, options.descent_mps)
        return PlanningProblem(self.vehicle, envelope, options, began_at)

    def _solve(
        self,
        request: PlanningProblem,
        fly_at: Callable[[float], tuple[Route, Solution]],
        start: State | None = None,
    ) -> Plan:
        options = request.options
        route, flown = meet_deadline(fly_at, request)
        trajectory = validate(route, flown, start or options.start)
        times_s = arrival_times_s(route, trajectory, flown.curve.leg_of_piece)
        physics = request.envelope.physics
        power = power_profile(physics, trajectory.durations_s, trajectory.coefficients)
        passed = len(route.mission) - len(times_s)
        charge = Charge(options.soc, temperature_c=options.battery_temperature_c)
        return Plan(
            trajectory=trajectory,
            waypoint_times_s=times_s,
            forecast=self._forecast(trajectory, power, times_s, passed, options, charge),
            outcome=flown.outcome,
            iterations=flown.iterations,
            vehicle_name=self.vehicle.name,
            autopilot=IDEAL_TEXT if options.unconstrained else self._autopilot,
            options=options,
            power=power,
            physics=physics,
            route=route,
            leg_of_piece=flown.curve.leg_of_piece,
            solve_ms=1000 * (solve_clock_s() - request.began_at),
        )


def plan(mission: MissionLike, vehicle: Vehicle | str | Path, **options: Any) -> Plan:
    """One plan. Keep a `Planner` to make many."""
    return Planner(vehicle).plan(mission, **options)
