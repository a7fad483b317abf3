"""A firmware's process: starting it in isolation, waiting for it, and reporting its failure."""

import json
import os
import re
import select
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from mfrl_planner.errors import SimulatorError

SILENCE_LIMIT_S = 8.0  # of wall time, after which a firmware counts as hung
WAIT_SLICE_S = 0.1  # waits are counted in slices, so time spent suspended does not count
TAIL_LINES, TAIL_BYTES = 12, 2000
_LAUNCHER = Path(__file__).with_name("launcher.py")
_PX4_WARNING = re.compile(r"^WARN +\[\w+\] (.*)", re.MULTILINE)
_CONTROL_CODES = re.compile(r"\x1b\[[\d;]*[A-Za-z]|[\x00-\x08\x0b-\x1f]")


class FirmwareProcess:
    """Owns a temporary `folder`, in which `start` runs the program. Always `close` it."""

    def __init__(self, name: str, program: Path) -> None:
        self.name, self.program = name, program
        self._resources = stack = ExitStack()
        self.folder = Path(tempfile.mkdtemp(prefix="mfrl-firmware-"))
        stack.callback(shutil.rmtree, self.folder, ignore_errors=True)
        self._output = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._ending = ""

    def start(
        self,
        arguments: Sequence[str],
        sockets: Sequence[tuple[int, int]],
        leftovers: Sequence[str] = (),
    ) -> list[socket.socket]:
        """Gives a bound socket in the firmware's network for each kind and port in `sockets`.

        `leftovers` are files outside the folder that the firmware makes, to remove after it.
        """
        if sys.platform != "linux":
            raise SimulatorError("firmware runs only on Linux, where it can be isolated")
        self._control, far_end = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._resources.enter_context(self._control)
        job = {
            "control": far_end.fileno(),
            "sockets": sockets,
            "command": [str(self.program), *arguments],
            "folder": str(self.folder),
            "leftovers": leftovers,
        }
        with far_end:
            self._launcher = subprocess.Popen(
                [sys.executable, "-I", "-S", _LAUNCHER, json.dumps(job)],
                stdin=subprocess.PIPE,
                stdout=self._output,
                stderr=self._output,
                bufsize=0,
                cwd=self.folder,
                pass_fds=[far_end.fileno()],
                start_new_session=True,  # Ctrl-C reaches only the owner, which then closes this
            )
        self._resources.callback(self._stop)
        text, descriptors, _, _ = socket.recv_fds(self._control, 1024, len(sockets))
        if not descriptors:
            raise self.failure(text.decode() or "could not be started")
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
        return [self._resources.enter_context(socket.socket(fileno=each)) for each in descriptors]

    def accept(self, listener: socket.socket) -> socket.socket:
        """Wait for the firmware to connect."""
        self.wait_for(listener, f"did not connect: it hangs, or is not {self.name}'s SITL program")
        connection = self._resources.enter_context(listener.accept()[0])
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connection

    def wait_for(self, source: socket.socket, complaint: str = "stopped answering") -> None:
        """Return when `source` can be read. Raises `SimulatorError` if the firmware fails first."""
        for _ in range(round(SILENCE_LIMIT_S / WAIT_SLICE_S)):
            if self.has_data(source, WAIT_SLICE_S):
                return
        raise self.failure(f"{complaint} (silent for {SILENCE_LIMIT_S:g} s)")

    def has_data(self, source: socket.socket, timeout_s: float) -> bool:
        """Return whether `source` becomes readable in time, or raise if the firmware has ended."""
        ready = _readable([source, self._control], timeout_s)
        if self._control.fileno() in ready:
            raise self.lost()
        return bool(ready)

    def send_line(self) -> None:
        """Write an empty line to the firmware's standard input."""
        if self._launcher.stdin:
            self._launcher.stdin.write(b"\n")

    def lost(self) -> SimulatorError:
        """The error for a firmware that has ended or closed its connection."""
        if not self._ending and _readable([self._control], 1.0):
            self._ending = self._control.recv(1024).decode() or "was killed"
        return self.failure(self._ending or "closed its connection")

    def failure(self, what: str) -> SimulatorError:
        """An error that names the program, and ends with the tail of its output."""
        lines = [f"\n  {line}" for line in self._tail().splitlines() if line.strip()][-TAIL_LINES:]
        output = f". Its last output:{''.join(lines)}" if lines else ""
        return SimulatorError(f"{self.name} ({self.program}) {what}{output}")

    def printed_warnings(self) -> list[str]:
        """Return PX4's latest printed warnings, some of which it never sends as status text."""
        return list(dict.fromkeys(text.strip() for text in _PX4_WARNING.findall(self._tail())))

    def close(self) -> None:
        """Kill the firmware and all that it started, and remove its files."""
        self._resources.close()

    def _tail(self) -> str:
        descriptor = self._output.fileno()
        tail = os.pread(descriptor, TAIL_BYTES, max(os.fstat(descriptor).st_size - TAIL_BYTES, 0))
        return _CONTROL_CODES.sub("", tail.decode(errors="replace"))

    def _stop(self) -> None:
        with suppress(OSError):  # unlike a close, this works while a forked child holds a copy
            self._control.shutdown(socket.SHUT_RDWR)
        self._launcher.communicate()


def _readable(sources: Sequence[socket.socket], timeout_s: float) -> list[int]:
    """`select.select` would refuse a descriptor over 1023."""
    poller = select.poll()
    for source in sources:
        poller.register(source, select.POLLIN)
    return [descriptor for descriptor, _ in poller.poll(1000 * timeout_s)]
