"""Whether a mission will last, and when to return. It runs in worker threads."""

import math
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from mfrl_planner.energy.flight_profile import FlightProfile
from mfrl_planner.energy.forecast import PHYSICS_ALONE, REAL_FLIGHTS, EnergyCorrection, Forecast
from mfrl_planner.errors import InfeasibleError
from mfrl_planner.executor.goals.goal import FlightRequest, GoalError, ResultCode
from mfrl_planner.executor.landing import landing_duration_s
from mfrl_planner.executor.trajectories.flight_planner import FlightPlanner
from mfrl_planner.executor.trajectories.reference import ReferenceTrajectory
from mfrl_planner.executor.trajectories.return_cache import ReturnCache
from mfrl_planner.executor.trajectories.snapshot import (
    ChargeOutlook,
    ExecutorSnapshot,
    TrajectoryChange,
)
from mfrl_planner.onboard.soc_monitor import Unknown
from mfrl_planner.vehicle.description import Vehicle

OUTLOOK_PERIOD_S = 2.0
SETTLING_S = 0.5
WIND_LEAD_S_PER_M, MAX_WIND_LEAD_S = 0.06, 150.0  # half of the return, at about 8 m/s
# Waiting for the next outlook adds flight away from home, and the same distance back.
RETURN_ALLOWANCE_S = 4 * OUTLOOK_PERIOD_S
# The mission is judged at 0.7 sigma, and the return at the full sigma.
FINISHING_STD_SHARE = 0.7
MIN_SAVING_SOC, OUT_OF_REACH_SOC = 0.003, 0.02
# With the charge unknown, a return must save this share of the energy and this much hover.
MIN_SAVING_SHARE, MIN_SAVING_S = 0.05, 1.5


