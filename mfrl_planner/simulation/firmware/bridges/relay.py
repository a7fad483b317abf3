"""A second MAVLink link to the firmware, for the onboard computer. It can be cut."""

from mfrl_planner.autopilot.link.transports import UdpTransport
from mfrl_planner.errors import SimulatorError
from mfrl_planner.simulation.firmware.bridges.base import SocketTransport


class MavlinkRelay:
    """A `Transport` that shares the simulation's own connection, which also carries sensors.

    With a `port`, `serve` passes the traffic to and from that UDP port on the loopback interface.
    """

    def __init__(self, firmware: SocketTransport, port: int = 0) -> None:
        self.up = True
        self._firmware, self._arrived = firmware, bytearray()
        firmware.tap = self._arrived.extend
        self._server = UdpTransport(("127.0.0.1", port), listening=True) if port else None
        self.serve()
        if self._server and self._server.error:
            raise SimulatorError(f"mavlink_port {port} cannot be opened: {self._server.error}")

    def read(self) -> bytes:
        """What the firmware has sent since the last call."""
        data = bytes(self._arrived) if self.up else b""
        self._arrived.clear()
        return data

    def write(self, data: bytes) -> None:
        """Send whole messages to the firmware."""
        if self.up:
            self._firmware.write(data)

    def serve(self) -> None:
        """Pass on what has arrived from either side."""
        if self._server:
            while data := self._server.read():
                self.write(data)
            if data := self.read():
                self._server.write(data)

    def close(self) -> None:
        """Free the port."""
        if self._server:
            self._server.close()
