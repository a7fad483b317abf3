"""The executor's interface. It has no clock or thread of its own: call `step` regularly."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.feed_forward import FeedForward
from mfrl_planner.autopilot.interface import AutopilotConfiguration, AutopilotStatus
from mfrl_planner.autopilot.link.modes import FlightMode
from mfrl_planner.energy.forecast import hover_power
from mfrl_planner.executor.avoidance import Avoidance
from mfrl_planner.executor.failsafes import Failsafes
from mfrl_planner.executor.flight_controller import ARRIVAL_SHARE, FlightController
from mfrl_planner.executor.geofence import Geofence
from mfrl_planner.executor.goals.goal import (
    FlightRequest,
    Goal,
    GoalError,
    GoalResult,
    ResultCode,
    result_of,
)
from mfrl_planner.executor.goals.queue import GoalQueue
from mfrl_planner.executor.goals.requests import in_flight_frame, remaining
from mfrl_planner.executor.monitors.inputs import InputMonitor
from mfrl_planner.executor.monitors.mapping import MapMonitor
from mfrl_planner.executor.operating_area import OperatingArea
from mfrl_planner.executor.outbox import EventKind
from mfrl_planner.executor.states import Phase, Trigger
from mfrl_planner.executor.trajectories.async_plan import Workers
from mfrl_planner.executor.trajectories.flight_planner import FlightPlanner, persistent_options
from mfrl_planner.executor.trajectories.snapshot import ActiveMission, ChargeOutlook
from mfrl_planner.mission import Mission
from mfrl_planner.onboard.odometry import STILL_MPS, LatestOdometry
from mfrl_planner.onboard.plan_manager import Wind
from mfrl_planner.onboard.settings import FlightSettings
from mfrl_planner.onboard.soc_monitor import Charge, Unknown
from mfrl_planner.planning.planner import Planner
from mfrl_planner.trajectory.polynomial import YAW, State
from mfrl_planner.vehicle.physics import physics_of

# Standby setpoints pause after a hand-over, so that the autopilot's failsafe can trigger.
HAND_OVER_SILENCE_S = 10.0
CANCELLED = GoalResult(ResultCode.CANCELLED, "cancelled on request")
HANDED_OVER = GoalResult(ResultCode.NOT_AT_START, "the executor has handed over")


class MissionExecutor:
    """Flies goals from take-off to disarming. All positions are in the odometry's frame.

    `pause`, `resume`, `return_home` and `land` raise `GoalError` if they do not apply now.
    """

    def __init__(self, planner: Planner, settings: FlightSettings, workers: Workers) -> None:
        self.settings, vehicle = settings, planner.vehicle
        physics = physics_of(vehicle, settings.payload_kg)
        geofence = Geofence(operator_ceiling_m=settings.ceiling_over_home_m)
        options = persistent_options(settings.plan_options())
        mission = ActiveMission(options, physics, geofence, np.zeros((1, 3)))
        self.inputs = InputMonitor(settings.tracking_limit_for_m(vehicle), hover_power(physics))
        mapping = MapMonitor(settings, self.inputs, workers.maps) if settings.uses_map else None
        self.controller = FlightController(
            FlightPlanner(planner), workers, self.inputs, mission, mapping
        )
        self.avoidance = mapping and Avoidance(self.controller, mapping, workers.missions)
        self.outbox, self.area = self.controller.outbox, OperatingArea(self.controller)
        self.queue = GoalQueue(self.controller, workers)
        self._failsafes = Failsafes(self.controller)
        self._feed_forward, self._feed_forward_vehicle = FeedForward(vehicle, physics), vehicle
        self._silent_until_s = -math.inf

    @property
    def phase(self) -> Phase:
        """The state machine's state."""
        return self.controller.phase

    @property
    def outlook(self) -> ChargeOutlook | None:
        """The latest forecasts, while the charge is known."""
        return self.controller.battery.outlook if isinstance(self.inputs.charge, Charge) else None

    def step(
        self,
        clock_s: float,
        odometry: LatestOdometry,
        charge: Charge | Unknown,
        status: AutopilotStatus | None = None,
    ) -> State | None:
        """Advance to `clock_s`. Send the commands and events in `outbox` after each call.

        Args:
            clock_s: The present time in seconds, on the clock of the odometry's `time_s`.
            odometry: The newest sample, `Unknown` if it is faulty, or None if it is too old.
            charge: The battery's estimated charge, or the reason why it is unknown.
            status: The autopilot's status, or None if no bridge reports one.

        Returns:
            The setpoint to send, or None if the vehicle is left to its autopilot.
        """
        controller, inputs, before = self.controller, self.inputs, self.phase
        followed = controller.trajectories.reference if controller.follows_reference else None
        inputs.update(clock_s, odometry, charge, status, followed)
        if (jump_m := inputs.frame.jump_m) is not None:
            text = "the position jumped by ({:.1f}, {:.1f}, {:.1f}) m".format(*jump_m)
            self.outbox.report(EventKind.ESTIMATOR_RESET, text)
        self.area.update()
        try:
            self._failsafes.check()
            self.queue.step()
            controller.step()
            # A waiting goal's plan takes the wind into account by itself.
            busy = bool(self.queue) or controller.trajectories.manoeuvring
            if self.avoidance:
                self.avoidance.step()
                busy |= self.avoidance.is_busy
            if self.phase in (Phase.FLYING, Phase.RETURNING) and not busy:
                change_mps = self.settings.wind_change_mps
                controller.trajectories.follow_wind(controller.snapshot(), change_mps)
        except Exception as error:
            self._failsafes.on_error(error)
        if self.phase is Phase.IDLE and before is not Phase.IDLE:
            # Otherwise, a goal that was sent before the pilot acted would take control again.
            self.queue.refuse_all(HANDED_OVER)
            self._silent_until_s = inputs.time_s + HAND_OVER_SILENCE_S
        setpoint = controller.setpoint() or self._standby_setpoint()
        return setpoint and self._for_autopilot(setpoint)

    def fly(self, request: FlightRequest) -> Goal:
        """Queue a goal. If it is refused at once, its `result` is already set."""
        goal = Goal(request)
        try:
            self.queue.check_ready(request.arm)
            if not self.queue:
                self._start_from_vehicle()
            here_m = self.controller.trajectories.reference.position_at_m(self.inputs.time_s)
            goal.request = in_flight_frame(request, self.inputs.frame.offset_m, here_m)
            self.queue.add(goal, len(request.mission))
        except Exception as error:
            goal.result = result_of(error, ResultCode.INVALID_MISSION)
        return goal

    def take_off(self, height_m: float, arm: bool) -> Goal:
        """Queue a goal that climbs vertically from the ground, and holds."""
        here_m = self.area.vehicle_m or (0.0, 0.0, 0.0)
        mission = Mission([np.add(here_m, (0.0, 0.0, height_m))])
        request = FlightRequest(mission, self.settings.plan_options(), arm=arm, lands_at_zero=False)
        if self.phase is Phase.IDLE and self.inputs.landed is not False:
            return self.fly(request)
        return Goal(request, result=GoalResult(ResultCode.BUSY, "the vehicle is in the air"))

    def cancel(self, goal: Goal) -> bool:
        """Cancel a goal, and return whether that was possible. A return or a landing continues."""
        controller = self.controller
        self.queue.remove(goal)
        if goal is not controller.goal:
            goal.result = goal.result or CANCELLED
        elif controller.result.code is ResultCode.LANDED_ON_REQUEST:
            return False
        elif self.phase in (Phase.ENGAGING, Phase.FLYING, Phase.PAUSED):
            controller.stop(CANCELLED)
        elif self.phase is Phase.TAKING_OFF:
            controller.land(CANCELLED)
        else:
            return self.phase is Phase.STOPPING
        return True

    def pause(self) -> None:
        """Stop and hold, and keep the goal for `resume`."""
        if self.avoidance:
            self.avoidance.resumes = False
        if self.phase is Phase.PAUSED and self.controller.goal:
            self.queue.remove(self.controller.goal)
        else:
            self._require(self.phase is Phase.FLYING, "pause")
            self.controller.pause()
        self.queue.refuse_all(GoalResult(ResultCode.BUSY, "a pause was asked for"))

    def resume(self) -> None:
        """Plan the rest of the paused goal, and fly it."""
        goal = self.controller.goal
        self._require(self.phase is Phase.PAUSED, "resume")
        if goal and goal not in self.queue and not (self.avoidance and self.avoidance.resumes):
            self.queue.check_ready(arm=False)
            goal.request = remaining(goal.request, goal.waypoints_passed)
            self.queue.add(goal, 0)

    def return_home(self) -> None:
        """Fly home and land. From a pilot's hover, this takes control first."""
        if self.phase is Phase.IDLE and self.inputs.landed is False:
            self._engage(Phase.RETURNING)
        elif self.phase not in (Phase.RETURNING, Phase.LANDING):
            self._require(self.controller.machine.accepts(Trigger.RETURN), "return")
            if isinstance(self.inputs.odometry, Unknown):
                raise GoalError(ResultCode.NO_ODOMETRY, self.inputs.odometry.reason)
            self.controller.return_home(GoalResult(ResultCode.RETURNED_ON_REQUEST, "on request"))

    def land(self) -> None:
        """Stop and land here. From a pilot's hover, this takes control first."""
        result = GoalResult(ResultCode.LANDED_ON_REQUEST, "on request")
        if self.phase is Phase.IDLE and self.inputs.landed is False:
            self._engage(Phase.LANDING)
        elif self.phase is Phase.IDLE and self.queue:
            self.queue.refuse_all(result)
        elif self.phase is Phase.ENGAGING:
            self.controller.result = result
            self.controller.engage(partial(self._failsafes.recover, Phase.LANDING))
        elif self.phase is not Phase.LANDING:
            self._require(self.phase not in (Phase.IDLE, Phase.DISCONNECTED), "land")
            self.controller.land(result)

    def resume_after_restart(self, phase: Phase) -> None:
        """After a restart in that phase, go on if the autopilot still follows setpoints."""
        status, idle = self.inputs.status, self.phase is Phase.IDLE
        following = status is None or (status.connected and status.mode is FlightMode.OFFBOARD)
        if idle and following and not self.area.seems_landed and phase is not Phase.IDLE:
            self.outbox.warn(f"restarted while {phase.name.lower()}; taking control again")
            self.controller.engage(partial(self._failsafes.recover, phase))

    def configure(
        self, configuration: AutopilotConfiguration, planner: Planner, fault: str = ""
    ) -> None:
        """Apply the autopilot's fences, and a planner for its parameters.

        A `fault` says why the parameters are unusable. Every goal is then refused with it.
        """
        self.controller.flight_planner.planner = planner
        self.queue.configuration_id, self.queue.configuration_error = configuration.id, fault
        self.area.set_autopilot_limits(configuration)

    def set_wind(self, wind_mps: Wind) -> None:
        """Report the velocity of the air."""
        battery = self.controller.battery
        if wind_mps != battery.disturbance.wind_mps:
            battery.disturbance = battery.disturbance.with_reported_wind(wind_mps)

    def add_cloud(self, points_m: Floats, age_s: float = 0.0) -> None:
        """Report obstacle points, measured `age_s` ago. They are ignored unless a map is in use."""
        if self.controller.mapping:
            self.controller.mapping.add_cloud(points_m, age_s)

    def _require(self, possible: bool, action: str) -> None:
        if not possible:
            raise GoalError(ResultCode.BUSY, f"cannot {action} while {self.phase.name.lower()}")

    def _engage(self, phase: Phase) -> None:
        self.queue.check_ready(arm=False, for_goal=False)
        self.controller.own_landing = False
        self.queue.refuse_all(GoalResult(ResultCode.RETURNING_HOME, "a landing was asked for"))
        self._start_from_vehicle()
        self.controller.engage(partial(self._failsafes.recover, phase))

    def _start_from_vehicle(self) -> None:
        """A vehicle that is idle, or was carried or flown off its hold, starts where it is."""
        inputs, sample = self.inputs, self.inputs.sample
        if self.phase is Phase.IDLE:
            self.area.prepare_flight()
        elif self.phase is Phase.HOLDING and sample:
            off = inputs.tracking_error_m > ARRIVAL_SHARE * inputs.tracking_limit_m
            if off and sample.speed_mps < STILL_MPS:
                self.controller.trajectories.anchor(sample, inputs.time_s, exactly=True)

    def _standby_setpoint(self) -> State | None:
        """Only with plain topics, where PX4 needs a stream before a pilot can choose offboard."""
        inputs = self.inputs
        wanted = self.settings.standby_setpoints and inputs.time_s >= self._silent_until_s
        if wanted and self.phase is Phase.IDLE and not inputs.status and inputs.sample:
            return self.controller.trajectories.reference.state_at(inputs.time_s)
        return None

    def _for_autopilot(self, planned: State) -> State:
        """In the odometry's frame, and with the feed-forward while a plan is being followed."""
        controller, rows = self.controller, planned.derivatives()
        vehicle = controller.vehicle
        if vehicle is not self._feed_forward_vehicle and not rows[1:].any():
            self._feed_forward = FeedForward(vehicle, self._feed_forward.physics)
            self._feed_forward_vehicle = vehicle
        if plan := controller.trajectories.reference.plan:
            self._feed_forward.physics = plan.physics
        if controller.follows_reference:
            rows = self._feed_forward.setpoints(rows[None], self.inputs.step_s)[0]
        position_m, velocity_mps, acceleration_mps2 = rows[:3, :YAW]
        return replace(
            planned,
            position_m=position_m + self.inputs.frame.offset_m,
            velocity_mps=velocity_mps,
            acceleration_mps2=acceleration_mps2,
        )
