"""Keeping the loading and compiling of code out of `solve_ms` and of the compute budget.

Which kernels and libraries a plan needs depends on the mission, and loading all of them would
double the start-up. So a plan that had to load any is made again.
"""

import gc
import sys
from contextlib import AbstractContextManager
from functools import cached_property

from numba.core import event

from mfrl_planner.cli.output import tell
from mfrl_planner.errors import InfeasibleError
from mfrl_planner.mission import Mission
from mfrl_planner.planning.options import Options
from mfrl_planner.planning.plan import Plan
from mfrl_planner.planning.planner import Planner
from mfrl_planner.vehicle import Vehicle

MAX_REHEARSALS = 20  # under a budget, each may get only one kernel further than the last
LONG_MISSION_WAYPOINTS = 100


class WarmPlanner:
    def __init__(self, options: Options, vehicle: Vehicle, models: str | None) -> None:
        self.vehicle, self._models, self._options = vehicle, models, options
        self._cold = True

    @cached_property
    def planner(self) -> Planner:
        """Made for the first mission that can be read, so that a refusal compiles nothing."""
        return Planner(self.vehicle, self._models)

    def plan(self, mission: Mission) -> Plan:
        if self._cold and len(mission) > LONG_MISSION_WAYPOINTS:
            # Most of the code is loaded more cheaply by a tiny mission than by a second solve.
            self.planner.warm_up(self._options.method, everything=False)
        for _ in range(MAX_REHEARSALS):
            modules = len(sys.modules)
            # numba takes this lock both to compile a kernel and to load one from its cache.
            with event.install_listener("numba:compiler_lock", _Counter()) as kernels:
                result = self._attempt(mission)
            if self._cold:
                self._cold = False
                gc.freeze()  # a search of all that start-up made would pause some later plan
                gc.enable()
            if kernels.count == 0 and len(sys.modules) == modules:
                break
        if isinstance(result, InfeasibleError):
            raise result
        return result

    def _attempt(self, mission: Mission) -> Plan | InfeasibleError:
        try:
            return self.planner.plan(mission, **vars(self._options))
        except InfeasibleError as error:  # perhaps only because loading used up the budget
            return error


def announcing_compilation() -> AbstractContextManager[object]:
    """Within this, the user is told once if there will be a wait for the compiler."""
    return event.install_listener("numba:compile", _CompilationNotice())


class _Counter(event.Listener):
    count = 0

    def on_start(self, started: event.Event) -> None:
        self.count += 1

    def on_end(self, ended: event.Event) -> None:
        """Only starts are counted."""


class _CompilationNotice(_Counter):
    def on_start(self, started: event.Event) -> None:
        if self.count == 0:
            kept = started.data["dispatcher"].stats.cache_path is not None
            advice = (
                "later runs reuse the result"
                if kept
                else "set NUMBA_CACHE_DIR to a writable folder, or every run will"
            )
            tell(f"compiling for this computer, which takes up to a minute; {advice}")
        super().on_start(started)
