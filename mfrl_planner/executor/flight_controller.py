"""What each transition of the state machine does, and what each state does at every step."""

import math
from collections.abc import Callable

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.parameters import autopilots_of
from mfrl_planner.executor.goals.goal import SUCCESS, Goal, GoalError, GoalResult, ResultCode
from mfrl_planner.executor.goals.progress import GoalProgress
from mfrl_planner.executor.landing import HAND_OVER_HEIGHT_M, Landing
from mfrl_planner.executor.monitors.battery import BatteryMonitor
from mfrl_planner.executor.monitors.inputs import InputMonitor
from mfrl_planner.executor.monitors.mapping import MapMonitor
from mfrl_planner.executor.outbox import EventKind, Outbox
from mfrl_planner.executor.return_policy import ReturnPolicy
from mfrl_planner.executor.states import TRACKING, Phase, StateMachine, Trigger
from mfrl_planner.executor.take_off import Engagement, TakeOff, climb_joined_s
from mfrl_planner.executor.trajectories.async_plan import Workers
from mfrl_planner.executor.trajectories.flight_planner import FlightPlanner
from mfrl_planner.executor.trajectories.manager import TrajectoryManager
from mfrl_planner.executor.trajectories.snapshot import (
    ActiveMission,
    ExecutorSnapshot,
    TrajectoryChange,
)
from mfrl_planner.onboard.odometry import OdometrySample, Triple
from mfrl_planner.planning.problem.via_points import VERTICAL_CORRIDOR_M, VERTICAL_HEIGHT_M
from mfrl_planner.trajectory.polynomial import YAW, State
from mfrl_planner.vehicle.description import Vehicle

ARRIVAL_SHARE, ARRIVAL_TIMEOUT_S = 0.2, 10.0  # the share is of the tracking limit
LINK_LOSS_DELAY_S = 2.5  # odometry that stops may be the first sign of a lost link
# A vehicle this far above its descending setpoint stands on ground that is higher than planned.
GROUND_SUPPORT_M = 0.7


