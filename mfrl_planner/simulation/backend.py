"""One aircraft above level ground at z = 0, in either simulator."""

from typing import Protocol

from numpy.typing import ArrayLike

from mfrl_planner.compiled.records import Table
from mfrl_planner.simulation.setting import Setting


class Backend(Protocol):
    """What `GroundedFleet` and `GazeboFleet` share. `Fleet` describes each member."""

    setting: Setting
    aircraft: Table

    def follow(self, setpoints: ArrayLike, duration_s: float) -> None: ...

    def drive(self, rotor_speeds_rad_per_s: ArrayLike, duration_s: float) -> None: ...
