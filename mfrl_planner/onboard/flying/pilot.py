"""Every decision of a flight. It has no clock or thread of its own: call `step` regularly."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from mfrl_planner.autopilot.feed_forward import FeedForward
from mfrl_planner.autopilot.parameters import autopilots_of
from mfrl_planner.onboard.flying.errand import Errand, Workers
from mfrl_planner.onboard.flying.goal import Code, Ending, Goal, Phase, Refusal, ending_of
from mfrl_planner.onboard.flying.helm import Helm
from mfrl_planner.onboard.flying.lookout import Lookout
from mfrl_planner.onboard.flying.navigator import Navigator
from mfrl_planner.onboard.flying.reserve import Reserve
from mfrl_planner.onboard.flying.senses import LONGEST_STEP_S, Senses
from mfrl_planner.onboard.flying.situation import Change, Outlook, Situation
from mfrl_planner.onboard.gauge import Charge, Unknown
from mfrl_planner.onboard.keeper import Order, Wind
from mfrl_planner.onboard.odometry import STILL_MPS, Fix
from mfrl_planner.onboard.settings import FlightSettings
from mfrl_planner.planning.planner import Planner
from mfrl_planner.trajectory.polynomial import YAW, State
from mfrl_planner.vehicle.physics import physics_of

MOST_WAITING, MOST_ATTEMPTS, MOST_RESTARTS = 8, 10, 3
FASTEST_START_MPS = 1.0
ARRIVAL_SHARE, LONGEST_ARRIVAL_S = 0.2, 10.0  # the share is of the tracking limit
SILENCE_S = 10.0  # after letting go, with no standby setpoint: the failsafe needs a gap to fire
ARRIVED = Ending(Code.NONE)


class Pilot:
    def __init__(
        self,
        planner: Planner,
        settings: FlightSettings,
        workers: Workers,
        warn: Callable[[str], None] = lambda text: None,
    ) -> None:
        self._settings, self._workers, self._warn = settings, workers, warn
        navigator = Navigator(planner)
        self._reserve = Reserve(navigator)
        self.phase = Phase.IDLE
        self.goal: Goal | None = None
        self.ending = ARRIVED  # how the goal will end, once the vehicle is at rest
        self.senses = Senses(settings.tracking_limit_for_m(planner.vehicle))
        self.helm = Helm(navigator, workers)
        self.lookout = Lookout(self._reserve, workers.watch, planner.vehicle)
        self._waiting: deque[tuple[Goal, Errand]] = deque()
        self._feed_forward, self._sent_s = (
            FeedForward(planner.vehicle, physics_of(planner.vehicle)),
            0.0,
        )
        self._infers_wind = bool(autopilots_of(planner.vehicle))
        self._restarts, self._silent_until_s = 0, -math.inf

    @property
    def outlook(self) -> Outlook | None:
        return self.lookout.outlook if isinstance(self.senses.charge, Charge) else None

    def fly(self, order: Order) -> Goal:
        """Goals are planned in turn. Until one passes, the flight goes on as it was."""
        goal = Goal(order)
        errand = Errand(self._workers.missions, partial(self._reserve.admit, order=order))
        try:
            self._refuse_unready(errand)
            if len(self._waiting) == MOST_WAITING:
                raise Refusal(Code.BUSY, f"{MOST_WAITING} goals are waiting to be planned")
            self._waiting.append((goal, errand))
        except Refusal as refusal:
            goal.ending = refusal.ending
        return goal

    def cancel(self, goal: Goal) -> bool:
        """False for a return, which is latched."""
        if goal is self.goal:
            if self.phase is Phase.FLYING:
                self._stop(Ending(Code.CANCELLED, "stopped on request"))
            return self.phase is not Phase.RETURNING
        self._waiting = deque(entry for entry in self._waiting if entry[0] is not goal)
        goal.ending = goal.ending or Ending(Code.CANCELLED, "cancelled before it began")
        return True

    def set_wind(self, wind_mps: Wind) -> None:
        if wind_mps != self.lookout.correction.wind_mps:
            self.lookout.correction = self.lookout.correction.told(wind_mps)

    def step(
        self, clock_s: float, fix: Fix | Unknown | None, charge: Charge | Unknown
    ) -> State | None:
        """The setpoint for this instant, or None to leave the vehicle to its autopilot."""
        helm, senses = self.helm, self.senses
        senses.update(clock_s, fix, charge, helm.course if helm.sortie else None)
        unasked = bool(self._waiting) and not self._waiting[0][1].attempts
        if unasked and self.phase is Phase.HOLDING:
            self._rejoin()
        standby = self._settings.standby_setpoints and senses.time_s >= self._silent_until_s
        if helm.sortie:
            try:
                self._watch_vehicle()
                self._watch_charge()
                self._steer()
                self._arrive()
            except Exception as error:
                self._release(ending_of(error, Code.NO_WAY_HOME))
                return None
        elif isinstance(fix, Fix) and (self._waiting or standby):
            helm.anchor(fix, senses.time_s, exactly=unasked)
        if self._waiting:
            self._consider(*self._waiting[0])
        if not (helm.sortie or (standby and isinstance(fix, Fix))):
            return None
        setpoint = helm.course.state_at(senses.time_s)
        helm.highest_m = max(helm.highest_m, float(setpoint.derivatives()[0, 2]))
        return self._with_feed_forward(setpoint)

    def _with_feed_forward(self, planned: State) -> State:
        if plan := self.helm.course.plan:
            self._feed_forward.physics = plan.physics
        step_s, self._sent_s = self.senses.time_s - self._sent_s, self.senses.time_s
        sent = self._feed_forward.setpoints(
            planned.derivatives()[None], min(step_s, LONGEST_STEP_S)
        )
        position, velocity, acceleration = sent[0, :, :YAW]
        return replace(
            planned, position_m=position, velocity_mps=velocity, acceleration_mps2=acceleration
        )

    def _now(self) -> Situation:
        helm, senses, correction = self.helm, self.senses, self.lookout.correction
        flight = helm.course, helm.sortie, senses.charge, correction
        return Situation(senses.time_s, *flight, helm.highest_m, helm.speed_mps, self._infers_wind)

    def _rejoin(self) -> None:
        """A vehicle that has been carried or flown off its hold starts from where it is."""
        helm, fix = self.helm, self.senses.fix
        assert helm.sortie is not None
        off = self.senses.tracking_error_m > ARRIVAL_SHARE * self.senses.limit_m
        if off and isinstance(fix, Fix) and math.hypot(*fix.velocity_mps) < STILL_MPS:
            if helm.sortie.may_stay_at(helm.course.end_m):  # so its new place is home
                self.phase = Phase.IDLE
                helm.release(self.senses.time_s)
            helm.anchor(fix, self.senses.time_s, exactly=True)

    def _consider(self, goal: Goal, errand: Errand) -> None:
        try:
            self._refuse_unready(errand)
            if (change := errand.poll(self._now())) is None:
                return
            self._begin(goal, change)
        except Exception as error:
            goal.ending = ending_of(error, Code.INVALID_MISSION)
        self._waiting.popleft()

    def _refuse_unready(self, errand: Errand) -> None:
        """Asked at every step, so it also holds at the one that takes up the plan."""
        fix, charge = self.senses.fix, self.senses.charge
        if self.phase is Phase.RETURNING:
            raise Refusal(Code.RETURNING_HOME, f"the vehicle is returning: {self.ending.reason}")
        if isinstance(fix, Unknown):
            raise Refusal(Code.NO_ODOMETRY, fix.reason)
        if isinstance(charge, Unknown):
            raise Refusal(Code.CHARGE_UNKNOWN, f"the charge is unknown: {charge.reason}")
        if self.senses.tracking_error_m > self.senses.limit_m:
            raise Refusal(Code.NOT_AT_START, "the vehicle is not following its setpoint")
        moving = self.phase is Phase.IDLE and math.hypot(*fix.velocity_mps) > FASTEST_START_MPS
        if moving or errand.attempts > MOST_ATTEMPTS:
            raise Refusal(Code.NOT_AT_START, "the vehicle is moving; hold it still first")

    def _begin(self, goal: Goal, change: Change) -> None:
        assert change.forecast is not None and change.sortie is not None
        preempted = Ending(Code.PREEMPTED, "a new goal took over")
        self._end(preempted if self.ending is ARRIVED else self.ending, Phase.FLYING)
        self.helm.adopt(change, self.senses.time_s)
        self.lookout.rest(forget=change.sortie.fresh)
        self.goal, self._restarts, goal.predicted_soc_end = goal, 0, change.forecast.soc_end

    def _watch_vehicle(self) -> None:
        senses = self.senses
        if senses.blind and self.phase is Phase.FLYING:
            assert isinstance(senses.fix, Unknown)
            self._stop(Ending(Code.ODOMETRY_LOST, senses.fix.reason))
        if not (senses.astray and isinstance(senses.fix, Fix)):
            return
        reason = f"the vehicle is {senses.tracking_error_m:.1f} m from its setpoint"
        if self.phase is Phase.HOLDING or self._restarts == MOST_RESTARTS:
            raise Refusal(Code.TRACKING_LOST, reason)
        self._warn(f"{reason}; stopping from where it is")
        self._restarts += 1
        senses.forgive()
        self.helm.stop_at_vehicle(self._now(), senses.fix)
        self.lookout.look_again()
        if self.phase is Phase.RETURNING:
            self.helm.turn_home()
        else:
            self.phase, self.ending = Phase.STOPPING, Ending(Code.TRACKING_LOST, reason)

    def _watch_charge(self) -> None:
        helm = self.helm
        assert helm.sortie is not None
        if self.phase is Phase.HOLDING and helm.sortie.may_stay_at(helm.course.end_m):
            self.lookout.rest()
            return
        turn = self.lookout.watch(self._now(), self.senses)
        if turn and self.phase is not Phase.RETURNING:
            if self.senses.blind:
                raise Refusal(Code.ODOMETRY_LOST, f"{turn.cause.reason}, and there is no odometry")
            x, y, z = turn.way.home_m
            self._warn(f"turning for ({x:.1f}, {y:.1f}, {z:.1f}): {turn.cause.reason}")
            self.phase, self.ending = Phase.RETURNING, turn.cause
            helm.sortie = replace(helm.sortie, homeward=turn.way)
            helm.turn_home()

    def _steer(self) -> None:
        if self.helm.steer(self._now()):
            self.lookout.look_again()
        # A waiting goal's plan takes the wind into account by itself.
        busy = self.helm.manoeuvring or self._waiting
        if self.phase in (Phase.FLYING, Phase.RETURNING) and not busy:
            self.helm.follow_wind(self._now(), self._settings.wind_change_mps)

    def _arrive(self) -> None:
        course, time_s = self.helm.course, self.senses.time_s
        if self.goal and self.phase is Phase.FLYING:
            self.goal.waypoints_passed = course.waypoints_passed(
                time_s, len(self.goal.order.mission)
            )
        if self.phase is Phase.HOLDING or self.helm.manoeuvring or time_s < course.end_s:
            return
        error_m = self.senses.tracking_error_m
        if error_m <= ARRIVAL_SHARE * self.senses.limit_m or self.senses.blind:
            self._end(self.ending, Phase.HOLDING)
        elif time_s > course.end_s + LONGEST_ARRIVAL_S:
            reason = f"the vehicle stays {error_m:.1f} m from the end of its plan"
            self._end(Ending(Code.TRACKING_LOST, reason), Phase.HOLDING)

    def _stop(self, ending: Ending) -> None:
        self._warn(f"stopping: {ending.reason}")
        self.phase, self.ending = Phase.STOPPING, ending
        self.helm.stop()

    def _release(self, ending: Ending) -> None:
        self._warn(f"leaving the vehicle to its autopilot: {ending.reason}")
        self._end(ending, Phase.IDLE)
        while self._waiting:  # or one of them would take the vehicle straight back
            self._waiting.pop()[0].ending = Ending(Code.NOT_AT_START, "the executor has let go")
        self.helm.release(self.senses.time_s)
        self._silent_until_s = self.senses.time_s + SILENCE_S
        self.lookout.rest(forget=True)

    def _end(self, ending: Ending, phase: Phase) -> None:
        if self.goal:
            self.goal.ending = ending
        self.goal, self.ending, self.phase = None, ARRIVED, phase
