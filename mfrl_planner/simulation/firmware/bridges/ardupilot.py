"""ArduPilot's JSON interface: the state in as text, and PWM outputs back, on UDP."""

import math
import socket
import struct
import time
from collections.abc import Iterator

import numpy as np
from pymavlink.dialects.v20 import common as mavlink

from mfrl_planner.autopilot.link.connection import AutopilotLink
from mfrl_planner.autopilot.link.local_frame import coordinates_deg
from mfrl_planner.mission.geodesy import Home
from mfrl_planner.simulation.firmware import gnss
from mfrl_planner.simulation.firmware.bridges.ardupilot_frames import copter_frame
from mfrl_planner.simulation.firmware.bridges.base import PERIOD_S, FirmwareBridge, SocketTransport
from mfrl_planner.simulation.firmware.bridges.esc import ThrustCurve
from mfrl_planner.simulation.firmware.bridges.frame_parameters import Parameters
from mfrl_planner.simulation.firmware.bridges.packets import json_frame, write_json
from mfrl_planner.simulation.firmware.runner.process import FirmwareProcess
from mfrl_planner.simulation.firmware.sensors import MAG_NOISE_GAUSS
from mfrl_planner.simulation.physics.plant import Plant
from mfrl_planner.simulation.physics.state import Aircraft
from mfrl_planner.vehicle.description import Vehicle

PHYSICS_PORT, LINK_PORT = 9002, 5760
STEP_RATE_HZ = 800  # two IMU samples for each pass of the 400 Hz loop, as its checks require
CLOCK_STEP_S = 1 / STEP_RATE_HZ + 2e-9  # it rounds each step down to whole microseconds
SPIN_MIN, SPIN_MAX, THRUST_EXPO = 0.15, 0.95, 0.65  # the stock MOT_ parameters
LOG_FLUSH_S, LOG_WRITER_WALL_S = 2.5, 0.002
GPS_WEEK_S, GPS_EPOCH_UNIX_S = 604_800, 315_964_800 - 18  # with the leap seconds
_UNUSED_PORTS = (1, 2, 3, 4, 5, 6, 7, 8)
_SERVOS = struct.Struct("<4xI8H")  # the frame's number, and the first outputs
SIMULATION_PARAMETERS: Parameters = {
    "SIM_RATE_HZ": STEP_RATE_HZ,
    # Its own receiver model has no horizontal noise, so it takes ours as GPS_INPUT.
    "GPS1_TYPE": 14,
    "GPS1_DELAY_MS": 1000 * gnss.GNSS_PERIOD_S,
    # The IMU's and barometer's noise is in the state that it is sent.
    "SIM_DRIFT_SPEED": 0,
    "SIM_BARO_RND": 0,
    "SIM_MAG_RND": 1000 * math.sqrt(3) * MAG_NOISE_GAUSS,  # the limit of a uniform noise, mG
    "SIM_IMU_COUNT": 1,
    **{f"INS_ACC2{kind}_{axis}": 0 for kind in ("OFFS", "SCAL") for axis in "XYZ"},
    "SIM_BARO_COUNT": 1,
    # The compass counts as calibrated, with the offsets that the simulated one has.
    **{
        f"COMPASS_OFS{compass}_{axis}": offset
        for compass in ("", "2", "3")
        for axis, offset in zip("XYZ", (5, 13, -18), strict=True)
    },
    # There is no radio, terrain data or other serial device.
    "FS_THR_ENABLE": 0,
    "TERRAIN_ENABLE": 0,
    "SIM_TERRAIN": 0,
    **{f"SERIAL{port}_PROTOCOL": -1 for port in _UNUSED_PORTS},
}


