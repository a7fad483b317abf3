"""The checks that may interrupt a flight, in the order in which they apply."""

import numpy as np

from mfrl_planner.autopilot.link.modes import FlightMode
from mfrl_planner.executor.flight_controller import ARRIVAL_SHARE, FlightController
from mfrl_planner.executor.goals.goal import GoalResult, ResultCode, result_of
from mfrl_planner.executor.monitors.battery import LAST_RESORT_SHARE
from mfrl_planner.executor.monitors.timer import ConditionTimer
from mfrl_planner.executor.states import TRACKING, Phase, Trigger
from mfrl_planner.executor.take_off import mode_change
from mfrl_planner.mission.ground import ESTIMATED_GROUND_TOLERANCE_M, is_on_ground
from mfrl_planner.onboard.odometry import OdometrySample

MAX_RESTARTS = 3
GROUND_CONTACT_S, PLAIN_GROUND_CONTACT_S = 1.0, 3.0
OFF_HOLD_S = 10.0
FENCE_PERIOD_S = 0.2
# These leave the vehicle to whoever has it. Any other failure ends in a landing.
_HAND_OVER_CODES = (
    ResultCode.PILOT_TAKEOVER,
    ResultCode.AUTOPILOT_FAILSAFE,
    ResultCode.AUTOPILOT_NOT_READY,
)


