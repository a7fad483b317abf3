"""PX4's simulator interface: `HIL_SENSOR` and `HIL_GPS` in, `HIL_ACTUATOR_CONTROLS` out, on TCP."""

import math
import re
import secrets
import socket
import struct
import time
from collections.abc import Iterator

import numpy as np
from pymavlink.dialects.v20 import common as mavlink

from mfrl_planner.autopilot.link.connection import AutopilotLink
from mfrl_planner.simulation.firmware import gnss
from mfrl_planner.simulation.firmware.bridges import px4_startup
from mfrl_planner.simulation.firmware.bridges.base import FirmwareBridge, SocketTransport
from mfrl_planner.simulation.firmware.bridges.esc import ThrustCurve
from mfrl_planner.simulation.firmware.bridges.frame_parameters import Parameters
from mfrl_planner.simulation.firmware.bridges.packets import hil_sensor_frame, write_hil_sensor
from mfrl_planner.simulation.physics.state import Aircraft

STEP_US = 1_000_000 // px4_startup.IMU_RATE_HZ
SLOW_SENSOR_STRIDE = 5  # the magnetometer and barometer run at 50 Hz
BOOT_STEP_WALL_S = 0.005
MAX_BOOT_STEPS = 2000
PING_WALL_S, STREAM_REQUEST_WALL_S = 1.0, 0.005
# A COMMAND_LONG with SET_MESSAGE_INTERVAL, which PX4 answers only after simulated time has passed.
_STREAM_REQUEST = re.compile(rb"\xfd.{6}\x4c\x00\x00.{28}\xff\x01", re.DOTALL)
_CONTROLS_ID = mavlink.MAVLINK_MSG_ID_HIL_ACTUATOR_CONTROLS
_TIME = struct.Struct("<Q")