class ArduPilotBridge(FirmwareBridge):
    """The bridge to ArduCopter, whose one thread runs between steps and needs no `synchronise`."""

    step_s = 1 / STEP_RATE_HZ
    log_pattern = "logs/*.BIN"

    def __init__(
        self, process: FirmwareProcess, vehicle: Vehicle, plant: Plant, home: Home, seed: int
    ) -> None:
        super().__init__(process, vehicle, plant, home, seed)
        _, self._channels = copter_frame(vehicle)
        low_us, high_us = 1000 * (1 + SPIN_MIN), 1000 * (1 + SPIN_MAX)
        self.curve = ThrustCurve.of(low=low_us, high=high_us, expo=THRUST_EXPO)
        self.outputs = np.zeros(len(self._channels))
        self._frame, self._frame_number = json_frame(), -1

    def start(self, parameters: Parameters, logging: bool, aircraft: Aircraft) -> None:
        """Start ArduCopter with these parameters, and wait for its first motor outputs."""
        process, self._aircraft, self._start_m = self.process, aircraft, aircraft.position_m.copy()
        log = {"LOG_BACKEND_TYPE": int(logging), "LOG_FILE_BUFSIZE": 4000}
        settings = SIMULATION_PARAMETERS | log | parameters
        lines = [f"{name} {value:.9g}\n" for name, value in settings.items()]
        (process.folder / "defaults.parm").write_text("".join(lines))
        east_m, north_m, up_m = self._start_m.tolist()
        place = *coordinates_deg(self.home, east_m, north_m), self.home.altitude_m + up_m, 0
        arguments = ["--model", "JSON", "--wipe", "--defaults", "defaults.parm"]
        arguments += ["--home", ",".join(f"{value:.8f}" for value in place), "--speedup", "100"]
        arguments += ["--serial0", f"tcpclient:127.0.0.1:{LINK_PORT}"]
        datagrams, listener = process.start(
            arguments, [(socket.SOCK_DGRAM, PHYSICS_PORT), (socket.SOCK_STREAM, LINK_PORT)]
        )
        self.transport = SocketTransport(process.accept(listener))
        self.link = AutopilotLink(self.transport)
        process.wait_for(datagrams)
        datagrams.connect(datagrams.recvfrom(1, socket.MSG_PEEK)[1])
        self._use_for_physics(datagrams)
        self._take_outputs()

    def exchange(self) -> None:
        """Send one step's state as JSON, and wait for the motor outputs."""
        self.steps += 1
        time_s, draws = self.steps * CLOCK_STEP_S, next(self._draws)
        write_json(self._sensors, self._aircraft, draws, time_s, self._start_m, self._frame)
        self._send(self._frame.data)
        self._take_outputs()

    def send_fix(self, fix: gnss.GnssFix) -> None:
        """Send a GNSS fix as `GPS_INPUT`."""
        gps_time_ms = 1000 * (gnss.START_UNIX_S - GPS_EPOCH_UNIX_S) + round(
            1000 * self.steps * self.step_s
        )
        week, week_ms = divmod(gps_time_ms, 1000 * GPS_WEEK_S)
        self.link.send(
            mavlink.MAVLink_gps_input_message(
                time_usec=0,
                gps_id=0,
                ignore_flags=0,
                time_week_ms=week_ms,
                time_week=week,
                fix_type=gnss.FIX_3D,
                lat=round(fix.latitude_deg * 1e7),
                lon=round(fix.longitude_deg * 1e7),
                alt=fix.altitude_m,
                hdop=0.8,
                vdop=1.2,
                vn=fix.north_mps,
                ve=fix.east_mps,
                vd=-fix.up_mps,
                speed_accuracy=gnss.REPORTED_SPEED_MPS,
                horiz_accuracy=gnss.REPORTED_HORIZONTAL_M,
                vert_accuracy=gnss.REPORTED_VERTICAL_M,
                satellites_visible=gnss.SATELLITES,
            )
        )

    def close_log(self) -> Iterator[None]:
        """Yield until the log is flushed. ArduPilot writes a partial block only after 2 s."""
        for _ in range(round(LOG_FLUSH_S / PERIOD_S)):
            time.sleep(LOG_WRITER_WALL_S)
            yield

    def _take_outputs(self) -> None:
        """Read the next outputs. ArduPilot repeats a frame that is unanswered for a second."""
        number = self._frame_number
        while number == self._frame_number:
            data = self._receive()
            if len(data) < _SERVOS.size:
                raise self.process.failure("sent something that is not its motor outputs")
            number, *pwm_us = _SERVOS.unpack_from(data)
        self._frame_number = number
        self.outputs[:] = [pwm_us[channel] for channel in self._channels]