class Failsafes:
    """Call `check` at every step, before the state's own work."""

    def __init__(self, flight: FlightController) -> None:
        self._flight, self._inputs = flight, flight.inputs
        self._interrupted = Phase.IDLE  # the phase in which the link was lost
        self._off_hold, self._fence_due = ConditionTimer(), ConditionTimer()
        self._has_flown = self._warned = False

    def check(self) -> None:
        """Make any transition that is due. Raises `GoalError` for a change of mode."""
        flight = self._flight
        self._check_link()
        if flight.follows_reference:
            self._check_mode()
            self._check_ground_contact()
        else:
            self._has_flown = False
        for check in (self._check_odometry, self._check_tracking, self._check_fences):
            if flight.follows_reference:
                check()
        if flight.phase in TRACKING:
            self._check_reserve()
        self._check_last_resort()

    def on_error(self, error: Exception) -> None:
        """Hand over if someone else has the vehicle, and otherwise land."""
        flight, result = self._flight, result_of(error, ResultCode.NO_WAY_HOME)
        if flight.phase in (Phase.IDLE, Phase.DISCONNECTED):
            flight.outbox.warn(result.reason)
        elif result.code in _HAND_OVER_CODES or flight.descending:
            flight.release(Trigger.HAND_OVER, result)
        else:
            flight.land(result, stop_first=flight.phase is not Phase.LANDING)

    def recover(self, phase: Phase) -> None:
        """Stop where the vehicle is, and go on with the return or landing of that phase."""
        flight, sample = self._flight, self._inputs.odometry
        if isinstance(sample, OdometrySample):
            flight.stop_at_vehicle(sample)
        elif flight.phase is Phase.ENGAGING:
            flight.stop_at_start()
        else:
            return  # no place is known since the link was lost, so the autopilot's failsafe acts
        if phase is Phase.RETURNING:
            result = GoalResult(ResultCode.RETURNED_ON_REQUEST, "the interrupted return goes on")
            flight.return_home(result, flight.own_landing)
        elif phase in (Phase.LANDING, Phase.TAKING_OFF):
            flight.land()

    def _check_link(self) -> None:
        flight, status = self._flight, self._inputs.status
        if status is None:
            return
        if not status.connected and flight.machine.accepts(Trigger.LOSE_LINK):
            self._interrupted = flight.phase
            flight.release(
                Trigger.LOSE_LINK, GoalResult(ResultCode.LINK_LOST, "the autopilot is silent")
            )
        elif status.connected and flight.phase is Phase.DISCONNECTED:
            if status.mode is FlightMode.OFFBOARD and status.armed and not status.landed:
                self.recover(self._interrupted)
            else:
                flight.release(Trigger.HAND_OVER)

    def _check_mode(self) -> None:
        if (status := self._inputs.status) and status.mode is not FlightMode.OFFBOARD:
            raise mode_change(status)

    def _check_ground_contact(self) -> None:
        """A vehicle that is on the ground stays there."""
        flight, inputs = self._flight, self._inputs
        self._has_flown |= inputs.landed is False  # with plain topics, a take-off begins landed
        limit_s = GROUND_CONTACT_S if inputs.status else PLAIN_GROUND_CONTACT_S
        if inputs.landed and self._has_flown and flight.on_final_descent():
            flight.land(stop_first=False)
        elif inputs.on_ground.elapsed_s > limit_s and (self._has_flown or inputs.status):
            result = GoalResult(ResultCode.GROUND_CONTACT, "the vehicle is on the ground")
            if isinstance(inputs.odometry, OdometrySample):
                flight.trajectories.anchor(inputs.odometry, inputs.time_s, exactly=True)
            flight.land(None if flight.phase is Phase.LANDING else result, stop_first=False)

    def _check_odometry(self) -> None:
        flight, sample = self._flight, self._inputs.odometry
        has_goal = flight.phase in (Phase.FLYING, Phase.PAUSED)
        if has_goal and self._inputs.odometry_timed_out and not isinstance(sample, OdometrySample):
            flight.stop(GoalResult(ResultCode.ODOMETRY_LOST, sample.reason))

    def _check_tracking(self) -> None:
        flight, inputs, sample = self._flight, self._inputs, self._inputs.odometry
        # With plain topics, a vehicle that leaves its hold is the only sign of a pilot.
        plain_hold = inputs.status is None and flight.phase in (Phase.HOLDING, Phase.PAUSED)
        off = inputs.tracking_error_m > 2 * ARRIVAL_SHARE * inputs.tracking_limit_m
        left_hold = self._off_hold.update(plain_hold and off, inputs.step_s) > OFF_HOLD_S
        if not ((inputs.tracking_lost or left_hold) and isinstance(sample, OdometrySample)):
            return
        reason = f"the vehicle is {inputs.tracking_error_m:.1f} m from its setpoint"
        result = GoalResult(ResultCode.TRACKING_LOST, reason)
        if inputs.status is None and (plain_hold or flight.restarts >= MAX_RESTARTS):
            flight.release(Trigger.HAND_OVER, result)
        elif flight.restarts >= MAX_RESTARTS:
            flight.trajectories.anchor(sample, inputs.time_s, exactly=True)
            flight.land(result, stop_first=False)
        else:
            flight.restarts += 1
            if flight.phase is Phase.RETURNING:
                flight.outbox.warn(f"{reason}; the return goes on more slowly")
            flight.trajectories.slow_down(inputs.time_s, sample)
            flight.stop_at_vehicle(sample, result)

    def _check_fences(self) -> None:
        flight, sample = self._flight, self._inputs.odometry
        if self._fence_due.update(True, self._inputs.step_s) < FENCE_PERIOD_S:
            return
        self._fence_due.reset()
        if flight.phase is Phase.FLYING and isinstance(sample, OdometrySample):
            here_m = np.array(2 * [sample.position_m])
            geofence, time_s = flight.trajectories.mission.geofence, self._inputs.time_s
            # A goal may bring a vehicle down from above the ceiling.
            if flight.trajectories.reference.position_at_m(time_s)[2] > geofence.ceiling_m:
                return
            if violation := geofence.violation(here_m):
                flight.stop(GoalResult(ResultCode.FENCE_BREACH, f"the vehicle is {violation}"))

    def _check_reserve(self) -> None:
        flight, inputs = self._flight, self._inputs
        decision = flight.battery.return_decision(flight.snapshot(), inputs)
        if decision is None or flight.phase is Phase.RETURNING:
            return
        cause, reference = decision.cause, flight.trajectories.reference
        if inputs.odometry_timed_out:
            reason = f"{cause.reason}, and there is no odometry"
            flight.land(GoalResult(ResultCode.ODOMETRY_LOST, reason))
        elif flight.trajectories.at_rest(inputs.time_s) and is_on_ground(
            reference.end_m[2], ESTIMATED_GROUND_TOLERANCE_M
        ):
            flight.land(cause)  # it may be standing on the ground, and must not take off again
        else:
            flight.return_home(cause, decision.own_landing)

    def _check_last_resort(self) -> None:
        flight, inputs, status = self._flight, self._inputs, self._inputs.status
        if flight.phase in (Phase.LANDING, Phase.DISCONNECTED):
            return
        if flight.phase is not Phase.IDLE:
            result = flight.battery.must_land(inputs, LAST_RESORT_SHARE)
            if result and not flight.on_final_descent() and flight.phase is not Phase.ENGAGING:
                flight.land(result)
            return
        airborne = inputs.landed is False and (status is None or status.connected)
        result = flight.battery.must_land(inputs, 1.0) if airborne else None
        # In offboard mode nobody else is flying it. In any other, the pilot's choice stands.
        if result and status and status.mode is FlightMode.OFFBOARD:
            flight.land(result)
        elif result and not self._warned:
            flight.outbox.warn(f"{result.reason}, but the executor is not in control")
        self._warned = airborne and (self._warned or result is not None)
