"""Serial, UDP and TCP connections to a mock autopilot on this computer, and their recovery."""

import os
import socket
import time
import tty
from contextlib import closing, contextmanager, suppress

import pytest

from mfrl_planner.autopilot.link import transports
from mfrl_planner.autopilot.link.adapter import MavlinkAutopilot
from mfrl_planner.errors import OptionError
from support.mock_autopilot import MockAutopilot
from support.ports import free_port


@contextmanager
def serial_end(path):
    """A pseudo-terminal, which appears at `path` as a USB device does."""
    ours, theirs = os.openpty()
    tty.setraw(theirs)
    os.set_blocking(ours, False)
    path.symlink_to(os.ttyname(theirs))
    yield lambda: os.read(ours, 4096), lambda data: os.write(ours, data)
    path.unlink()
    os.close(ours)
    os.close(theirs)


@contextmanager
def tcp_end(port):
    with socket.create_server(("127.0.0.1", port)) as server:
        server.setblocking(False)
        clients = []

        def read():
            if not clients:
                clients.append(server.accept()[0])
                clients[0].setblocking(False)
            return clients[0].recv(4096)

        yield read, lambda data: [client.send(data) for client in clients]
        clients[0].close()


@contextmanager
def udp_end(port, listening):
    with socket.socket(type=socket.SOCK_DGRAM) as end:
        end.setblocking(False)
        peers = set() if listening else {("127.0.0.1", port)}
        end.bind(("127.0.0.1", port if listening else 0))

        def read():
            data, sender = end.recvfrom(4096)
            peers.add(sender)
            return data

        yield read, lambda data: [end.sendto(data, peer) for peer in peers]


@pytest.mark.parametrize("kind", ["serial", "tcp", "udpin", "udpout"])
def test_it_connects_late_and_again_after_the_other_end_has_gone(kind, tmp_path, monkeypatch):
    monkeypatch.setattr(transports, "REOPEN_S", 0.01)
    port, path = free_port(), tmp_path / "ttyACM0"
    connection = f"{path},57600" if kind == "serial" else f"{kind}:127.0.0.1:{port}"
    other_end = {"serial": lambda: serial_end(path), "tcp": lambda: tcp_end(port)}.get(
        kind, lambda: udp_end(port, listening=kind == "udpout")
    )
    times_s = iter(range(10_000))

    def poll():
        time.sleep(0.002)
        adapter.poll(next(times_s) / 20)
        return adapter.status()

    with closing(transports.open_transport(connection)) as transport:
        adapter = MavlinkAutopilot(transport)
        for _ in range(2):
            assert not [poll() for _ in range(15)][-1].connected
            assert bool(transport.error) or kind != "serial"
            with other_end() as (read, write):
                mock = MockAutopilot("ardupilot", write)
                while not ((status := poll()).connected and status.ready):
                    with suppress(BlockingIOError):
                        while data := read():
                            mock.take(data)
                    mock.stream(0.05)
            assert adapter.configuration().parameters["WPNAV_SPEED"] == 1000


@pytest.mark.parametrize(
    ("connection", "words"),
    [("", "must be like"), ("tcp:127.0.0.1:70000", "must be like"), ("/dev/null,1234", "baud")],
)
def test_a_malformed_connection_is_named(connection, words):
    with pytest.raises(OptionError, match=words):
        transports.open_transport(connection)
