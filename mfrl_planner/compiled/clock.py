"""The clock of `solve_ms` and of the compute budget, which can leave out the loading of code.

Which kernels and libraries a plan needs depends on the mission, and loading all of them first
would double the start-up time. So they load on first use, and `mfrl` stops this clock meanwhile.
"""

import builtins
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event


class _LoadTimer(event.Listener):
    """Adds up the time between starts and ends, counting nested ones once."""

    total_s, _started_s, _depth = 0.0, 0.0, 0

    def on_start(self, _: object) -> None:
        if self._depth == 0:
            self._started_s = time.perf_counter()
        self._depth += 1

    def on_end(self, _: object) -> None:
        self._depth -= 1
        if self._depth == 0:
            self.total_s += time.perf_counter() - self._started_s


_LOADING = _LoadTimer()


def solve_clock_s() -> float:
    """Return `time.perf_counter()`, less the seconds that `excluding_load_time` has left out."""
    return time.perf_counter() - _LOADING.total_s


@contextmanager
def excluding_load_time() -> Iterator[None]:
    """Within this, `solve_clock_s` leaves out imports, compilation and loading from the cache.

    It affects the whole process, so it is for a program that plans on one thread.
    """
    plain_import = builtins.__import__

    def timed_import(*arguments: Any, **named: Any) -> Any:
        _LOADING.on_start(None)
        try:
            return plain_import(*arguments, **named)
        finally:
            _LOADING.on_end(None)

    builtins.__import__ = timed_import
    try:
        # numba takes this lock both to compile a kernel and to load one from its cache.
        with event.install_listener("numba:compiler_lock", _LOADING):
            yield
    finally:
        builtins.__import__ = plain_import
