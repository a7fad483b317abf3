"""Monitoring the charge in flight, and deciding when to return or to land."""

import math
from concurrent.futures import Executor, Future
from typing import NamedTuple

import numpy as np

from mfrl_planner.executor.goals.goal import GoalResult, ResultCode, result_of
from mfrl_planner.executor.landing import landing_duration_s
from mfrl_planner.executor.monitors.disturbance import DisturbanceEstimator
from mfrl_planner.executor.monitors.inputs import InputMonitor
from mfrl_planner.executor.monitors.timer import ConditionTimer
from mfrl_planner.executor.return_policy import OUTLOOK_PERIOD_S, ReturnPolicy
from mfrl_planner.executor.trajectories.snapshot import ChargeOutlook, ExecutorSnapshot
from mfrl_planner.onboard.soc_monitor import Charge, Unknown
from mfrl_planner.vehicle.description import Vehicle

CORRECTION_PERIOD_S = 1.0
LAST_RESORT_SHARE = 0.65  # of the reserve, that must be left after a landing in place
BRAKING_S, LOW_VOLTAGE_S = 5.0, 3.0


class ReturnDecision(NamedTuple):
    """Why to return, and whether to the goal's own landing in place of home."""

    cause: GoalResult
    own_landing: bool = False


class BatteryMonitor:
    """Forecasts the charge in `worker`, so each decision comes a few steps after its snapshot."""

    def __init__(self, policy: ReturnPolicy, worker: Executor, vehicle: Vehicle) -> None:
        self.disturbance = DisturbanceEstimator.before_flight(vehicle, None)
        self.outlook: ChargeOutlook | None = None
        self.expected_power_w: float | None = None
        self._policy, self._worker, self._vehicle = policy, worker, vehicle
        self._pending: Future[tuple[ChargeOutlook | None, ReturnDecision | None]] | None = None
        self._asked_s = self._corrected_s = -math.inf
        self._low_voltage = ConditionTimer()

    def discard_pending(self) -> None:
        """Start a new forecast at once, because the one under way is for another reference."""
        self._pending, self._asked_s = None, -math.inf

    def reset(self, new_flight: bool = False) -> None:
        """Drop the forecasts. The load may change between flights, so its estimate goes too."""
        if new_flight:
            wind_mps = self.disturbance.wind_mps
            self.disturbance = DisturbanceEstimator.before_flight(self._vehicle, wind_mps)
        self.discard_pending()
        self.outlook = self.expected_power_w = None

    def return_decision(self, now: ExecutorSnapshot, inputs: InputMonitor) -> ReturnDecision | None:
        """Return why to turn back, or None. Call it at every step of a flight.

        An error in the forecast is itself a reason to return.
        """
        try:
            self._update_disturbance(now, inputs)
            due = now.time_s - self._asked_s >= OUTLOOK_PERIOD_S
            usable = isinstance(now.charge, Charge) or inputs.charge_timed_out
            if self._pending is None and due and usable:
                self._pending, self._asked_s = self._worker.submit(self._decide, now), now.time_s
            if self._pending is None or not self._pending.done():
                return None
            future, self._pending = self._pending, None
            self.outlook, decision = future.result()
        except Exception as error:
            return ReturnDecision(result_of(error, ResultCode.NO_WAY_HOME))
        return decision

    def must_land(
        self, inputs: InputMonitor, reserve_share: float, height_m: float
    ) -> GoalResult | None:
        """Return why to land now from that height, to keep that share of the reserve, or None."""
        charge, battery = inputs.charge, self._vehicle.battery
        if isinstance(charge, Unknown):
            return None
        cutoff_v = battery.cells * battery.cell_cutoff_v
        is_low = (charge.voltage_v or math.inf) < cutoff_v
        if self._low_voltage.update(is_low, inputs.step_s) > LOW_VOLTAGE_S:
            reason = f"the pack is at {charge.voltage_v:.1f} V, under its cut-off"
            return GoalResult(ResultCode.LANDED_ON_RESERVE, reason)
        duration_s = BRAKING_S + landing_duration_s(self._vehicle, height_m)
        capacity_as = charge.pack.capacity_as if charge.pack else 3600 * battery.capacity_ah
        current_a = (self.expected_power_w or inputs.hover_power_w) / (charge.voltage_v or cutoff_v)
        if charge.soc - duration_s * current_a / capacity_as > reserve_share * battery.reserve_soc:
            return None
        reason = f"the charge is {charge.soc:.0%}, which is only enough to land here"
        return GoalResult(ResultCode.LANDED_ON_RESERVE, reason)

    def _decide(self, now: ExecutorSnapshot) -> tuple[ChargeOutlook | None, ReturnDecision | None]:
        if isinstance(now.charge, Unknown):
            if (own_landing := self._policy.cheapest_landing(now)) is None:
                return None, None
            reason = f"the charge is unknown: {now.charge.reason}"
            cause = GoalResult(ResultCode.RETURNED_CHARGE_UNKNOWN, reason)
            return None, ReturnDecision(cause, own_landing)
        outlook = self._policy.outlook(now)
        if not outlook.return_due:
            return outlook, None
        short = (
            outlook.finish
            if outlook.home is None or not outlook.finish.enough_charge
            else outlook.home
        )
        reason = f"flying on {self._policy.shortage(short)}"
        cause = GoalResult(ResultCode.RETURNED_ON_RESERVE, reason)
        return outlook, ReturnDecision(cause, outlook.own_landing)

    def _update_disturbance(self, now: ExecutorSnapshot, inputs: InputMonitor) -> None:
        if now.time_s - self._corrected_s < CORRECTION_PERIOD_S:
            return
        self._corrected_s, flight = now.time_s, (now.mission.physics, now.reference, now.time_s)
        reading = np.full(3, np.nan)
        if isinstance(inputs.charge, Charge) and inputs.charge.power_w is not None:
            reading[0] = inputs.charge.power_w
        # Some sources of odometry give the yaw alone.
        if inputs.sample and any(inputs.sample.lean):
            reading[1:] = inputs.sample.lean
        self.disturbance = self.disturbance.updated(*flight, CORRECTION_PERIOD_S, reading)
        self.expected_power_w = self.disturbance.power_w(*flight)
