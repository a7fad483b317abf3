"""The last good plan, kept up to date with the wind and the battery."""

import itertools
import math
import time
from dataclasses import dataclass
from typing import Any

from mfrl_planner.energy.forecast import Forecast
from mfrl_planner.errors import MfrlError, OptionError
from mfrl_planner.mission import Mission
from mfrl_planner.onboard.nanoseconds import TimedPieces, on_nanoseconds
from mfrl_planner.onboard.odometry import STILL_MPS, Located, start_state
from mfrl_planner.onboard.soc_monitor import Charge, Unknown
from mfrl_planner.planning.options import Options
from mfrl_planner.planning.plan import Plan
from mfrl_planner.planning.planner import Planner

Wind = tuple[float, float]  # east, north, m/s


@dataclass(frozen=True)
class PlanRequest:
    """A mission as it arrived. `options` are keywords for `Planner.plan`."""

    mission: Mission
    options: dict[str, Any]
    stamp_ns: int = 0


@dataclass(frozen=True)
class PlanResponse:
    id: int
    order: PlanRequest
    plan: Plan
    pieces: TimedPieces


class PlanManager:
    """A refusal is raised, and leaves `latest` as it was."""

    def __init__(self, planner: Planner) -> None:
        self.planner = planner
        self.latest: PlanResponse | None = None
        self._ids = itertools.count(time.time_ns() // 1000)  # so that a restart reuses none
        self.wind_doubt: Unknown | None = None  # why `latest` is not for the present wind
        self._refused_wind: Wind | None = None

    def answer(
        self, order: PlanRequest, wind_mps: Wind, charge: Charge | Unknown, fix: Located = None
    ) -> PlanResponse:
        """A plan that is not kept. It starts from the vehicle, or with no fix at waypoint 1."""
        if isinstance(fix, Unknown):
            raise OptionError(fix.reason)
        options = {**order.options, "wind_mps": wind_mps}
        if isinstance(charge, Charge):
            options |= {"soc": charge.soc, "battery_temperature_c": charge.temperature_c}
        if fix:
            options["start"] = start_state(fix, self.planner.vehicle, Options(**options))
        plan = self.planner.plan(order.mission, **options)
        return PlanResponse(next(self._ids), order, plan, on_nanoseconds(plan))

    def plan(
        self, order: PlanRequest, wind_mps: Wind, charge: Charge | Unknown, fix: Located = None
    ) -> PlanResponse:
        self.latest = self.answer(order, wind_mps, charge, fix)
        self._refused_wind = self.wind_doubt = None
        return self.latest

    def follow_wind(
        self, wind_mps: Wind, change_mps: float, charge: Charge | Unknown, fix: Located = None
    ) -> PlanResponse | None:
        """A new plan for the same order, if the wind has changed by that much. Raises once."""
        if self.latest is None:
            return None
        if math.dist(wind_mps, self.latest.plan.options.wind_mps) < change_mps:
            self._refused_wind = self.wind_doubt = None
            return None
        if self._refused_wind and math.dist(wind_mps, self._refused_wind) < change_mps:
            return None
        before, self.wind_doubt = self.wind_doubt, Unknown("the trajectory is for another wind")
        self._refused_wind = wind_mps
        try:
            return self.plan(self.latest.order, wind_mps, charge, fix)
        except MfrlError as error:
            self.wind_doubt = Unknown(f"no plan for the present wind: {error}")
            # The cause may be one wild message, or a speed that is past a limit for a moment.
            if isinstance(fix, Unknown) or (fix and math.hypot(*fix.velocity_mps) >= STILL_MPS):
                self._refused_wind = None
                if before:
                    return None
            raise

    def forecast(self, plan: Plan, charge: Charge | Unknown) -> Forecast | Unknown:
        """Never `plan.forecast`, which is for a full pack if the charge was not known."""
        if self.wind_doubt:
            return self.wind_doubt
        if isinstance(charge, Unknown):
            return charge
        return self.planner.forecast(plan, charge)
