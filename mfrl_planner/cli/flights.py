"""The flights of one mission in one form: the plan, and the autopilot's own of a file or export."""

import math
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.energy.forecast import Forecast
from mfrl_planner.mission import Mission
from mfrl_planner.mission.stored import is_from_stored_plan
from mfrl_planner.planning.autopilot import AutopilotFlight, fly_as_autopilot, without_caps
from mfrl_planner.planning.options import Options
from mfrl_planner.planning.plan import Plan
from mfrl_planner.vehicle import Vehicle

_NAMES = {"plan": "The plan", "own_flight": "The original file", "export": "The export"}


@dataclass(frozen=True, eq=False)
class ForecastFlight:
    """One way to fly a mission, with its forecast."""

    kind: Literal["plan", "own_flight", "export"]
    source: Plan | AutopilotFlight
    mission: Mission
    options: Options

    @property
    def is_plan(self) -> bool:
        """Whether a computer on board steers, and not the autopilot's mission mode."""
        return self.kind == "plan"

    @property
    def name(self) -> str:
        """What is flown, as the start of a sentence."""
        return _NAMES[self.kind] if self.is_plan or self.mission.orders else "Mission mode"

    @property
    def flown_by(self) -> str:
        """Who flies it, in words."""
        source = self.source
        if isinstance(source, Plan):
            return f"{source.autopilot}, from a computer on board"
        top_mps = min(source.speeds_mps.max(), source.step_speeds_mps.max())
        return f"{source.firmware} in mission mode, at up to {top_mps:.3g} m/s"

    @property
    def forecast(self) -> Forecast:
        """The energy and the charge that it needs."""
        return self.source.forecast

    @property
    def duration_s(self) -> float:
        """The whole flight, holds included."""
        source = self.source
        return source.trajectory.duration_s if isinstance(source, Plan) else source.duration_s

    @property
    def waypoint_times_s(self) -> Floats:
        """The arrival at each waypoint."""
        return self.source.waypoint_times_s

    def record(self) -> dict[str, Any]:
        """Return the flight's JSON object."""
        return {
            "duration_s": self.duration_s,
            **asdict(self.forecast),
            "waypoint_times": self.waypoint_times_s.tolist(),
        }


def planned_flight(plan: Plan) -> ForecastFlight:
    """Return the flight that follows a plan."""
    return ForecastFlight("plan", plan, plan.mission, plan.options)


def own_flight(
    vehicle: Vehicle, mission: Mission, options: Options, speed_mps: float | None = None
) -> ForecastFlight:
    """Forecast the mission in mission mode, with `speed_mps` wherever it commands no speed.

    Raises `InfeasibleError` if the autopilot cannot fly it in these conditions.
    """
    options, speeds_mps = without_caps(options), None
    if speed_mps is not None:
        commanded_mps = commanded_speeds_mps(mission)
        speeds_mps = np.where(commanded_mps < math.inf, commanded_mps, speed_mps)
    flight = fly_as_autopilot(vehicle, mission, options, speeds_mps)
    return ForecastFlight("own_flight", flight, mission, options)


def commanded_speeds_mps(mission: Mission) -> Floats:
    """Return the speed that the mission sets for each leg, or infinity where it sets none."""
    return np.fmin(mission.orders.level_mps if mission.orders else mission.speed_mps, math.inf)[1:]


def is_ground_station_file(mission: Mission) -> bool:
    """Return whether the mission was read from a `.plan` or WPL file."""
    return mission.orders is not None and not is_from_stored_plan(mission)
