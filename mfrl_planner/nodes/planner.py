"""The planner node. docs/ros.md lists its topics and parameters."""

import gc
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from geometry_msgs.msg import Vector3Stamped
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from sensor_msgs.msg import BatteryState

from mfrl_planner.errors import MfrlError, OptionError
from mfrl_planner.nodes import from_messages, topics
from mfrl_planner.nodes.outputs import Outputs
from mfrl_planner.nodes.parameters import declare_settings, judge_changes, read_settings
from mfrl_planner.onboard.gauge import Charge, Gauge, Unknown
from mfrl_planner.onboard.keeper import Answer, Order, PlanKeeper, Wind
from mfrl_planner.onboard.nanoseconds import NS_PER_S
from mfrl_planner.onboard.settings import Settings
from mfrl_planner.planning.planner import Planner
from mfrl_planner.vehicle.loading import preset_names

WATCH_PERIOD_S = 0.25
SUCCESS, FAILURE = TransitionCallbackReturn.SUCCESS, TransitionCallbackReturn.FAILURE


@dataclass
class Loaded:
    """What `configure` makes, and `cleanup` drops."""

    settings: Settings
    keeper: PlanKeeper
    gauge: Gauge


class PlannerNode(LifecycleNode):
    def __init__(self) -> None:
        super().__init__("planner")
        self._loaded: Loaded | None = None
        self._active = False
        self._wind_mps: Wind = (0.0, 0.0)
        self._predicted_from: Charge | Unknown | None = None

        declare_settings(self)
        self.add_on_set_parameters_callback(
            lambda changes: judge_changes(changes, self._loaded.settings if self._loaded else None)
        )
        self._try_again = self.create_guard_condition(self._autostart)
        self.add_post_set_parameters_callback(self._on_parameters_changed)

        # All made before the warm-up, so that a mission sent during it is answered after it.
        # Messages that wait together are taken in this order.
        self._outputs = Outputs(self)
        self._subscribe(topics.BATTERY_STATE, self._on_battery)
        self._subscribe(topics.WIND, self._on_wind)
        self._subscribe(topics.WAYPOINTS, self._planning(from_messages.order_from_waypoints))
        self._subscribe(topics.WAYPOINT_PATH, self._planning(from_messages.order_from_path))
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(WATCH_PERIOD_S, self._watch_battery, clock=steady)
        self._autostart()

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        with self._logging_errors("cannot configure"):
            settings = read_settings(self)
            if not settings.vehicle:
                presets = ", ".join(preset_names())
                raise OptionError(f"vehicle is not set; give a file or a preset ({presets})")
            planner = Planner(settings.vehicle, settings.models or None)
            self.get_logger().info("warming up; the first start compiles for about a minute")
            planner.warm_up(settings.method)
            gc.collect()
            gc.freeze()  # or each full collection walks the compiler's objects, in mid-plan
            gauge = Gauge(
                planner.vehicle.battery,
                settings.battery_timeout_s,
                settings.battery_scale,
                settings.battery_pack,
            )
            self._loaded = Loaded(settings, PlanKeeper(planner), gauge)
        return SUCCESS if self._loaded else FAILURE

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        if self._loaded is None:
            return FAILURE
        self._active = True
        settings = self._loaded.settings
        self.get_logger().info(
            f"active: {settings.method} plans for {settings.vehicle} in frame {settings.frame_id}"
        )
        self._follow_wind(self._loaded)
        return SUCCESS

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        if self._loaded:
            self._predict(self._loaded, Unknown("the planner is inactive"))
        self._active = False
        return SUCCESS

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._loaded, self._active = None, False
        self._outputs.destroy()
        self._outputs = Outputs(self)
        return SUCCESS

    on_shutdown = on_error = on_cleanup

    def _autostart(self) -> None:
        unconfigured = self._state_machine.current_state[1] == "unconfigured"
        wanted = unconfigured and self.get_parameter("autostart").value
        if wanted and self.trigger_configure() == SUCCESS:
            self.trigger_activate()

    def _on_parameters_changed(self, _: object) -> None:
        if self._loaded:  # at once, so that the very next mission has them
            self._loaded.settings = read_settings(self)
        else:  # later, so that the caller does not wait for a warm-up
            self._try_again.trigger()

    def _planning(self, read: Callable[[Any, Settings], Order]) -> Callable[[Any], None]:
        def on_mission(message: Any) -> None:
            with self._logging_errors("mission refused"):
                if not (self._loaded and self._active):
                    raise MfrlError("the planner is not active")
                loaded = self._loaded
                order = read(message, loaded.settings)
                self._announce(
                    loaded, loaded.keeper.plan(order, self._wind_mps, self._charge(loaded))
                )

        return on_mission

    def _on_battery(self, message: BatteryState, info: dict[str, Any]) -> None:
        if loaded := self._loaded:
            # A reading is no fresher for having waited behind a warm-up or a long plan.
            arrived_ns = info["received_timestamp"]  # 0 where the middleware does not say
            waited_s = max(time.time_ns() - arrived_ns, 0) / NS_PER_S if arrived_ns else 0.0
            received_s, use_stamp = self._now_s() - waited_s, loaded.settings.battery_use_stamp
            loaded.gauge.update(from_messages.reading_from(message, received_s, use_stamp))
            self._predict(loaded, self._charge(loaded))

    def _watch_battery(self) -> None:
        """A topic that stops calls nothing back."""
        if self._loaded and (charge := self._charge(self._loaded)) != self._predicted_from:
            self._predict(self._loaded, charge)

    def _on_wind(self, message: Vector3Stamped) -> None:
        try:
            frame_id = str(self.get_parameter("frame_id").value)
            self._wind_mps = from_messages.wind_from(message, frame_id)
        except MfrlError as error:
            self.get_logger().error(f"wind ignored: {error}", throttle_duration_sec=5.0)
            return
        if self._loaded and self._active:
            self._follow_wind(self._loaded)

    def _follow_wind(self, loaded: Loaded) -> None:
        charge, change_mps = self._charge(loaded), loaded.settings.wind_change_mps
        with self._logging_errors("cannot plan for the new wind"):
            if answer := loaded.keeper.follow_wind(self._wind_mps, change_mps, charge):
                self._announce(loaded, answer)
                return
        self._predict(loaded, charge)

    def _announce(self, loaded: Loaded, answer: Answer) -> None:
        self._outputs.publish_trajectory(answer, loaded.settings.frame_id)
        self._predict(loaded, self._charge(loaded))
        plan = answer.plan
        self.get_logger().info(
            f"planned {len(plan.mission)} waypoints: {plan.trajectory.duration_s:.1f} s, "
            f"{plan.power.energy_wh:.3g} Wh, {plan.outcome.name.lower()}, in {plan.solve_ms:.1f} ms"
        )
        for note in plan.mission.notes:
            self.get_logger().warning(note)

    def _predict(self, loaded: Loaded, charge: Charge | Unknown) -> None:
        if self._active and (answer := loaded.keeper.latest):
            self._predicted_from = charge
            forecast = loaded.keeper.forecast(answer.plan, charge)
            reserve_soc = loaded.keeper.planner.vehicle.battery.reserve_soc
            self._outputs.publish_prediction(
                answer, forecast, reserve_soc, loaded.settings.frame_id
            )

    def _charge(self, loaded: Loaded) -> Charge | Unknown:
        return loaded.gauge.charge(self._now_s())

    def _now_s(self) -> float:
        return self.get_clock().now().nanoseconds / NS_PER_S

    def _subscribe(self, topic: topics.Topic, callback: Callable[..., None]) -> None:
        self.create_subscription(topic.kind, topic.name, callback, topic.qos)

    @contextmanager
    def _logging_errors(self, prefix: str) -> Iterator[None]:
        """rclpy ends the process if a subscriber raises, and says nothing if a transition does."""
        try:
            yield
        except MfrlError as error:
            self.get_logger().error(f"{prefix}: {error}")
        except Exception:
            if not self.context.ok():
                raise
            self.get_logger().error(f"{prefix}: internal error\n{traceback.format_exc()}")
