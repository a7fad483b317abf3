"""The reference being flown, and the ways of changing it. The state machine decides when."""

import math
from dataclasses import replace
from functools import partial

from mfrl_planner.errors import MfrlError
from mfrl_planner.executor.trajectories.async_plan import AsyncPlan, Workers
from mfrl_planner.executor.trajectories.flight_planner import FlightPlanner
from mfrl_planner.executor.trajectories.reference import ReferenceTrajectory
from mfrl_planner.executor.trajectories.snapshot import (
    ActiveMission,
    ExecutorSnapshot,
    TrajectoryChange,
)
from mfrl_planner.executor.trajectories.stops import stop_near
from mfrl_planner.onboard.odometry import OdometrySample, start_state
from mfrl_planner.planning.options import Options
from mfrl_planner.planning.plan import Plan
from mfrl_planner.trajectory.polynomial import YAW, State

# An idle vehicle may wander this far from where a plan would start.
ANCHOR_M, ANCHOR_RAD = 0.3, 0.1
WIND_RETRY_S, MASS_CHANGE = 0.5, 0.04
SLOWER_SHARE, MIN_SPEED_MPS, CRUISE_MPS2 = 0.8, 2.0, 0.3


class TrajectoryManager:
    """Holds the reference and replaces it with new plans. While idle, it follows the vehicle."""

    def __init__(
        self, planner: FlightPlanner, workers: Workers, mission: ActiveMission, has_map: bool
    ) -> None:
        self._has_map = has_map
        self.reference = ReferenceTrajectory.hold(State((0.0, 0.0, 0.0)), 0.0)
        self.mission = mission
        self.highest_m, self.speed_mps = -math.inf, math.inf
        self.wind_refused = False  # no plan exists for the present wind, so the old one is kept
        self._planner, self._workers = planner, workers
        self._manoeuvre: AsyncPlan | None = None
        self._for_wind: AsyncPlan | None = None
        self._wind_tried_s = -math.inf

    @property
    def manoeuvring(self) -> bool:
        """Whether a stop or a return is still being planned."""
        return self._manoeuvre is not None

    def at_rest(self, time_s: float) -> bool:
        """Whether the reference has ended, with no other on its way."""
        return not self.manoeuvring and time_s >= self.reference.end_s

    def anchor(self, sample: OdometrySample, time_s: float, exactly: bool = False) -> None:
        """Hold at the vehicle. A small move changes nothing, unless `exactly`."""
        held = self.reference.state_at(time_s)
        turned_rad = abs(math.remainder(sample.yaw_rad - held.yaw_rad, math.tau))
        moved_m = math.dist(sample.position_m, held.derivatives()[0, :YAW])
        if exactly or moved_m > ANCHOR_M or turned_rad > ANCHOR_RAD:
            self.hold(State(sample.position_m, yaw_rad=sample.yaw_rad), time_s)

    def hold(self, state: State, time_s: float) -> None:
        """Drop the reference and every plan that is on its way, and hold there."""
        self.reference = ReferenceTrajectory.hold(state, time_s)
        self._manoeuvre = self._for_wind = None

    def adopt(self, change: TrajectoryChange, time_s: float) -> None:
        """Splice a change into the reference."""
        self.reference = self.reference.spliced(time_s, change.at_s, change.plans, change.lands)
        self._manoeuvre = self._for_wind = None
        self.wind_refused = False
        if change.mission:
            self.mission, self.speed_mps = change.mission, math.inf

    def delay(self, duration_s: float) -> None:
        """Shift the whole reference later."""
        self.reference = replace(self.reference, start_s=self.reference.start_s + duration_s)

    def plan_stop(self) -> None:
        """Begin to plan a stop, which `poll` then takes up."""
        self._manoeuvre = AsyncPlan(self._workers.manoeuvres, self._planner.stop)

    def plan_return(self, own_landing: bool) -> None:
        """Begin to plan a return, which `poll` then takes up.

        With a map it is only the stop, which must not wait for a search. `Avoidance` goes on.
        """
        if self._has_map:
            self.plan_stop()
            return
        job = partial(self._planner.return_flight, own_landing=own_landing)
        self._manoeuvre = AsyncPlan(self._workers.manoeuvres, job)

    def stop_at_vehicle(self, now: ExecutorSnapshot, sample: OdometrySample) -> None:
        """Jump to the vehicle's own state and stop from there. It is planned in this thread."""
        start = start_state(sample, self._planner.planner.vehicle, Options(**self.mission.options))
        plans = stop_near(self._planner.planner, now, start)
        self.hold(start, now.time_s)
        self.adopt(TrajectoryChange(now.time_s, plans), now.time_s)

    def slow_down(self, time_s: float, sample: OdometrySample) -> None:
        """Plan later returns for less than the speed at which the vehicle fell behind.

        A loss in a turn says nothing of the top speed, and a slow return would empty the pack.
        """
        velocity_mps, acceleration_mps2 = self.reference.state_at(time_s).derivatives()[1:3, :YAW]
        asked_mps = min(math.hypot(*velocity_mps), self.speed_mps)
        if math.hypot(*acceleration_mps2) < CRUISE_MPS2 and asked_mps > MIN_SPEED_MPS:
            shown_mps = min(max(math.hypot(*sample.velocity_mps), asked_mps / 2), asked_mps)
            self.speed_mps = max(SLOWER_SHARE * shown_mps, MIN_SPEED_MPS)

    def poll(self, now: ExecutorSnapshot) -> bool:
        """Adopt a stop or a return if it is ready, and return whether it was. Raises its error."""
        manoeuvre, self._manoeuvre = self._manoeuvre, None
        if manoeuvre and (change := manoeuvre.poll(now)):
            self.adopt(change, now.time_s)
            return True
        self._manoeuvre = manoeuvre
        return False

    def follow_wind(self, now: ExecutorSnapshot, change_mps: float) -> None:
        """Plan the rest again if the wind or the mass has changed. A refusal is tried again."""
        plan = self.reference.plan
        if self._for_wind is None:
            if not (plan and _is_outdated(plan, now, change_mps)):
                self.wind_refused = False
                return
            if now.time_s < self._wind_tried_s + WIND_RETRY_S:
                return
            self._for_wind = AsyncPlan(self._workers.missions, self._planner.in_new_wind)
        replan, self._for_wind, self._wind_tried_s = self._for_wind, None, now.time_s
        try:
            if change := replan.poll(now):
                self.adopt(change, now.time_s)
            else:
                self._for_wind = replan
        except MfrlError:
            self.wind_refused = True


def _is_outdated(plan: Plan, now: ExecutorSnapshot, change_mps: float) -> bool:
    mass_kg = now.mission.physics.mass_kg + now.extra_mass_kg
    heavier = mass_kg > (1 + MASS_CHANGE) * plan.physics.mass_kg
    return heavier or math.dist(now.wind_mps, plan.options.wind_mps) >= change_mps
