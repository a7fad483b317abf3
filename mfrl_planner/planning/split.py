"""Where to split a mission that is longer than one pack, with the flight home and back counted."""

import math
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.mission_mode.clearance import track_errors_m
from mfrl_planner.autopilot.parameters import IDEAL
from mfrl_planner.energy.forecast import Forecast
from mfrl_planner.energy.model import EnergyModel
from mfrl_planner.environment import Environment
from mfrl_planner.errors import OptionError
from mfrl_planner.mission.mission import MIN_CORRIDOR_M, Mission
from mfrl_planner.planning.autopilot import AutopilotFlight, AutopilotModel
from mfrl_planner.planning.options import Options
from mfrl_planner.planning.plan import Plan
from mfrl_planner.planning.planner import Planner
from mfrl_planner.planning.problem.envelope import envelope_of
from mfrl_planner.routing.sub_mission import MissionForecaster, SubMission, SubMissionBuilder
from mfrl_planner.vehicle.description import Vehicle

GUESSES = 3  # trials that follow the energy estimate, before an exponential search takes over
MIN_POWER_SHARE = 0.5  # of hover; no steady flight takes less


@dataclass(frozen=True)
class Split:
    """The flights that together cover a mission, and the parts that none can cover."""

    flights: list[SubMission]
    unreachable: list[tuple[int, int]]  # the first and last waypoint of legs that no pack can fly


def split_plan(planner: Planner, plan: Plan) -> Split | None:
    """Split a mission into flights that one pack each can fly, from home and back.

    Args:
        planner: The planner that made `plan`.
        plan: A plan of the whole mission. Each flight gets its options, except the deadline.

    Returns:
        The split, or None if the plan's charge is enough.

    Raises:
        OptionError: The plan starts in flight.
        InfeasibleError: A part cannot be planned, or there is no path home.
    """
    if plan.forecast.enough_charge:
        return None
    if plan.options.start is not None or plan.passed:
        raise OptionError("only a plan that starts at its first waypoint can be split")
    options = replace(plan.options, deadline_s=None)

    def forecast_of(mission: Mission, soc: float) -> tuple[Forecast, float]:
        result = planner.plan(mission, **vars(options) | {"soc": soc})
        return result.forecast, result.trajectory.duration_s

    return _Splitter(planner.vehicle, plan.mission, options, plan, forecast_of).split()


def split_autopilot_flight(
    vehicle: Vehicle, mission: Mission, options: Options, flight: AutopilotFlight
) -> Split | None:
    """Like `split_plan`, for `flight`, which the autopilot flies at the file's own speeds."""
    if flight.forecast.enough_charge:
        return None
    energy_model = EnergyModel(vehicle)

    def forecast_of(part: Mission, soc: float) -> tuple[Forecast, float]:
        result = AutopilotModel(vehicle, part, replace(options, soc=soc), energy_model).fly()
        return result.forecast, result.duration_s

    return _Splitter(vehicle, mission, options, flight, forecast_of).split()


class _Splitter:
    """A greedy search in which each flight goes as far as its pack allows.

    A rough energy estimate chooses which flights to try, and their forecasts decide.
    """

    def __init__(
        self,
        vehicle: Vehicle,
        mission: Mission,
        options: Options,
        whole: Plan | AutopilotFlight,
        forecast_of: MissionForecaster,
    ) -> None:
        environment = options.environment_with_limits or (
            Environment() if options.reroute else None
        )
        mission = environment.grounded(mission) if environment else mission
        self._mission, self._forecast_of, self._first_soc = mission, forecast_of, options.soc
        limits, battery = vehicle.limits, vehicle.battery
        self._reserve_soc = battery.reserve_soc
        clearance_m = whole.route.least_clearance_m if isinstance(whole, Plan) else MIN_CORRIDOR_M
        if environment and not isinstance(whole, Plan):
            clearance_m = max(track_errors_m(vehicle, whole.firmware))
        self._builder = SubMissionBuilder(mission, limits.return_height_m, clearance_m, environment)
        steps_s, power_w = whole.power
        spent_j = np.append(0, np.cumsum(steps_s * power_w))
        self._spent_j = np.interp(whole.waypoint_times_s, np.append(0, steps_s.cumsum()), spent_j)
        envelope = envelope_of(vehicle.with_autopilot(IDEAL), options.payload_kg, options.wind_mps)
        top_mps = min(envelope.speed_mps, options.speed_mps or math.inf)
        self._transit_j: Floats = self._builder.straight_m * envelope.agility.hover_w / top_mps
        self._pack_j = 3600 * battery.capacity_ah * battery.cells * battery.cell_open_circuit_v[-1]
        self._full_j = 0.6 * self._pack_j  # estimated energy per unit of charge; trials refine it
        self._reach_j = np.maximum.accumulate(self._spent_j + self._transit_j)

    def split(self) -> Split:
        """Return the flights in order. Only the first may start with a part-used pack."""
        result, first, soc = Split([], []), 0, self._first_soc
        while first < len(self._mission) - 1:
            flight = self._longest(first, soc)
            if soc < 1 and (flight is None or self._is_idle(flight)):
                flight = self._longest(first, 1.0)
            if flight is None:
                runs = result.unreachable
                runs.append((runs.pop()[0] if runs and runs[-1][1] == first else first, first + 1))
            elif not self._is_idle(flight):
                result.flights.append(flight)
            first, soc = flight.last_waypoint if flight else first + 1, 1.0
        return result

    def _is_idle(self, flight: SubMission) -> bool:
        """Whether it only climbs or descends over home, which the other flights do anyway."""
        part = slice(flight.first_waypoint, flight.last_waypoint + 1)
        over_home = self._builder.straight_m[part].max() < MIN_CORRIDOR_M
        is_all = part == slice(0, len(self._mission))
        return bool(over_home and not is_all and not self._mission.hold_s[part][1:].any())

    def _longest(self, first: int, soc: float) -> SubMission | None:
        usable_soc = soc - self._reserve_soc
        if usable_soc <= 0 or MIN_POWER_SHARE * self._transit_j[first] > self._pack_j:
            return None
        before_j = self._spent_j[first] - self._transit_j[first]
        best, enough = None, True
        good, bad = first, len(self._mission)  # the last waypoint in reach lies between these
        for trial in count():
            if bad - good == 1:
                break
            if trial < GUESSES:
                last = int(self._reach_j.searchsorted(before_j + usable_soc * self._full_j)) - 1
            else:
                stride = min(2 ** (trial - GUESSES), (bad - good) // 2)
                last = good + stride if enough else bad - stride
            last = min(max(last, good + 1), bad - 1)
            flight = self._builder.build(first, last, self._forecast_of, soc)
            if (low_soc := flight.forecast.soc_end_interval[0]) > 0:
                self._full_j = (self._reach_j[last] - before_j) / (soc - low_soc)
            else:
                self._full_j *= 0.7
            enough = flight.forecast.enough_charge
            best, good, bad = (flight, last, bad) if enough else (best, good, last)
        return best
