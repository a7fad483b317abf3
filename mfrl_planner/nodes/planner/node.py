"""The planner node. docs/ros.md lists its topics and parameters."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn

from mfrl_planner.errors import MfrlError, OptionError
from mfrl_planner.nodes import from_messages, topics
from mfrl_planner.nodes.clock import header_now, steady_timer
from mfrl_planner.nodes.conversions.to_messages import prediction_message
from mfrl_planner.nodes.diagnostics import publish_diagnostics
from mfrl_planner.nodes.faults import logging_errors
from mfrl_planner.nodes.obstacles import unheard_obstacles
from mfrl_planner.nodes.parameters import declare_settings, read_planner_settings, validate_changes
from mfrl_planner.nodes.planner import plan_service
from mfrl_planner.nodes.planner.map_inputs import MapInputs
from mfrl_planner.nodes.planner.outputs import PlanPublisher
from mfrl_planner.nodes.process import freeze_heap
from mfrl_planner.nodes.rclpy_internals import lifecycle_state, refuse_impossible_transitions
from mfrl_planner.nodes.sensors import BatteryListener, OdometryListener, WindListener
from mfrl_planner.onboard.health import Health, HealthLevel, battery_health, odometry_health
from mfrl_planner.onboard.mapping.warm_up import warm_up_map
from mfrl_planner.onboard.odometry import LatestOdometry
from mfrl_planner.onboard.plan_manager import PlanManager, PlanRequest, PlanResponse, Wind
from mfrl_planner.onboard.settings import PlannerSettings
from mfrl_planner.onboard.soc_monitor import Charge, Unknown
from mfrl_planner.planning.planner import Planner
from mfrl_planner.srv import PlanMission
from mfrl_planner.vehicle.loading import preset_names

WATCH_PERIOD_S = 0.25
SUCCESS, FAILURE = TransitionCallbackReturn.SUCCESS, TransitionCallbackReturn.FAILURE
INACTIVE = Health(HealthLevel.WARN, "the planner is not active")


@dataclass
class PlanningContext:
    """What `configure` makes, and `cleanup` drops."""

    settings: PlannerSettings
    manager: PlanManager


class PlannerNode(LifecycleNode):
    """The `planner` lifecycle node. It plans each mission that it receives, and forecasts it."""

    def __init__(self) -> None:
        super().__init__("planner")
        self._planning: PlanningContext | None = None
        self._active = False
        self._health = INACTIVE
        self._reported: Charge | Unknown | None = None
        self._reported_at = 0.0
        self._map_inputs: MapInputs | None = None

        declare_settings(self)
        self.add_on_set_parameters_callback(
            lambda changes: validate_changes(
                changes, self._planning.settings if self._planning else None
            )
        )
        refuse_impossible_transitions(self)
        self._try_again = self.create_guard_condition(self._autostart)
        self.add_post_set_parameters_callback(self._on_parameters_changed)

        # All made before the warm-up, so that a mission sent during it is answered after it.
        # Messages that wait together are taken in this order.
        self._outputs = PlanPublisher(self)
        self._battery = BatteryListener(self, self._on_battery)
        self._odometry = OdometryListener(self)
        self._wind = WindListener(self)
        self._subscribe_to_missions(topics.WAYPOINTS, from_messages.request_from_typed_waypoints)
        self._subscribe_to_missions(topics.WAYPOINT_PATH, from_messages.request_from_path)
        self.create_service(PlanMission, topics.PLAN_SERVICE, self._on_plan_request)
        steady_timer(self, WATCH_PERIOD_S, self._watch)
        publish_diagnostics(self, self._diagnose)
        self._autostart()

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Load the vehicle and the models, and warm up. A failure is logged with its cause."""
        with logging_errors(self, "cannot configure") as caught:
            settings = read_planner_settings(self)
            if not settings.vehicle:
                presets = ", ".join(preset_names())
                raise OptionError(f"vehicle is not set; give a file or a preset ({presets})")
            planner = Planner(settings.loaded_vehicle(), settings.models or None)
            self.get_logger().info("warming up; the first start compiles for about a minute")
            planner.warm_up(settings.method)
            self._battery.configure(planner.vehicle.battery, settings)
            self._odometry.configure(settings)
            self._wind.configure(settings)
            manager = PlanManager(planner)
            if settings.uses_map:
                warm_up_map(planner, settings)
                self._map_inputs = self._map_inputs or MapInputs(self, self._odometry, settings)
                manager = PlanManager(planner, self._map_inputs.configure(settings))
            freeze_heap()
            self._planning, self._health = PlanningContext(settings, manager), INACTIVE
        if caught.error:
            self._health = Health(HealthLevel.ERROR, f"cannot configure: {caught.error}")
        return SUCCESS if self._planning else FAILURE

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Begin to accept missions."""
        if self._planning is None:
            return FAILURE
        self._active, self._health, self._reported = True, Health(HealthLevel.OK, "active"), None
        settings = self._planning.settings
        self.get_logger().info(
            f"active: {settings.method} plans for {settings.vehicle} in frame {settings.frame_id}"
        )
        self._watch()
        return SUCCESS

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Refuse missions, and publish the forecast and the charge as unknown."""
        if self._planning:
            self._report(self._planning, Unknown("the planner is inactive"))
        self._active, self._health = False, INACTIVE
        return SUCCESS

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        """Drop the planner and its plan, and withdraw the latched messages."""
        self._planning, self._active, self._health = None, False, INACTIVE
        if self._map_inputs:
            self._map_inputs.map = None
        self._outputs.destroy()
        self._outputs = PlanPublisher(self)
        return SUCCESS

    on_shutdown = on_error = on_cleanup

    def _autostart(self) -> None:
        unconfigured = lifecycle_state(self) == "unconfigured"
        wanted = unconfigured and self.get_parameter("autostart").value
        if wanted and self.trigger_configure() == SUCCESS:
            self.trigger_activate()

    def _on_parameters_changed(self, _: object) -> None:
        if self._planning:  # at once, so that the very next mission has them
            self._planning.settings = read_planner_settings(self)
        else:  # later, so that the caller does not wait for a warm-up
            self._try_again.trigger()

    def _subscribe_to_missions(
        self, topic: topics.Topic, read: Callable[[Any, PlannerSettings], PlanRequest]
    ) -> None:
        def on_mission(data: bytes) -> None:
            with logging_errors(self, "mission refused") as caught:
                if not (self._planning and self._active):
                    raise MfrlError("the planner is not active")
                message = from_messages.decoded(data, topic.kind, topics.MAX_MISSION_BYTES)
                request = read(message, self._planning.settings)
                answer = self._planning.manager.plan(request, *self._current_inputs())
                self._publish_plan(self._planning, answer)
            if caught.error:
                summary = f"the last mission was refused: {caught.error}"
                self._health = Health(HealthLevel.WARN, summary)

        self.create_subscription(topic.kind, topic.name, on_mission, topic.qos, raw=True)

    def _current_inputs(self) -> tuple[Wind, Charge | Unknown, LatestOdometry]:
        if self._map_inputs:
            self._map_inputs.poll()
        return self._wind.wind_mps() or (0.0, 0.0), self._battery.charge(), self._odometry.latest()

    def _on_plan_request(self, request: Any, response: Any) -> Any:
        if not (self._planning and self._active):
            response.error_code, response.error_msg = response.INACTIVE, "the planner is not active"
            return response
        planning = self._planning
        with logging_errors(self, "plan request refused") as caught:
            manager, settings = planning.manager, planning.settings
            header = header_now(self, settings.frame_id)
            return plan_service.respond(request, manager, settings, header, *self._current_inputs())
        return plan_service.refusal(caught.error)

    def _on_battery(self) -> None:
        """Update the forecast after a reading, but at most once in each `WATCH_PERIOD_S`."""
        if time.monotonic() - self._reported_at > WATCH_PERIOD_S:
            self._watch()

    def _watch(self) -> None:
        """Follow the map, the wind and the charge. A timer calls it too, as a topic may stop."""
        if not (self._planning and self._active):
            return
        planning, (wind_mps, charge, sample) = self._planning, self._current_inputs()
        manager, change_mps = planning.manager, planning.settings.wind_change_mps
        faults = manager.wind_mismatch, manager.blockage
        with logging_errors(self, "the trajectory is blocked"):
            if answer := manager.follow_map(wind_mps, charge, sample):
                self._publish_plan(planning, answer)
        with logging_errors(self, "cannot plan for the new wind"):
            if answer := manager.follow_wind(wind_mps, change_mps, charge, sample):
                self._publish_plan(planning, answer)
        # Each reading gives a new `Charge`, and is answered even if it equals the last.
        changed = (
            charge is not self._reported if isinstance(charge, Charge) else charge != self._reported
        )
        if changed or (manager.wind_mismatch, manager.blockage) != faults:
            self._report(planning, charge)

    def _report(self, planning: PlanningContext, charge: Charge | Unknown) -> None:
        self._reported, self._reported_at = charge, time.monotonic()
        self._outputs.publish_estimate(charge, planning.manager.planner.vehicle.battery)
        self._predict(planning, charge)

    def _publish_plan(self, planning: PlanningContext, answer: PlanResponse) -> None:
        self._outputs.publish_trajectory(answer, planning.settings.frame_id)
        self._predict(planning, self._battery.charge())
        plan = answer.plan
        summary = (
            f"planned {len(plan.mission)} waypoints from "
            f"{'the vehicle' if plan.options.start else 'the first'}: "
            f"{plan.trajectory.duration_s:.1f} s, {plan.forecast.energy_wh:.3g} Wh, "
            f"{plan.outcome.name.lower()}, in {plan.solve_ms:.1f} ms"
        )
        self._health = Health(HealthLevel.OK, summary)
        self.get_logger().info(summary)
        for note in plan.mission.notes:
            self.get_logger().warning(note)

    def _predict(self, planning: PlanningContext, charge: Charge | Unknown) -> None:
        if self._active and (answer := planning.manager.latest):
            forecast = planning.manager.forecast(answer.plan, charge)
            reserve_soc = planning.manager.planner.vehicle.battery.reserve_soc
            header = header_now(self, planning.settings.frame_id)
            message = prediction_message(
                answer.plan, answer.id, forecast, reserve_soc, header, charge
            )
            self._outputs.publish_prediction(answer, forecast, message)

    def _diagnose(self) -> dict[str, Health]:
        if not (self._planning and self._active):
            return {"planning": self._health}
        battery = self._planning.manager.planner.vehicle.battery
        of_map = self._map_inputs.health() if self._map_inputs else {}
        return {
            "planning": self._health,
            "battery": battery_health(self._battery.charge(), battery),
            "odometry": odometry_health(self._odometry.latest()),
            "forecast": self._outputs.verdict,
            **(of_map or unheard_obstacles(self)),
        }
