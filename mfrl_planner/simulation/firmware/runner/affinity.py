"""Keeping the simulation and its firmware on one processor core.

In lock-step only one side runs at a time, so a second core adds only wake-up latency. On one
core, other load also delays all of the firmware's threads alike, and none falls behind the rest.
"""

import ctypes
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress


@contextmanager
def on_one_core() -> Iterator[None]:
    """Pin this thread, and the processes that it starts, to a core that no other run holds."""
    allowed, current = os.sched_getaffinity(0), ctypes.CDLL(None).sched_getcpu()
    with socket.socket(socket.AF_UNIX) as claim:
        chosen = current
        for core in sorted(allowed, key=lambda core: core != current):
            with suppress(OSError):
                claim.bind(f"\0mfrl-firmware-core-{core}")  # a lock that ends with the process
                chosen = core
                break
        os.sched_setaffinity(0, {chosen})
        try:
            yield
        finally:
            os.sched_setaffinity(0, allowed)
