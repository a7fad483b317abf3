"""What the bridges to both firmwares share: the sockets, the noise and the MAVLink link."""

import socket
import struct
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from mfrl_planner.arrays import Floats
from mfrl_planner.autopilot.link.connection import AutopilotLink
from mfrl_planner.mission.geodesy import Home
from mfrl_planner.simulation.firmware.bridges.esc import Outputs, ThrustCurve
from mfrl_planner.simulation.firmware.bridges.frame_parameters import Parameters
from mfrl_planner.simulation.firmware.gnss import GnssFix
from mfrl_planner.simulation.firmware.runner.process import WAIT_SLICE_S, FirmwareProcess
from mfrl_planner.simulation.firmware.sensors import DRAWS, sensor_model
from mfrl_planner.simulation.physics.plant import Plant
from mfrl_planner.simulation.physics.state import Aircraft
from mfrl_planner.vehicle.description import Vehicle

PERIOD_S = 0.02  # of setpoints, telemetry and the history
STATUS_RATE_HZ = 10
BUFFER_BYTES = 65536


class SocketTransport:
    """A connected socket under the link. A firmware's end is noticed by the physics exchange."""

    def __init__(self, connection: socket.socket) -> None:
        connection.setblocking(False)
        self.connection = connection
        self.written = bytearray()  # since it was last cleared
        self.tap: Callable[[bytes], object] | None = None  # is given all that is read

    def read(self) -> bytes:
        """Return the bytes that have arrived, without waiting."""
        try:
            data = self.connection.recv(BUFFER_BYTES)
        except (BlockingIOError, ConnectionError):
            return b""
        if self.tap:
            self.tap(data)
        return data

    def write(self, data: bytes) -> None:
        """Send bytes, or drop them if the socket is full or closed."""
        self.written += data
        with suppress(BlockingIOError, ConnectionError):
            self.connection.send(data)


class FirmwareBridge(ABC):
    """Carries sensors to one firmware and its motor outputs back, one step at a time."""

    step_s: float
    log_pattern: str  # within the process's folder
    curve: ThrustCurve
    outputs: Outputs
    link: AutopilotLink  # from `start`, as is the transport under it
    transport: SocketTransport

    def __init__(
        self, process: FirmwareProcess, vehicle: Vehicle, plant: Plant, home: Home, seed: int
    ) -> None:
        self.process, self.home, self.steps = process, home, 0
        self._sensors = sensor_model(plant, home, self.step_s, seed)
        self._draws = _noise(seed)

    @abstractmethod
    def start(self, parameters: Parameters, logging: bool, aircraft: Aircraft) -> None:
        """Start the firmware, and return once it steps in lock-step with `exchange`."""

    @abstractmethod
    def exchange(self) -> None:
        """Send one step's sensors, and wait for `outputs`."""

    @abstractmethod
    def send_fix(self, fix: GnssFix) -> None:
        """Deliver a GNSS fix."""

    @abstractmethod
    def close_log(self) -> Iterator[None]:
        """Have the log written out. The caller lets a period pass for each item."""

    def send_battery(self, cells: int) -> None:  # noqa: B027
        """Report the pack, to a firmware that takes such a report."""

    def synchronise(self) -> None:
        """Return when the firmware has read what the link has sent, where that takes a wait."""
        self.transport.written.clear()

    def log_file(self) -> Path | None:
        """The longest of the firmware's logs, if it has written any."""
        logs = self.process.folder.glob(self.log_pattern)
        return max(logs, key=lambda path: path.stat().st_size, default=None)

    def _use_for_physics(self, connection: socket.socket) -> None:
        """Exchange physics on this socket. A socket timeout saves a system call in each step."""
        slice_us = round(1e6 * WAIT_SLICE_S)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", 0, slice_us))
        self._physics = connection

    def _send(self, data: bytes | memoryview) -> None:
        try:
            self._physics.send(data)
        except ConnectionError:
            raise self.process.lost() from None

    def _receive(self) -> bytes:
        while True:
            try:
                data = self._physics.recv(4096)
            except BlockingIOError:
                self.process.wait_for(self._physics)
                continue
            except ConnectionError:
                data = b""
            if not data:
                raise self.process.lost()
            return data


def _noise(seed: int) -> Iterator[Floats]:
    random = np.random.default_rng([seed, 3])
    while True:
        yield from random.standard_normal((1000, DRAWS))