class ReturnPolicy:
    """Forecasts of the charge, with the disturbances that have been measured in flight."""

    def __init__(self, flight_planner: FlightPlanner) -> None:
        self._flight_planner, self._returns = flight_planner, ReturnCache(flight_planner)

    @property
    def _vehicle(self) -> Vehicle:
        return self._flight_planner.planner.vehicle

    def admit(self, now: ExecutorSnapshot, at_s: float, request: FlightRequest) -> TrajectoryChange:
        """Plan a request that starts at `at_s`. Raises `GoalError` if the charge is too low."""
        change = self._flight_planner.mission(now, at_s, request)
        reference, mission = now.reference_after(change), change.mission or now.mission
        admitted = replace(now, reference=reference, mission=mission, speed_mps=math.inf)
        try:
            whole = self._to_landing(admitted)
        except InfeasibleError as error:
            raise GoalError(ResultCode.NO_WAY_HOME, str(error)) from None
        # Until this flight has measurements of its own, the logged flights correct the forecast.
        plan, correction = change.plans[-1], PHYSICS_ALONE
        if now.new_flight and plan.forecast.forecast_model == REAL_FLIGHTS:
            correction = plan.forecast.correction_of(plan.power)
        # The same uncertainty as `mfrl plan` has, unless the flight so far has reduced it.
        max_std = self._vehicle.power.relative_std
        predict = partial(self._forecast, admitted, max_std=max_std, correction=correction)
        if not (finish := predict(whole)).enough_charge:
            what = "the mission" if whole is reference else "the mission and the way home"
            raise GoalError(ResultCode.NOT_ENOUGH_CHARGE, f"{what} {self.shortage(finish)}")
        return change._replace(forecast=predict(reference))

    def outlook(self, now: ExecutorSnapshot) -> ChargeOutlook:
        """Forecast the mission and the return, and decide whether to return now.

        A return is due only if finishing is not assured, and at the last moment at which the return
        itself is assured. Raises `GoalError` if the charge is unknown.
        """
        ahead = finish = self._forecast(now, now.reference)
        try:
            whole = self._to_landing(now)
            if whole is not now.reference or not ahead.enough_charge:
                finish = self._forecast(now, whole, std_share=FINISHING_STD_SHARE)
            back = self._return_now(now, own_landing=False)
        except InfeasibleError:  # the return will fail, and the vehicle then lands where it is
            in_place = self._forecast(now, replace(now.reference, lands=True), RETURN_ALLOWANCE_S)
            return ChargeOutlook(ahead, finish, None, not in_place.enough_charge)
        home = best = self._forecast(now, back, RETURN_ALLOWANCE_S)
        # Far along a one-way mission, home is out of reach and its own landing is nearer.
        out_of_reach = home.soc_end < self._vehicle.battery.reserve_soc - OUT_OF_REACH_SOC
        if out_of_reach and now.mission.landing_path:
            with suppress(InfeasibleError):
                onward = self._return_now(now, own_landing=True)
                landing = self._forecast(now, onward, RETURN_ALLOWANCE_S)
                if landing.soc_needed < home.soc_needed - OUT_OF_REACH_SOC:
                    back, best = onward, landing
        if best.enough_charge:
            due = False
        elif now.time_s >= now.reference.end_s:  # a hold has no end
            due = not now.reference.lands
        else:
            # A rising wind would slow the mission's own way back as much as it slows the return.
            at_once = self._returns.plan(now, now.time_s, best is not home)
            present_soc = self._forecast(now, now.reference_after(at_once)).soc_needed
            slowed_soc = max(self._forecast(now, back).soc_needed - present_soc, 0.0)
            spare_soc = finish.soc_end_interval[0] - self._vehicle.battery.reserve_soc
            assured = finish.enough_charge and spare_soc > slowed_soc
            due = not assured and present_soc < finish.soc_needed - MIN_SAVING_SOC
        return ChargeOutlook(ahead, finish, home, due, best is not home)

    def cheapest_landing(self, now: ExecutorSnapshot) -> bool | None:
        """Choose the landing of least energy, for when the charge is unknown.

        Returns True for the goal's own landing, False for home, and None to continue.
        """
        choices: dict[bool | None, ReferenceTrajectory] = {}
        if now.reference.lands:
            choices[None] = now.reference
        for own_landing in (False, True) if now.mission.landing_path else (False,):
            with suppress(InfeasibleError):
                choices[own_landing] = self._return_now(now, own_landing)

        def energy_wh(choice: bool | None) -> float:
            share, extra_s = (1 - MIN_SAVING_SHARE, 0.0) if choice is None else (1.0, MIN_SAVING_S)
            hover_s = self._hover_s(choices[choice]) + extra_s
            flight = now.mission.physics, choices[choice], now.time_s
            return share * now.disturbance.power_ahead(*flight, hover_s)[0].energy_wh

        return min(choices, key=energy_wh, default=False)

    def shortage(self, forecast: Forecast) -> str:
        """Say why the charge is not enough, in words that follow a subject like "the mission"."""
        low_soc = forecast.soc_end_interval[0]
        if forecast.shortfall == "voltage":
            return (
                f"may draw the pack down to {forecast.lowest_voltage_v:.1f} V, under its cut-off, "
                f"from a charge of {forecast.soc_start:.0%}; the pack may be cold or worn"
            )
        return (
            f"may take the charge from {forecast.soc_start:.0%} to {low_soc:.0%}, "
            f"and the reserve is {self._vehicle.battery.reserve_soc:.0%}"
        )

    def _return_now(self, now: ExecutorSnapshot, own_landing: bool) -> ReferenceTrajectory:
        """Under an autopilot a headwind slows the plan, so it is made for the wind to come."""
        home_m = now.mission.path_to(own_landing).home_m
        distance_m = math.dist(now.reference.position_at_m(now.time_s), home_m)
        ahead = replace(now, wind_lead_s=min(WIND_LEAD_S_PER_M * distance_m, MAX_WIND_LEAD_S))
        return now.reference_after(self._returns.plan(ahead, now.time_s, own_landing))

    def _to_landing(self, now: ExecutorSnapshot) -> ReferenceTrajectory:
        """The reference, followed by the return from its end unless it lands."""
        if now.reference.lands:
            return now.reference
        ahead_m = now.reference.trajectory.coefficients[:, 2, 0].max()
        at_end = replace(now, highest_m=max(now.highest_m, float(ahead_m)))
        end_s = max(now.reference.end_s, now.time_s)
        return now.reference_after(self._returns.plan(at_end, end_s))

    def _hover_s(self, reference: ReferenceTrajectory) -> float:
        """The hover time that costs as much as the settling or landing after the reference."""
        if not reference.lands:
            return SETTLING_S
        return landing_duration_s(self._vehicle, float(reference.end_m[2]))

    def _forecast(
        self,
        now: ExecutorSnapshot,
        reference: ReferenceTrajectory,
        allowance_s: float = 0.0,
        max_std: float = math.inf,
        std_share: float = 1.0,
        correction: EnergyCorrection = PHYSICS_ALONE,
    ) -> Forecast:
        charge, plan = now.charge, reference.plan
        if isinstance(charge, Unknown):
            raise GoalError(ResultCode.CHARGE_UNKNOWN, f"the charge is unknown: {charge.reason}")
        hover_s = self._hover_s(reference) + allowance_s
        physics, time_s = now.mission.physics, now.time_s
        profile, std = now.disturbance.power_ahead(physics, reference, time_s, hover_s)
        etas_s = plan.waypoint_times_s - reference.time_into_plan_s(time_s) if plan else np.zeros(1)
        flight = FlightProfile(profile, etas_s, None, passed=plan.passed if plan else 0)
        energy_model = self._flight_planner.planner.energy_model
        return energy_model.predict(flight, charge, correction, min(std_share * std, max_std))
