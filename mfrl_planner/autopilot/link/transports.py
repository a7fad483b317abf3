"""Serial, UDP and TCP connections that never block, and that open again after a failure.

pymavlink's own connections wait while they connect, and raise when a device goes away.
"""

import os
import re
import socket
import termios
import time
import tty
from contextlib import suppress

from mfrl_planner.errors import OptionError

REOPEN_S, CONNECT_TIMEOUT_S = 1.0, 5.0
READ_BYTES, MAX_UNSENT_BYTES = 65536, 2048  # a longer queue would only deliver old setpoints
DEFAULT_BAUD = 921600
_FORMS = "/dev/ttyACM0,921600, udpin:HOST:PORT, udpout:HOST:PORT or tcp:HOST:PORT"


class ReopeningTransport:
    """A byte stream on a file descriptor. `error` says why it is closed, and is otherwise empty."""

    def __init__(self) -> None:
        self.error = ""
        self._descriptor: int | None = None
        self._open_at_s, self._unsent = 0.0, b""

    def read(self) -> bytes:
        """What has arrived, or nothing."""
        try:
            if self._descriptor is None:
                if time.monotonic() < self._open_at_s:
                    return b""
                self._descriptor = self._open()
            data = self._receive(self._descriptor)
        except BlockingIOError:
            return b""
        except (OSError, termios.error) as error:
            self._fail(error)
            return b""
        self.error = ""
        return data

    def write(self, data: bytes) -> None:
        """Send one whole message, or drop it."""
        try:
            if self._descriptor is not None:
                self._send(self._descriptor, data)
        except BlockingIOError:
            pass
        except OSError as error:
            self._fail(error)

    def close(self) -> None:
        """A later `read` opens it again."""
        if self._descriptor is not None:
            self._close(self._descriptor)
        self._descriptor, self._unsent = None, b""

    def _fail(self, error: Exception) -> None:
        self.close()
        self.error = str(error.args[-1])
        self._open_at_s = time.monotonic() + REOPEN_S

    def _open(self) -> int:
        raise NotImplementedError

    def _close(self, descriptor: int) -> None:
        os.close(descriptor)

    def _receive(self, descriptor: int) -> bytes:
        if not (data := os.read(descriptor, READ_BYTES)):
            raise ConnectionError("the other end has closed")
        return data

    def _send(self, descriptor: int, data: bytes) -> None:
        if len(self._unsent) < MAX_UNSENT_BYTES:
            self._unsent += data
        self._unsent = self._unsent[os.write(descriptor, self._unsent) :]


class SerialTransport(ReopeningTransport):
    """A serial port with eight data bits, no parity and no flow control."""

    def __init__(self, path: str, baud: int) -> None:
        super().__init__()
        if not baud or not hasattr(termios, f"B{baud}"):
            raise OptionError(f"connection: {baud} is not a standard baud rate")
        self._path, self._speed = path, getattr(termios, f"B{baud}")

    def _open(self) -> int:
        self._descriptor = port = os.open(self._path, os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK)
        tty.setraw(port, termios.TCSANOW)
        modes = termios.tcgetattr(port)
        modes[tty.IFLAG] = 0
        modes[tty.CFLAG] = termios.CS8 | termios.CLOCAL | termios.CREAD
        modes[tty.ISPEED] = modes[tty.OSPEED] = self._speed
        termios.tcsetattr(port, termios.TCSANOW, modes)
        return port


class TcpTransport(ReopeningTransport):
    """A TCP client. While it connects, reads return nothing."""

    def __init__(self, address: tuple[str, int]) -> None:
        super().__init__()
        self._address = address

    def _open(self) -> int:
        with socket.socket() as client:
            client.setblocking(False)
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            # Without this, the kernel retries a dead peer for minutes.
            limit_ms = round(1000 * CONNECT_TIMEOUT_S)
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, limit_ms)
            with suppress(BlockingIOError):
                client.connect(self._address)
            return client.detach()


class UdpTransport(ReopeningTransport):
    """A UDP socket. If `listening`, it answers one sender until that one falls silent."""

    def __init__(self, address: tuple[str, int], listening: bool) -> None:
        super().__init__()
        self._address, self._listening = address, listening
        self._peer, self._heard_s = None if listening else address, 0.0

    def _open(self) -> int:
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        self._descriptor = self._socket.fileno()
        if self._listening:
            self._socket.bind(self._address)
        return self._descriptor

    def _close(self, descriptor: int) -> None:
        self._socket.close()

    def _receive(self, descriptor: int) -> bytes:
        data, sender = self._socket.recvfrom(READ_BYTES)
        now_s = time.monotonic()
        if self._listening and (sender == self._peer or now_s > self._heard_s + 2 * REOPEN_S):
            self._peer, self._heard_s = sender, now_s
        return data

    def _send(self, descriptor: int, data: bytes) -> None:
        if self._peer:
            self._socket.sendto(data, self._peer)


def open_transport(connection: str) -> ReopeningTransport:
    """Return the transport for a pymavlink connection string. Raises `OptionError` if malformed."""
    if serial := re.fullmatch(r"(/[^,]+)(?:,(\d+))?", connection):
        return SerialTransport(serial[1], int(serial[2] or DEFAULT_BAUD))
    network = re.fullmatch(r"(udp|udpin|udpout|tcp):([\w.-]+):(\d+)", connection)
    if not network or not 0 < int(network[3]) < 2**16:
        raise OptionError(f"connection is {connection!r}, but must be like {_FORMS}")
    try:  # only here, since a look-up can block
        address = socket.gethostbyname(network[2]), int(network[3])
    except (OSError, UnicodeError):
        raise OptionError(f"connection: the host {network[2]!r} is not known") from None
    if network[1] == "tcp":
        return TcpTransport(address)
    return UdpTransport(address, listening=network[1] != "udpout")
