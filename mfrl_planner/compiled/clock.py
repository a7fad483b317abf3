"""The clock of `solve_ms` and of the compute budget, which can leave out the loading of code.

Which kernels and libraries a plan needs depends on the mission, and loading all of them first
would double the start-up time. So they load on first use, and `mfrl` stops this clock meanwhile.
"""

import builtins
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core.dispatcher import Dispatcher


class _LoadTimer:
    """Adds up the time that is spent in loading code, counting nested calls once."""

    total_s, _depth = 0.0, 0

    @contextmanager
    def timing(self, owner: Any, name: str) -> Iterator[None]:
        """Within this, calls of the function `owner.name` count as loading."""
        function = getattr(owner, name)

        def timed(*arguments: Any, **named: Any) -> Any:
            started_s, self._depth = time.perf_counter(), self._depth + 1
            try:
                return function(*arguments, **named)
            finally:
                self._depth -= 1
                if self._depth == 0:
                    self.total_s += time.perf_counter() - started_s

        setattr(owner, name, timed)
        try:
            yield
        finally:
            setattr(owner, name, function)


_LOADING = _LoadTimer()


def solve_clock_s() -> float:
    """Return `time.perf_counter()`, less the seconds that `excluding_load_time` has left out."""
    return time.perf_counter() - _LOADING.total_s


@contextmanager
def excluding_load_time() -> Iterator[None]:
    """Within this, `solve_clock_s` leaves out imports, compilation and loading from the cache.

    It affects the whole process, so it is for a program that plans on one thread.
    """
    with (
        _LOADING.timing(builtins, "__import__"),
        _LOADING.timing(Dispatcher, "typeof_pyval"),  # numba meets a new type of argument
        _LOADING.timing(Dispatcher, "_compile_for_args"),  # it compiles or loads a kernel
    ):
        yield