class FlightController:
    """Carries out the transitions that `MissionExecutor` and `Failsafes` decide on."""

    def __init__(
        self,
        planner: FlightPlanner,
        workers: Workers,
        inputs: InputMonitor,
        mission: ActiveMission,
        mapping: MapMonitor | None = None,
    ) -> None:
        self.flight_planner, self.inputs, self.outbox = planner, inputs, Outbox()
        self.machine, self.policy = StateMachine(), ReturnPolicy(planner)
        self.trajectories = TrajectoryManager(planner, workers, mission, mapping is not None)
        self.mapping = mapping
        self.battery = BatteryMonitor(self.policy, workers.forecasts, self.vehicle)
        self.goal: Goal | None = None
        self.result = SUCCESS  # how the goal will end, once the vehicle is at rest or has landed
        self.new_flight, self.may_be_landed = True, False
        self.own_landing = False  # whether a return goes to the goal's landing, and not home
        self.restarts = 0  # how often tracking has been lost since the goal began
        self._progress: GoalProgress | None = None
        self._take_off: TakeOff | None = None
        self._engagement: tuple[Engagement, Callable[[], None]] | None = None
        self._landing: Landing | None = None
        self._begin_s = 0.0  # the instant of the reference at which a waiting flight begins

    @property
    def phase(self) -> Phase:
        """The state machine's state."""
        return self.machine.phase

    @property
    def vehicle(self) -> Vehicle:
        """The vehicle that is planned for. It changes with the autopilot's parameters."""
        return self.flight_planner.planner.vehicle

    @property
    def descending(self) -> bool:
        """Whether a landing is past its stop, and on its way down."""
        return self._landing is not None

    @property
    def follows_reference(self) -> bool:
        """Whether the setpoints are those of the reference, at the present time."""
        return self.phase in TRACKING or (self.phase is Phase.LANDING and not self.descending)

    def snapshot(self) -> ExecutorSnapshot:
        """The present state, for a worker thread."""
        trajectories = self.trajectories
        return ExecutorSnapshot(
            self.inputs.time_s,
            trajectories.reference,
            trajectories.mission,
            self.inputs.charge,
            self.battery.disturbance,
            trajectories.highest_m,
            trajectories.speed_mps,
            self.new_flight,
            self.may_be_landed and self.phase is Phase.IDLE,
            bool(autopilots_of(self.vehicle)),
            world=self.mapping.world if self.mapping else None,
            view=self.mapping.view if self.mapping else None,
        )

    def height_over_ground_m(self, position_m: Floats | Triple) -> float:
        """Return a position's height over the terrain, or over the take-off if none is known."""
        if self.mapping:
            return self.mapping.world.placement.height_over_ground_m(np.asarray(position_m))
        return float(position_m[2])

    def setpoint(self) -> State | None:
        """Return the setpoint in the flight frame, without feed-forward, or None to send none."""
        if self.follows_reference:
            return self.trajectories.reference.state_at(self.inputs.time_s)
        if self._engagement:
            return self.trajectories.reference.state_at(self._begin_s)
        if self._take_off:
            return self._take_off.setpoint(self.inputs)
        return self._landing.setpoint if self._landing else None

    def begin(self, goal: Goal, waypoint_count: int, change: TrajectoryChange) -> None:
        """Fly a planned goal: a new one, or the rest of the one that is paused."""
        if goal is not self.goal:
            preempted = GoalResult(ResultCode.PREEMPTED, "a new goal took over")
            self._end_goal(preempted if self.result is SUCCESS else self.result)
            self.goal, self._progress = goal, GoalProgress(goal, waypoint_count, self.outbox)
            goal.accepted = True
            goal.predicted_soc_end = change.forecast.soc_end if change.forecast else math.nan
        self.trajectories.adopt(change, self.inputs.time_s)
        self.battery.reset()
        self.restarts, self.new_flight, self._begin_s = 0, False, change.at_s
        if self.phase is not Phase.IDLE:
            self._fire(Trigger.START)
        elif self.inputs.status and self.inputs.status.landed:
            self._fire(Trigger.TAKE_OFF)
            ground = self.trajectories.reference.state_at(change.at_s)
            self._take_off = TakeOff(ground, goal.request.arm, self.outbox)
        else:
            self.engage(self._start)

    def engage(self, then: Callable[[], None]) -> None:
        """Take control of a vehicle in the air, and call `then` once it follows setpoints."""
        if self.phase is Phase.IDLE:
            self._fire(Trigger.ENGAGE)
            self._begin_s, self.new_flight, self.restarts = self.inputs.time_s, False, 0
        pending = self._engagement[0] if self._engagement else None
        self._engagement = pending or Engagement(self.inputs.status, self.outbox), then

    def pause(self) -> None:
        """Stop, and keep the goal."""
        self._fire(Trigger.PAUSE)
        self.trajectories.plan_stop()

    def stop(self, result: GoalResult) -> None:
        """Stop along the reference. The goal ends at rest."""
        if self.phase is Phase.ENGAGING:
            self.result = result
            self.engage(self.stop_at_start)
        else:
            self._fire(Trigger.STOP, result)
            self.trajectories.plan_stop()

    def stop_at_start(self) -> None:
        """End an engagement in the hold that it has streamed. It needs no odometry."""
        start = self.trajectories.reference.state_at(self._begin_s)
        self.trajectories.hold(start, self.inputs.time_s)
        self._fire(Trigger.RECOVER)

    def stop_at_vehicle(self, sample: OdometrySample, result: GoalResult | None = None) -> None:
        """Stop from where the vehicle is. A return then goes on, and anything else ends."""
        self.trajectories.stop_at_vehicle(self.snapshot(), sample)
        self.inputs.off_track.reset()
        self.battery.discard_pending()
        if self.phase is Phase.RETURNING:
            self.trajectories.plan_return(self.own_landing)
        elif self.phase is not Phase.LANDING:
            self._fire(Trigger.STOP if self.phase in TRACKING else Trigger.RECOVER, result)

    def return_home(self, result: GoalResult, own_landing: bool = False) -> None:
        """Fly home, or to the goal's own landing, and land."""
        self._fire(Trigger.RETURN, result)
        self.own_landing = own_landing
        self.trajectories.plan_return(own_landing)

    def land(self, result: GoalResult | None = None, stop_first: bool = True) -> None:
        """Land here. With `stop_first`, brake on a plan that satisfies the limits and fences."""
        start = self.setpoint() or self.trajectories.reference.state_at(self.inputs.time_s)
        stop_first &= self.follows_reference
        self._fire(Trigger.LAND, result)
        if stop_first:
            self.trajectories.plan_stop()
        else:
            self.trajectories.hold(start, self.inputs.time_s)
            self._landing = Landing(start, self.vehicle, self.outbox)

    def release(self, trigger: Trigger, result: GoalResult | None = None) -> None:
        """End the goal and the stream, by a hand-over, a lost link or a touch-down."""
        self._fire(trigger, result)
        self._end_goal(self.result)
        time_s = self.inputs.time_s
        self.trajectories.hold(self.trajectories.reference.state_at(time_s), time_s)
        self.new_flight |= trigger is Trigger.TOUCH_DOWN
        self.battery.reset()

    def step(self) -> None:
        """Do one step of the present phase. Raises `MfrlError` if the flight cannot continue."""
        inputs = self.inputs
        if self._take_off and inputs.status and self._take_off.step(inputs, inputs.status):
            self._start(climb_joined_s(self.trajectories.reference, self._begin_s, inputs))
        if self._engagement and self._engagement[0].step(inputs):
            self._engagement[1]()
        if self.follows_reference:
            self._follow_reference()
        if self._landing and self._landing.step(inputs):
            self.release(Trigger.TOUCH_DOWN)

    def on_final_descent(self) -> bool:
        """Whether the reference is in the vertical part that ends in its landing."""
        reference = self.trajectories.reference
        if not reference.lands or self.trajectories.manoeuvring:
            return False
        position_m, velocity_mps = reference.state_at(self.inputs.time_s).derivatives()[:2, :YAW]
        *aside_m, above_m = position_m - reference.end_m
        vertical = math.hypot(*aside_m) <= VERTICAL_CORRIDOR_M and above_m <= VERTICAL_HEIGHT_M
        plan, passed = reference.plan, reference.waypoints_passed(self.inputs.time_s)
        last_leg = not plan or passed >= len(plan.mission) - 1
        return bool(vertical and last_leg and velocity_mps[2] < 0)

    def _start(self, skipped_s: float = 0.0) -> None:
        self.trajectories.delay(self.inputs.time_s - self._begin_s - skipped_s)
        self.inputs.on_ground.reset()
        self._fire(Trigger.START)

    def _follow_reference(self) -> None:
        inputs, trajectories = self.inputs, self.trajectories
        if trajectories.manoeuvring and trajectories.poll(self.snapshot()):
            self.battery.discard_pending()
        reference, flying = trajectories.reference, self.phase is Phase.FLYING
        if flying and self._progress:
            self._progress.update(reference.waypoints_passed(inputs.time_s), inputs.time_s)
        at_rest = trajectories.at_rest(inputs.time_s)
        if self._near_ground() or (self.phase is Phase.LANDING and at_rest):
            self.land(stop_first=False)
        elif self.mapping and self.phase is Phase.RETURNING and not reference.lands:
            return  # `Avoidance` plans the way on from this stop
        elif at_rest and self.phase not in (Phase.HOLDING, Phase.PAUSED):
            self._arrive()

    def _near_ground(self) -> bool:
        sample, reference = self.inputs.sample, self.trajectories.reference
        if not (sample and self.on_final_descent()):
            return False
        x, y, z = reference.position_at_m(self.inputs.time_s)
        aside_m, up_m = math.dist(sample.position_m[:2], (x, y)), sample.position_m[2]
        low = z - reference.end_m[2] <= HAND_OVER_HEIGHT_M or up_m > z + GROUND_SUPPORT_M
        return bool(low and aside_m <= ARRIVAL_SHARE * self.inputs.tracking_limit_m)

    def _arrive(self) -> None:
        inputs, reference = self.inputs, self.trajectories.reference
        error_m, late = inputs.tracking_error_m, inputs.time_s > reference.end_s + ARRIVAL_TIMEOUT_S
        arrived = error_m <= ARRIVAL_SHARE * inputs.tracking_limit_m
        arrived |= inputs.no_odometry.elapsed_s > LINK_LOSS_DELAY_S
        if not (arrived or late):
            return
        if not arrived and self.result is SUCCESS:
            reason = f"the vehicle stays {error_m:.1f} m from the end of its plan"
            self.result = GoalResult(ResultCode.TRACKING_LOST, reason)
        commands_due = self._progress and self._progress.has_commands_due
        if reference.lands:
            self.land(stop_first=False)
        elif self.phase is Phase.RETURNING:
            raise GoalError(ResultCode.NO_WAY_HOME, "the return has ended without a landing")
        elif not (self.phase is Phase.FLYING and commands_due):
            self._fire(Trigger.ARRIVE)
            self._end_goal(self.result)

    def _fire(self, trigger: Trigger, result: GoalResult | None = None) -> None:
        before = self.phase
        self.machine.fire(trigger)
        self._take_off = self._engagement = self._landing = None
        self.outbox.phase = self.phase
        if result:
            self.result = result
            self.outbox.warn(f"{self.phase.name.lower()}: {result.reason}")
        if self._progress and (result or trigger is Trigger.PAUSE):
            self._progress.suspend()
        if self.phase is not before:
            self.outbox.report(EventKind.PHASE_CHANGED, self.phase.name.lower())

    def _end_goal(self, result: GoalResult) -> None:
        if self.goal and self._progress:
            if result is SUCCESS:
                self._progress.finish()
            else:
                self._progress.suspend()
            self.goal.result = result
        self.goal, self._progress, self.result = None, None, SUCCESS
