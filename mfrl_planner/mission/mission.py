"""The mission: waypoints in a local east-north-up frame, and what is asked at each."""

from collections.abc import Sequence
from copy import copy
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mfrl_planner.arrays import Bools, Floats, Ints
from mfrl_planner.errors import MissionError
from mfrl_planner.mission.fence import Fence, float_array
from mfrl_planner.mission.geodesy import Home
from mfrl_planner.mission.ground import is_on_ground
from mfrl_planner.mission.payload import PayloadCommand

MAX_WAYPOINTS = 20_000
MAX_EXTENT_M = 200_000.0
MAX_COORDINATE_M = 1e8
MAX_HOLD_S = 86_400.0
MIN_SPEED_MPS = 0.01
MIN_CORRIDOR_M = 0.01


class Orders(NamedTuple):
    """What a `.plan` or WPL file commands of its autopilot, beyond the positions.

    Each array has one value for each waypoint, which applies to the leg that ends there.
    """

    firmware: str  # "PX4" or "ArduPilot"
    level_mps: Floats  # infinite where the file leaves a speed to the autopilot
    climb_mps: Floats
    descent_mps: Floats
    lands: Bools
    commands: Ints  # the MAVLink command that made the waypoint
    radius_m: Floats  # its own acceptance radius, or that of its circle; 0 if it has none
    stops: Bools  # whether another item follows in the same place
    late_speed: Bools  # whether the speed command waits behind another command
    above_ground: Bools  # whether the leg follows the terrain
    rejection: str | None = None  # why the firmware will not accept the file, or not fly it

    @classmethod
    def of(cls, firmware: str, count: int, **given: Any) -> "Orders":
        """Return orders for `count` waypoints. A column that is not given commands nothing."""
        columns = {name: np.full(count, unset) for name, unset in UNSET_ORDERS.items()}
        return cls(firmware, **columns | given)


UNSET_ORDERS = {
    **dict.fromkeys(("level_mps", "climb_mps", "descent_mps"), np.inf),
    **dict.fromkeys(("lands", "stops", "late_speed", "above_ground"), False),
    "commands": 16,  # a plain waypoint
    "radius_m": 0.0,
}


