"""The last good plan, kept up to date with the wind and the battery."""

import itertools
import math
import time
from dataclasses import dataclass
from typing import Any

from mfrl_planner.energy.forecast import Forecast
from mfrl_planner.errors import MfrlError, OptionError
from mfrl_planner.mission import Mission
from mfrl_planner.onboard.mapping.planner_map import PlannerMap
from mfrl_planner.onboard.nanoseconds import TimedPieces, on_nanoseconds
from mfrl_planner.onboard.odometry import STILL_MPS, LatestOdometry, OdometrySample, start_state
from mfrl_planner.onboard.soc_monitor import Charge, Unknown
from mfrl_planner.planning.options import Options
from mfrl_planner.planning.plan import Plan
from mfrl_planner.planning.planner import Planner

Wind = tuple[float, float]  # east, north, m/s
BLOCKED_RETRY_S = 2.0


@dataclass(frozen=True)
class PlanRequest:
    """A mission as it arrived. `options` are keywords for `Planner.plan`."""

    mission: Mission
    options: dict[str, Any]
    stamp_ns: int = 0


@dataclass(frozen=True)
class PlanResponse:
    """A plan with its request, a unique id, and its pieces as a message will carry them."""

    id: int
    request: PlanRequest
    plan: Plan
    pieces: TimedPieces


class PlanManager:
    """Keeps the last good plan in `latest`. A refusal raises `MfrlError`, and changes no plan."""

    def __init__(self, planner: Planner, world: PlannerMap | None = None) -> None:
        self.planner, self._map = planner, world
        self.blockage: Unknown | None = None  # why `latest` is not clear of the present map
        self._blocked_s = -math.inf
        self.latest: PlanResponse | None = None
        self._ids = itertools.count(time.time_ns() // 1000)  # so that a restart reuses none
        self.wind_mismatch: Unknown | None = None  # why `latest` is not for the present wind
        self._refused_wind: Wind | None = None

    def answer(
        self,
        request: PlanRequest,
        wind_mps: Wind,
        charge: Charge | Unknown,
        sample: LatestOdometry = None,
    ) -> PlanResponse:
        """Plan without storing the result. With no sample, the plan starts at waypoint 1."""
        if isinstance(sample, Unknown):
            raise OptionError(sample.reason)
        options = {**request.options, "wind_mps": wind_mps}
        if isinstance(charge, Charge):
            options |= {"soc": charge.soc, "battery_temperature_c": charge.temperature_c}
        if self._map:
            options = self._map.current().applied_to(options, self.planner.vehicle)
        if sample:
            options["start"] = start_state(sample, self.planner.vehicle, Options(**options))
        plan = self.planner.plan(request.mission, **options)
        return PlanResponse(next(self._ids), request, plan, on_nanoseconds(plan))

    def plan(
        self,
        request: PlanRequest,
        wind_mps: Wind,
        charge: Charge | Unknown,
        sample: LatestOdometry = None,
    ) -> PlanResponse:
        """Plan as `answer` does, and store the result in `latest`."""
        self.latest = self.answer(request, wind_mps, charge, sample)
        self._refused_wind = self.wind_mismatch = self.blockage = None
        return self.latest

    def follow_wind(
        self,
        wind_mps: Wind,
        change_mps: float,
        charge: Charge | Unknown,
        sample: LatestOdometry = None,
    ) -> PlanResponse | None:
        """Plan the last request again if the wind has changed by `change_mps`; else return None.

        Raises `MfrlError` the first time that no plan exists for a wind.
        """
        if self.latest is None:
            return None
        if math.dist(wind_mps, self.latest.plan.options.wind_mps) < change_mps:
            self._refused_wind = self.wind_mismatch = None
            return None
        if self._refused_wind and math.dist(wind_mps, self._refused_wind) < change_mps:
            return None
        before = self.wind_mismatch
        self.wind_mismatch = Unknown("the trajectory is for another wind")
        self._refused_wind = wind_mps
        try:
            return self.plan(self.latest.request, wind_mps, charge, sample)
        except MfrlError as error:
            self.wind_mismatch = Unknown(f"no plan for the present wind: {error}")
            # The cause may be one faulty message, or a speed that is past a limit for a moment.
            faulty = isinstance(sample, Unknown)
            if faulty or (isinstance(sample, OdometrySample) and sample.speed_mps >= STILL_MPS):
                self._refused_wind = None
                if before:
                    return None
            raise

    def follow_map(
        self, wind_mps: Wind, charge: Charge | Unknown, sample: LatestOdometry = None
    ) -> PlanResponse | None:
        """Plan the last request again if its plan is now blocked; else return None.

        Raises `MfrlError` the first time that there is no other plan.
        """
        if not (self._map and self.latest):
            return None
        if not self._map.blocks(self.latest.plan, self.planner.vehicle):
            self.blockage = None
            return None
        before = self.blockage
        if before and abs(self._map.clock() - self._blocked_s) < BLOCKED_RETRY_S:
            return None
        try:
            return self.plan(self.latest.request, wind_mps, charge, sample)
        except MfrlError as error:
            self.blockage = Unknown(f"the trajectory is blocked: {error}")
            self._blocked_s = self._map.clock()
            if before:
                return None
            raise

    def forecast(self, plan: Plan, charge: Charge | Unknown) -> Forecast | Unknown:
        """Return the plan's forecast from this charge, or the reason why there is none.

        `plan.forecast` is not used, since it assumes a full pack if the charge was unknown.
        """
        if outdated := self.blockage or self.wind_mismatch:
            return outdated
        if isinstance(charge, Unknown):
            return charge
        return self.planner.forecast(plan, charge)
