"""Energy-aware trajectory planning for multirotors."""

from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

# The generated `mfrl_planner.msg` is installed apart from a checkout's sources.
__path__ = extend_path(__path__, __name__)

if TYPE_CHECKING:
    from mfrl_planner.environment import Environment
    from mfrl_planner.errors import MfrlError
    from mfrl_planner.mission import CircleFence, Mission, PolygonFence, read_mission
    from mfrl_planner.planning.options import Options
    from mfrl_planner.planning.plan import Plan
    from mfrl_planner.planning.planner import Planner, plan
    from mfrl_planner.planning.problem.segment import Outcome
    from mfrl_planner.trajectory.polynomial import State, Trajectory
    from mfrl_planner.vehicle import Vehicle, load_vehicle

__version__ = "0.1.0"
__all__ = [
    "CircleFence",
    "Environment",
    "MfrlError",
    "Mission",
    "Options",
    "Outcome",
    "Plan",
    "Planner",
    "PolygonFence",
    "State",
    "Trajectory",
    "Vehicle",
    "load_vehicle",
    "plan",
    "read_mission",
]
_HOMES = (
    "errors",
    "mission",
    "vehicle",
    "environment",
    "trajectory.polynomial",
    "planning.problem.segment",
    "planning.planner",
)


def __getattr__(name: str) -> Any:
    """Import on first use: a node that only wants `mfrl_planner.msg` should not wait for numba."""
    for home in _HOMES if name in __all__ else ():
        module = import_module(f"{__name__}.{home}")
        if hasattr(module, name):
            globals()[name] = getattr(module, name)
            return globals()[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
