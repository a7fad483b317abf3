"""What the executor node publishes."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from importlib.util import find_spec

from rclpy.node import Node
from rclpy.time import Time
from std_msgs.msg import Header

from mfrl_planner.arrays import Floats
from mfrl_planner.energy.forecast import Forecast
from mfrl_planner.executor.mission_executor import MissionExecutor
from mfrl_planner.executor.outbox import EventKind, Outbox
from mfrl_planner.nodes import topics
from mfrl_planner.nodes.clock import header_now
from mfrl_planner.nodes.conversions import to_messages
from mfrl_planner.nodes.executor import messages as flight_messages
from mfrl_planner.nodes.faults import logging_errors
from mfrl_planner.onboard.settings import FlightSettings
from mfrl_planner.onboard.soc_monitor import Unknown
from mfrl_planner.planning.plan import Plan
from mfrl_planner.trajectory.polynomial import State


class SetpointPublisher:
    """The stream of setpoints, and its copy for a MAVROS that has no bridge."""

    def __init__(self, node: Node, settings: FlightSettings) -> None:
        self._header = Header(frame_id=settings.frame_id)
        setpoint = flight_messages.blank_setpoint(self._header)
        publisher = node.create_publisher(*topics.SETPOINT)
        self._outlets = [(publisher, setpoint, flight_messages.fill_setpoint)]
        if settings.mavros_setpoint_topic and find_spec("mavros_msgs"):
            from mavros_msgs.msg import PositionTarget

            topic, target = settings.mavros_setpoint_topic, PositionTarget(header=self._header)
            publisher = node.create_publisher(PositionTarget, topic, topics.SETPOINT.qos)
            self._outlets.append((publisher, target, flight_messages.fill_position_target))
            node.get_logger().info(f"setpoints also go to {publisher.topic_name}")

    def publish(self, setpoint: State, now: Time, bridged: bool) -> None:
        """Publish a setpoint. If `bridged`, MAVROS gets no copy, since the bridge sends it."""
        self._header.stamp = now.to_msg()
        for publisher, message, fill in self._outlets[: 1 if bridged else None]:
            fill(message, setpoint)
            publisher.publish(message)


class FlightPublisher:
    """The path being flown, its live forecast, and the flight's events."""

    def __init__(self, node: Node, frame_id: str, reserve_soc: float) -> None:
        self._node, self._frame_id, self._reserve_soc = node, frame_id, reserve_soc
        self._path = node.create_publisher(*topics.FLIGHT_PATH)
        self._forecast = node.create_publisher(*topics.FLIGHT_SOC)
        self._events = node.create_publisher(*topics.FLIGHT_EVENTS)
        self._id = time.time_ns() // 1000
        self._plan: Plan | None = None
        self._last_reported: Forecast | Unknown | None = None
        self._path_worker = ThreadPoolExecutor(1)  # building a path can outlast a setpoint period
        self._drawing: Future[None] | None = None

    def publish_events(self, outbox: Outbox) -> None:
        """Publish and log every event that is waiting."""
        while outbox.events:
            event, logger = outbox.events.popleft(), self._node.get_logger()
            self._events.publish(flight_messages.event_message(event, self._header()))
            if event.kind in (EventKind.WARNING, EventKind.ESTIMATOR_RESET):
                logger.warning(event.text)
            elif event.kind is EventKind.PHASE_CHANGED:
                logger.info(event.text)

    def update(self, executor: MissionExecutor) -> None:
        """Publish the path and the forecast, if they have changed."""
        if (plan := executor.controller.trajectories.reference.plan) and plan is not self._plan:
            self._plan, self._id = plan, self._id + 1
            if self._drawing:
                self._drawing.cancel()
            self._drawing = self._path_worker.submit(
                self._draw, plan, self._header(), executor.inputs.frame.offset_m
            )
        charge, outlook = executor.inputs.charge, executor.outlook
        forecast = outlook.ahead if outlook else Unknown("no flight is being forecast")
        forecast = charge if isinstance(charge, Unknown) else forecast
        if self._plan and forecast != self._last_reported:
            self._last_reported = forecast
            message = to_messages.prediction_message(
                self._plan, self._id, forecast, self._reserve_soc, self._header(), charge
            )
            self._forecast.publish(message)

    def _draw(self, plan: Plan, header: Header, offset_m: Floats) -> None:
        with logging_errors(self._node, "cannot publish the path"):
            self._path.publish(to_messages.path_message(plan, header, offset_m))

    def _header(self) -> Header:
        return header_now(self._node, self._frame_id)
