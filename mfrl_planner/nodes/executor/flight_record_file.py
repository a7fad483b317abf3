"""The executor's record on disk, by which a restart in flight keeps home and the fences."""

import math
import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

from pydantic import ValidationError
from rclpy.node import Node

from mfrl_planner.errors import MfrlError
from mfrl_planner.executor.flight_record import (
    AircraftSession,
    FlightRecord,
    record_key,
    record_of,
    restore,
)
from mfrl_planner.executor.mission_executor import MissionExecutor
from mfrl_planner.executor.states import Phase
from mfrl_planner.files import write_atomically
from mfrl_planner.nodes import topics
from mfrl_planner.onboard.soc_monitor import Charge

STATUS_WAIT_S = 5.0  # ROS may discover the odometry's topic some seconds before the status's


class FlightRecordFile:
    """Keeps the record in a file under `ROS_HOME`, one for each ROS domain and namespace."""

    def __init__(self, node: Node, executor: MissionExecutor) -> None:
        self._node, self._executor = node, executor
        folder = Path(os.environ.get("ROS_HOME") or Path.home() / ".ros", "mfrl_planner")
        namespace = quote(node.get_namespace().strip("/"), safe="")
        self._path = folder / f"flight_{node.context.get_domain_id()}_{namespace}.json"
        self._writer = ThreadPoolExecutor(1)  # a write can outlast a setpoint period
        self._written_key: tuple[object, ...] | None = None
        self._stored, self._wait_until_s = self._read(), math.inf

    def update(self) -> None:
        """Restore the stored record once it can be checked, and from then on write each change."""
        inputs = self._executor.inputs
        if not inputs.sample or (inputs.status and not inputs.status.connected):
            return
        if self._executor.phase is not Phase.IDLE:
            self._stored = None  # a new flight has begun, with its own home
        if self._stored and not self._can_check(self._stored):
            return
        stored, self._stored = self._stored, None
        if stored and stored.session.continues_in(self._session()):
            try:
                restore(self._executor, stored)
            except MfrlError as error:
                self._node.get_logger().error(f"{self._path} is damaged: {error}")
        if (key := record_key(self._executor)) != self._written_key:
            self._written_key = key
            self._writer.submit(self._write, record_of(self._executor, self._session()))

    def _can_check(self, stored: FlightRecord) -> bool:
        """Whether the inputs that show if the record still applies have come, or are overdue."""
        inputs, now_s = self._executor.inputs, time.monotonic()
        self._wait_until_s = min(self._wait_until_s, now_s + STATUS_WAIT_S)
        if inputs.status:
            return True
        if stored.session.boot_time_s is not None and now_s < self._wait_until_s:
            return False  # it was written under a bridge
        # With plain topics, only the battery's power shows that the vehicle has landed meanwhile.
        return isinstance(inputs.charge, Charge) or inputs.charge_timed_out

    def _session(self) -> AircraftSession:
        topic = self._node.resolve_topic_name(topics.ODOM.name)
        publishers = self._node.get_publishers_info_by_topic(topic)
        names = sorted(bytes(publisher.endpoint_gid).hex() for publisher in publishers)
        if (status := self._executor.inputs.status) is None:
            return AircraftSession(tuple(names))
        return AircraftSession(tuple(names), status.uptime_s, time.time() - status.uptime_s)

    def _read(self) -> FlightRecord | None:
        try:
            return FlightRecord.model_validate_json(self._path.read_bytes())
        except FileNotFoundError:
            return None
        except (OSError, ValidationError) as error:
            self._node.get_logger().error(f"cannot read {self._path}: {error}")
            return None

    def _write(self, record: FlightRecord) -> None:
        try:
            write_atomically(self._path, record.model_dump_json())
        except OSError as error:
            text = f"cannot write {self._path}, so a restart will forget the fences: {error}"
            self._node.get_logger().error(text, throttle_duration_sec=60.0)
