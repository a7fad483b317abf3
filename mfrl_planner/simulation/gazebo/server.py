"""A Gazebo server inside this process, which moves only when it is stepped."""

import atexit
import ctypes
import os
import signal
import subprocess
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

from mfrl_planner.errors import SimulatorError

Visitor = Callable[[Any], None]  # is given Gazebo's entity-component manager
SIGACTION_BYTES = 256  # more than the C structure takes on any Linux


def bindings() -> SimpleNamespace:
    """Return Gazebo's Python modules, or raise `SimulatorError` if they are not installed."""
    try:
        return SimpleNamespace(
            math=import_module("gz.math"),
            sim=import_module("gz.sim"),
            transport=import_module("gz.transport"),
            Actuators=import_module("gz.msgs.actuators_pb2").Actuators,
            Wind=import_module("gz.msgs.wind_pb2").Wind,
        )
    except ImportError as error:
        raise SimulatorError(
            f"Gazebo 10's Python bindings are not installed ({error}); "
            "run under pixi, which brings them, or use the builtin simulator"
        ) from None


class Server:
    """A Gazebo server. Its topics are on loopback, in a `partition` that no other run shares."""

    def __init__(self, world_sdf: str) -> None:
        self.gz = bindings()
        self.partition = f"mfrl_{uuid.uuid4().hex[:12]}"
        self._window: subprocess.Popen[bytes] | None = None
        self._after_step: Visitor = lambda _: None
        with TemporaryDirectory() as folder, self._environment(), _keeping_signal_handlers():
            path = Path(folder, "world.sdf")
            path.write_text(world_sdf)
            self._fixture = self.gz.sim.TestFixture(str(path))
            self._fixture.on_update(lambda _, manager: self._after_step(manager))  # after physics
            self._fixture.finalize()
            self._server = self._fixture.server()
            self._node = self.gz.transport.Node()
            self.run(1, self._after_step)  # loads the models' plugins, which read the environment
        atexit.register(self.close)

    def run(self, steps: int, after_step: Visitor) -> None:
        """Take `steps` steps, calling `after_step` after each. Raises `SimulatorError`."""
        self._after_step = after_step
        if self._server is None or not self._server.run(True, steps, False):
            raise SimulatorError("Gazebo is closed, or could not load its world")

    def advertise(self, topic: str, kind: type) -> Any:
        """Return a publisher, whose messages reach this process before `publish` returns."""
        return self._node.advertise(topic, kind)

    def open_window(self) -> None:
        """Start Gazebo's window, in a process of its own."""
        with self._environment():
            self._window = subprocess.Popen(["gz", "sim", "-g"], stdout=2, start_new_session=True)

    def close(self) -> None:
        """Close the window, if there is one, and release the server."""
        atexit.unregister(self.close)
        if self._window and self._window.poll() is None:
            os.killpg(self._window.pid, signal.SIGKILL)  # `gz` only starts the window's program
            self._window.wait()
        self._server = self._fixture = self._node = None

    @contextmanager
    def _environment(self) -> Iterator[None]:
        with patch.dict(os.environ, GZ_PARTITION=self.partition, GZ_IP="127.0.0.1"):
            os.environ.pop("GZ_RELAY", None)
            yield


@contextmanager
def _keeping_signal_handlers() -> Iterator[None]:
    """Gazebo takes Ctrl-C for itself. Python cannot put back a handler set in C, such as ROS's."""
    sigaction = ctypes.CDLL(None).sigaction
    saved = {
        number: ctypes.create_string_buffer(SIGACTION_BYTES)
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    for number, action in saved.items():
        sigaction(number, None, action)
    try:
        yield
    finally:
        for number, action in saved.items():
            sigaction(number, action, None)
