"""The checks that may interrupt a flight, in the order in which they apply."""

import numpy as np

from mfrl_planner.autopilot.link.modes import FlightMode
from mfrl_planner.executor.flight_controller import ARRIVAL_SHARE, FlightController
from mfrl_planner.executor.goals.goal import GoalResult, ResultCode, result_of
from mfrl_planner.executor.monitors.battery import LAST_RESORT_SHARE
from mfrl_planner.executor.monitors.timer import ConditionTimer
from mfrl_planner.executor.states import TRACKING, Phase, Trigger
from mfrl_planner.executor.take_off import TakeOffAbortedError, mode_change
from mfrl_planner.mission.ground import ESTIMATED_GROUND_TOLERANCE_M, is_on_ground
from mfrl_planner.onboard.soc_monitor import Unknown

MAX_RESTARTS = 3
GROUND_CONTACT_S, PLAIN_GROUND_CONTACT_S = 1.0, 3.0
OFF_HOLD_S = 10.0
FENCE_PERIOD_S = 0.2
# After these, the pilot or the autopilot keeps control. Any other failure ends in a landing.
_HAND_OVER_CODES = (
    ResultCode.PILOT_TAKEOVER,
    ResultCode.AUTOPILOT_FAILSAFE,
    ResultCode.AUTOPILOT_NOT_READY,
)