class Mission:
    """Waypoints to pass through in order, in a local east-north-up frame.

    The arguments from `yaw_rad` to `radius_m` each take one value, or one for each waypoint,
    where NaN means "not set". Every argument is kept as an attribute. The attribute `on_ground`
    marks the waypoints at z = 0 and those where the file lands.

    Args:
        positions_m: Rows of x, y, z, with z above home.
        yaw_rad: The yaw at each waypoint, counter-clockwise from east.
        hold_s: The time at rest at each waypoint.
        speed_mps: The speed limit on the leg that ends at each waypoint.
        corridor_m: The allowed distance from the leg that ends at each waypoint.
        radius_m: How far from each waypoint the aircraft may pass, unless it stops there.
        fences: Geofences, all of which the route must satisfy.
        labels: Where each waypoint came from, such as "line 4", for messages.
        notes: Messages about what the file holds that the plan does not act on.
        home: The origin's position on the Earth, if it is known.
        autopilot_speed_mps: The speed that the file expects of the autopilot. It is not a limit.
        orders: The horizontal, climb and descent speeds that `speed_mps` combines into one limit.
        commands: Payload commands, which do not change the plan.

    Raises:
        MissionError: A value is out of range, or an array has the wrong shape.
    """

    def __init__(
        self,
        positions_m: ArrayLike,
        *,
        yaw_rad: ArrayLike | None = None,
        hold_s: ArrayLike | None = None,
        speed_mps: ArrayLike | None = None,
        corridor_m: ArrayLike | None = None,
        radius_m: ArrayLike | None = None,
        fences: Sequence[Fence] = (),
        labels: Sequence[str] = (),
        notes: Sequence[str] = (),
        home: Home | None = None,
        autopilot_speed_mps: float | None = None,
        orders: Orders | None = None,
        commands: Sequence[PayloadCommand] = (),
    ) -> None:
        self.positions_m = float_array(positions_m, "positions")
        self.fences = tuple(fences)
        self.labels = tuple(labels)
        self.notes = tuple(notes)
        self.home = home
        self.autopilot_speed_mps = autopilot_speed_mps
        self.orders = orders
        self.commands = tuple(commands)
        self._check_positions()
        self.on_ground = is_on_ground(self.positions_m[:, 2])
        if orders is not None:
            self.on_ground |= orders.lands
        self.yaw_rad = self._column(yaw_rad, "yaw", -1e6, 1e6, "rad")
        self.hold_s = np.fmax(self._column(hold_s, "hold", 0, MAX_HOLD_S, "s"), 0.0)
        self.speed_mps = self._column(speed_mps, "speed", MIN_SPEED_MPS, np.inf, "m/s", leg=True)
        self.corridor_m = self._column(
            corridor_m, "corridor", MIN_CORRIDOR_M, np.inf, "m", leg=True
        )
        self.radius_m = self._column(radius_m, "radius", 0, MAX_EXTENT_M, "m")

    def ending_on_ground(self) -> "Mission":
        """Return a copy of the mission that lands at its last waypoint."""
        mission = copy(self)
        mission.on_ground = np.append(self.on_ground[:-1], True)
        return mission

    def __len__(self) -> int:
        return len(self.positions_m)

    def describe(self, index: int) -> str:
        """Return a waypoint's name for messages, such as "waypoint 3 (line 4)" for index 2."""
        label = f" ({self.labels[index]})" if self.labels else ""
        return f"waypoint {index + 1}{label}"

    def _check_positions(self) -> None:
        points = self.positions_m
        if points.size == 0:
            raise MissionError("the mission has no waypoints")
        if points.ndim != 2 or points.shape[1] != 3:
            raise MissionError(f"positions must be rows of x, y, z, not of shape {points.shape}")
        if len(points) > MAX_WAYPOINTS:
            raise MissionError(f"{len(points):,} waypoints is past the limit of {MAX_WAYPOINTS:,}")
        if self.labels and len(self.labels) != len(points):
            raise MissionError(f"{len(self.labels)} labels for {len(points)} waypoints")
        usable = np.abs(points) <= MAX_COORDINATE_M
        if not usable.all():
            row, axis = np.argwhere(~usable)[0]
            raise MissionError(
                f"{self.describe(row)}: {'xyz'[axis]} is {points[row, axis]}, "
                f"not a finite number within {MAX_COORDINATE_M:g} m"
            )
        reach_m = np.abs(points - points[0]).max(axis=1)
        if reach_m.max() > MAX_EXTENT_M:
            far = int(reach_m.argmax())
            raise MissionError(
                f"{self.describe(far)} is {reach_m[far] / 1000:,.0f} km from the first, "
                f"past the limit of {MAX_EXTENT_M / 1000:.0f} km"
            )

    def _column(
        self,
        given: ArrayLike | None,
        name: str,
        low: float,
        high: float,
        unit: str,
        leg: bool = False,
    ) -> Floats:
        if given is None:
            return np.full(len(self), np.nan)
        values = float_array(given, name)
        if values.ndim == 0:
            values = np.full(len(self), values)
        if values.shape != (len(self),):
            raise MissionError(f"{name} has {values.size} values for {len(self)} waypoints")
        if leg and values[0] == 0:  # no leg ends at the first waypoint, so users often type 0
            values[0] = np.nan
        wrong = (values < low) | (values > high)
        if wrong.any():
            row = int(wrong.argmax())
            allowed = f"at least {low:g}" if high == np.inf else f"from {low:g} to {high:g}"
            raise MissionError(
                f"{self.describe(row)}: {name} is {values[row]:g}, but must be {allowed} {unit}"
            )
        return values