class Px4Bridge(FirmwareBridge):
    """The bridge to PX4's SITL build."""

    step_s = STEP_US / 1e6
    log_pattern = "log/*/*.ulg"

    def start(self, parameters: Parameters, logging: bool, aircraft: Aircraft) -> None:
        """Start PX4 with these parameters, and step it until all its modules run."""
        process, self._aircraft = self.process, aircraft
        self.curve = ThrustCurve.of(low=0.0, high=1.0, expo=parameters.get("THR_MDL_FAC", 0.0))
        self._controls = bytearray(32)
        self.outputs = np.frombuffer(self._controls, np.float32)
        self._frame, self._unread = hil_sensor_frame(), b""
        self._codec = mavlink.MAVLink(None)

        (process.folder / "startup").write_text(px4_startup.startup_script(parameters, logging))
        # The instance number names PX4's lock and socket, which it always puts in /tmp.
        instance = 10**6 + secrets.randbelow(10**9)
        data_folder = process.program.parents[1] / "etc"
        listener, datagrams = process.start(
            ["-d", "-i", str(instance), "-s", "startup", str(data_folder)],
            [
                (socket.SOCK_STREAM, px4_startup.PHYSICS_PORT),
                (socket.SOCK_DGRAM, px4_startup.LINK_PORT),
            ],
            [f"/tmp/px4_lock-{instance}", f"/tmp/px4-sock-{instance}"],
        )
        datagrams.connect(("127.0.0.1", px4_startup.FIRMWARE_LINK_PORT))
        self.transport = SocketTransport(datagrams)
        self.link = AutopilotLink(self.transport, ground_station=True)
        self._use_for_physics(process.accept(listener))
        self._boot()

    def exchange(self) -> None:
        """Send one step's `HIL_SENSOR`, and wait for the motor outputs of that step."""
        self._send_sensors()
        while self._take_controls(self._receive()) < self.steps * STEP_US:
            pass

    def send_fix(self, fix: gnss.GnssFix) -> None:
        """Send a GNSS fix as `HIL_GPS`."""
        time_us = gnss.START_UNIX_S * 10**6 + self.steps * STEP_US
        place = fix.latitude_deg * 1e7, fix.longitude_deg * 1e7, fix.altitude_m * 1e3
        accuracy_m = gnss.REPORTED_HORIZONTAL_M, gnss.REPORTED_VERTICAL_M
        speeds_mps = math.hypot(fix.east_mps, fix.north_mps), fix.north_mps, fix.east_mps
        message = mavlink.MAVLink_hil_gps_message(
            time_us,
            gnss.FIX_3D,
            *map(round, place),
            *(round(100 * value) for value in (*accuracy_m, *speeds_mps, -fix.up_mps)),
            int(100 * math.degrees(math.atan2(fix.east_mps, fix.north_mps))) % 36000,
            gnss.SATELLITES,
        )
        self._send(message.pack(self._codec))

    def send_battery(self, cells: int) -> None:
        """Send the pack's voltage, current and charge as `BATTERY_STATUS`."""
        aircraft, unknown = self._aircraft, 2**16 - 1
        fields = min(cells, 10)  # the message has ten, and PX4 adds them up
        millivolts = [min(round(1000 * aircraft.voltage_v / fields), unknown - 1)] * fields
        self.link.send(
            mavlink.MAVLink_battery_status_message(
                id=0,
                battery_function=mavlink.MAV_BATTERY_FUNCTION_ALL,
                type=mavlink.MAV_BATTERY_TYPE_LIPO,
                temperature=2**15 - 1,
                voltages=millivolts + [unknown] * (10 - fields),
                current_battery=min(round(100 * aircraft.current_a), 2**15 - 1),
                current_consumed=-1,
                energy_consumed=-1,
                battery_remaining=max(round(100 * aircraft.soc), 1),
            )
        )

    def synchronise(self) -> None:
        """Ping PX4 and wait for the reply, since it reads MAVLink outside the lock-step."""
        if not (self.transport.written and self.link.state.firmware):
            return
        number, now_s = self.link.ping(), self.steps * self.step_s
        asks_for_stream = _STREAM_REQUEST.search(self.transport.written)
        wait_s = STREAM_REQUEST_WALL_S if asks_for_stream else PING_WALL_S
        self.transport.written.clear()
        # Some requests make that thread wait for simulated time, so the wait must be able to end.
        while self.link.answered_ping < number:
            if not self.process.has_data(self.transport.connection, wait_s):
                return
            self.link.poll(now_s)

    def close_log(self) -> Iterator[None]:
        """Stop the logger, and yield until it has closed its file."""
        self.process.send_line()
        for _ in range(MAX_BOOT_STEPS):
            if (self.process.folder / px4_startup.LOG_CLOSED_FILE).exists():
                return
            time.sleep(BOOT_STEP_WALL_S)
            yield

    def _boot(self) -> None:
        """Modules need time to pass as they start, and there are no outputs until all have."""
        started, answered_us = self.process.folder / px4_startup.STARTED_FILE, -1
        while not (started.exists() and answered_us == self.steps * STEP_US):
            if self.steps == MAX_BOOT_STEPS:
                raise self.process.failure("did not finish starting")
            self._send_sensors()
            while self.process.has_data(self._physics, BOOT_STEP_WALL_S):
                answered_us = max(answered_us, self._take_controls(self._receive()))
                if started.exists():
                    break

    def _send_sensors(self) -> None:
        self.steps += 1
        write_hil_sensor(
            self._sensors,
            self._aircraft,
            next(self._draws),
            self.steps * STEP_US,
            self.home.altitude_m,
            self.steps % SLOW_SENSOR_STRIDE == 0,
            self._frame,
        )
        self._send(self._frame.data)

    def _take_controls(self, data: bytes) -> int:
        """Keep the newest outputs among these MAVLink frames, and give their time, or else -1."""
        data, time_us = self._unread + data, -1
        while len(data) >= 8:
            version_2 = data[0] == mavlink.PROTOCOL_MARKER_V2
            header = 10 if version_2 else 6
            end = header + data[1] + 2
            if len(data) < end:
                break
            if data[7 if version_2 else 5] == _CONTROLS_ID:
                (time_us,) = _TIME.unpack_from(data, header)
                self._controls[:] = data[header + 16 : header + 48]
            data = data[end:]
        self._unread = data
        return time_us