class Failsafes:
    """Interrupts a flight when a check fails. Call `check` before each step of the controller."""

    def __init__(self, controller: FlightController) -> None:
        self._controller, self._inputs = controller, controller.inputs
        self._interrupted = Phase.IDLE  # the phase in which the link was lost
        self._off_hold, self._fence_due = ConditionTimer(), ConditionTimer()
        self._was_airborne = self._warned = False

    def check(self) -> None:
        """Make any transition that is due. Raises `GoalError` for a change of mode."""
        controller = self._controller
        self._check_link()
        if controller.follows_reference:
            self._check_mode()
            self._check_ground_contact()
        else:
            self._was_airborne = False
        for check in (self._check_odometry, self._check_tracking, self._check_fences):
            if controller.follows_reference:
                check()
        if controller.phase in TRACKING:
            self._check_reserve()
        self._check_last_resort()

    def on_error(self, error: Exception) -> None:
        """Hand over if someone else has the vehicle, and otherwise land."""
        controller, result = self._controller, result_of(error, ResultCode.NO_WAY_HOME)
        hands_over = result.code in _HAND_OVER_CODES or isinstance(error, TakeOffAbortedError)
        if controller.phase in (Phase.IDLE, Phase.DISCONNECTED):
            controller.outbox.warn(result.reason)
        elif hands_over or controller.descending:
            controller.release(Trigger.HAND_OVER, result)
        else:
            controller.land(result, stop_first=controller.phase is not Phase.LANDING)

    def recover(self, phase: Phase) -> None:
        """Stop where the vehicle is, and go on with the return or landing of that phase."""
        controller, sample = self._controller, self._inputs.sample
        if sample:
            controller.stop_at_vehicle(sample)
        elif controller.phase is Phase.ENGAGING:
            controller.stop_at_start()
        else:
            return  # there is no position to stop at, so the autopilot's own failsafe applies
        if phase is Phase.RETURNING:
            result = GoalResult(ResultCode.RETURNED_ON_REQUEST, "the interrupted return goes on")
            controller.return_home(result, controller.own_landing)
        elif phase in (Phase.LANDING, Phase.TAKING_OFF):
            controller.land()

    def _check_link(self) -> None:
        controller, status = self._controller, self._inputs.status
        if status is None:
            return
        if not status.connected and controller.machine.accepts(Trigger.LOSE_LINK):
            self._interrupted = controller.phase
            result = GoalResult(ResultCode.LINK_LOST, "the autopilot is silent")
            controller.release(Trigger.LOSE_LINK, result)
        elif status.connected and controller.phase is Phase.DISCONNECTED:
            if status.mode is FlightMode.OFFBOARD and status.armed and not status.landed:
                self.recover(self._interrupted)
            else:
                controller.release(Trigger.HAND_OVER)

    def _check_mode(self) -> None:
        if (status := self._inputs.status) and status.mode is not FlightMode.OFFBOARD:
            raise mode_change(status)

    def _check_ground_contact(self) -> None:
        """Land a vehicle that has touched the ground, so that it does not take off again."""
        controller, inputs = self._controller, self._inputs
        self._was_airborne |= inputs.landed is False  # with plain topics, a take-off begins landed
        limit_s = GROUND_CONTACT_S if inputs.status else PLAIN_GROUND_CONTACT_S
        if inputs.landed and self._was_airborne and controller.on_final_descent():
            controller.land(stop_first=False)
        elif inputs.on_ground.elapsed_s > limit_s and (self._was_airborne or inputs.status):
            result = GoalResult(ResultCode.GROUND_CONTACT, "the vehicle is on the ground")
            if inputs.sample:
                controller.trajectories.anchor(inputs.sample, inputs.time_s, exactly=True)
            controller.land(None if controller.phase is Phase.LANDING else result, stop_first=False)

    def _check_odometry(self) -> None:
        controller, odometry = self._controller, self._inputs.odometry
        has_goal = controller.phase in (Phase.FLYING, Phase.PAUSED)
        if has_goal and self._inputs.odometry_timed_out and isinstance(odometry, Unknown):
            controller.stop(GoalResult(ResultCode.ODOMETRY_LOST, odometry.reason))

    def _check_tracking(self) -> None:
        controller, inputs, sample = self._controller, self._inputs, self._inputs.sample
        # With plain topics, a vehicle that leaves its hold is the only sign of a pilot.
        plain_hold = inputs.status is None and controller.phase in (Phase.HOLDING, Phase.PAUSED)
        off = inputs.tracking_error_m > 2 * ARRIVAL_SHARE * inputs.tracking_limit_m
        left_hold = self._off_hold.update(plain_hold and off, inputs.step_s) > OFF_HOLD_S
        if not ((inputs.tracking_lost or left_hold) and sample):
            return
        reason = f"the vehicle is {inputs.tracking_error_m:.1f} m from its setpoint"
        result = GoalResult(ResultCode.TRACKING_LOST, reason)
        if inputs.status is None and (plain_hold or controller.restarts >= MAX_RESTARTS):
            controller.release(Trigger.HAND_OVER, result)
        elif controller.restarts >= MAX_RESTARTS:
            controller.trajectories.anchor(sample, inputs.time_s, exactly=True)
            controller.land(result, stop_first=False)
        else:
            controller.restarts += 1
            if controller.phase is Phase.RETURNING:
                controller.outbox.warn(f"{reason}; the return goes on more slowly")
            controller.trajectories.slow_down(inputs.time_s, sample)
            controller.stop_at_vehicle(sample, result)

    def _check_fences(self) -> None:
        controller, sample = self._controller, self._inputs.sample
        if self._fence_due.update(True, self._inputs.step_s) < FENCE_PERIOD_S:
            return
        self._fence_due.reset()
        if controller.phase is Phase.FLYING and sample:
            here_m = np.array(2 * [sample.position_m])
            geofence, time_s = controller.trajectories.mission.geofence, self._inputs.time_s
            # A goal may bring a vehicle down from above the ceiling.
            if controller.trajectories.reference.position_at_m(time_s)[2] > geofence.ceiling_m:
                return
            if violation := geofence.violation(here_m):
                controller.stop(GoalResult(ResultCode.FENCE_BREACH, f"the vehicle is {violation}"))

    def _check_reserve(self) -> None:
        controller, inputs = self._controller, self._inputs
        decision = controller.battery.return_decision(controller.snapshot(), inputs)
        if decision is None or controller.phase is Phase.RETURNING:
            return
        cause, reference = decision.cause, controller.trajectories.reference
        if inputs.odometry_timed_out:
            reason = f"{cause.reason}, and there is no odometry"
            controller.land(GoalResult(ResultCode.ODOMETRY_LOST, reason))
        elif controller.trajectories.at_rest(inputs.time_s) and is_on_ground(
            controller.height_over_ground_m(reference.end_m), ESTIMATED_GROUND_TOLERANCE_M
        ):
            controller.land(cause)  # it may be standing on the ground, and must not take off again
        else:
            controller.return_home(cause, decision.own_landing)

    def _check_last_resort(self) -> None:
        controller, inputs, status = self._controller, self._inputs, self._inputs.status
        if controller.phase in (Phase.LANDING, Phase.DISCONNECTED):
            return
        if controller.phase is not Phase.IDLE:
            result = self._must_land(LAST_RESORT_SHARE)
            engaging = controller.phase is Phase.ENGAGING
            if result and not (engaging or controller.on_final_descent()):
                controller.land(result)
            return
        airborne = inputs.landed is False and (status is None or status.connected)
        result = self._must_land(1.0) if airborne else None
        # In offboard mode nobody else is flying it. In any other, the pilot's choice stands.
        if result and status and status.mode is FlightMode.OFFBOARD:
            controller.land(result)
        elif result and not self._warned:
            controller.outbox.warn(f"{result.reason}, but the executor is not in control")
        self._warned = airborne and (self._warned or result is not None)

    def _must_land(self, reserve_share: float) -> GoalResult | None:
        controller, sample = self._controller, self._inputs.sample
        height_m = controller.height_over_ground_m(sample.position_m) if sample else 0.0
        return controller.battery.must_land(self._inputs, reserve_share, height_m)
