"""The trajectory: pieces of polynomials in x, y, z and yaw."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mfrl_planner.arrays import Floats
from mfrl_planner.compiled.algebra import dot, zero
from mfrl_planner.compiled.jit import inlined, kernel
from mfrl_planner.compiled.vectors import scratch, vec
from mfrl_planner.trajectory.bspline import Stack

AXES = 4
YAW = 3
TERMS = 8
QUINTIC_TERMS = 6
STATE_ORDERS = 5  # position, velocity, acceleration, jerk, snap
YAW_ORDERS = 3
_FACTORIALS = np.array([1.0, 1.0, 2.0, 6.0, 24.0])


@dataclass(frozen=True)
class State:
    """Position and yaw with their derivatives at one instant. Triples are east, north, up."""

    position_m: ArrayLike
    velocity_mps: ArrayLike = (0.0, 0.0, 0.0)
    acceleration_mps2: ArrayLike = (0.0, 0.0, 0.0)
    jerk_mps3: ArrayLike = (0.0, 0.0, 0.0)
    snap_mps4: ArrayLike = (0.0, 0.0, 0.0)
    yaw_rad: float = 0.0
    yaw_rate_rad_per_s: float = 0.0
    yaw_acceleration_rad_per_s2: float = 0.0

    def derivatives(self) -> Floats:
        """Return a 5 x 4 array: rows from position to snap, and columns x, y, z, yaw."""
        rows = np.zeros((STATE_ORDERS, AXES))
        triples: Any = [
            self.position_m,
            self.velocity_mps,
            self.acceleration_mps2,
            self.jerk_mps3,
            self.snap_mps4,
        ]
        rows[:, :YAW] = triples
        rows[:YAW_ORDERS, YAW] = (
            self.yaw_rad,
            self.yaw_rate_rad_per_s,
            self.yaw_acceleration_rad_per_s2,
        )
        return rows


@dataclass(frozen=True, eq=False)
class Trajectory:
    """Position in metres and yaw in radians, as piecewise polynomials of time.

    Attributes:
        durations_s: The duration of each piece.
        coefficients: `[piece, axis, power]` multiplies the seconds since the piece began, raised
            to that power. The axes are x, y, z and yaw.
    """

    durations_s: Floats
    coefficients: Floats

    @cached_property
    def breaks_s(self) -> Floats:
        """When each piece begins, and then when the last ends."""
        return np.concatenate(([0.0], self.durations_s.cumsum()))

    @property
    def duration_s(self) -> float:
        """The duration of the whole trajectory."""
        return float(self.breaks_s[-1])

    def sample(self, times_s: ArrayLike, order: int = 0) -> Floats:
        """Evaluate the trajectory or one of its derivatives.

        Args:
            times_s: Times from the start. After the end, the trajectory holds still.
            order: The derivative, from 0 for position to 4 for snap.

        Returns:
            A row of x, y, z, yaw for each time, in metres and radians per second^order.

        Raises:
            ValueError: `order` is not from 0 to 4.
        """
        if order not in range(STATE_ORDERS):
            raise ValueError(f"order is {order}, but must be from 0 to {STATE_ORDERS - 1}")
        times = np.asarray(times_s, dtype=np.float64)
        return self.states(times.ravel())[:, order].reshape(*times.shape, AXES)

    def states(self, times_s: Floats) -> Floats:
        """Return an array of shape (times, 5, 4): position to snap, for x, y, z and yaw."""
        return _sample(self.breaks_s, self.coefficients, times_s)

    def state_at(self, time_s: float) -> State:
        """Return the state at a time, as the start for a plan that takes over there."""
        rows = _sample(self.breaks_s, self.coefficients, np.array([float(time_s)]))[0]
        return State(*rows[:, :YAW], *rows[:YAW_ORDERS, YAW].tolist())


def taylor_pieces(derivatives: ArrayLike) -> Floats:
    """Return the coefficients of pieces that begin with these derivatives.

    `derivatives[piece, order, axis]` starts at position and x. What it leaves out is zero.
    """
    count, orders, axes = np.shape(derivatives)
    pieces = np.zeros((count, AXES, TERMS))
    pieces[:, :axes, :orders] = np.swapaxes(derivatives, 1, 2) / _FACTORIALS[:orders]
    return pieces


@inlined
def load_piece(coefficients: Floats, piece: int, position: Stack, yaw: Stack) -> None:
    """Copy one piece's coefficients into `position` and `yaw`."""
    for power in range(TERMS):
        position[power] = vec(
            coefficients[piece, 0, power],
            coefficients[piece, 1, power],
            coefficients[piece, 2, power],
        )
        yaw[power] = coefficients[piece, YAW, power]


@inlined
def is_quintic(position: Stack) -> bool:
    """Return whether a piece from `load_piece` has no terms above the fifth power."""
    return dot(position[6], position[6]) + dot(position[7], position[7]) == 0


@inlined
def expand_at(terms: Stack, count: int, time_s: float, orders: int, shifted: Stack) -> None:
    """Write the first `orders` coefficients of the same polynomial, with its origin at `time_s`."""
    for power in range(count):
        shifted[power] = terms[power]
    for order in range(orders):
        for power in range(count - 2, order - 1, -1):
            shifted[power] += shifted[power + 1] * time_s


@inlined
def derivatives_at(terms: Stack, count: int, time_s: float, orders: int, values: Stack) -> None:
    """Write a polynomial's value and next derivatives; `values` needs room for `count`."""
    expand_at(terms, count, time_s, orders, values)
    factorial = 1.0
    for order in range(2, orders):
        factorial *= order
        values[order] = values[order] * factorial


@kernel
def _sample(breaks_s: Floats, coefficients: Floats, times_s: Floats) -> Floats:
    rows = np.zeros((len(times_s), STATE_ORDERS, AXES))
    terms, values = scratch(TERMS, zero()), scratch(TERMS, zero())
    yaw_terms, yaws = scratch(TERMS, 0.0), scratch(TERMS, 0.0)
    for i, asked_s in enumerate(times_s):
        time_s = min(max(asked_s, 0.0), breaks_s[-1])
        piece = piece_at(breaks_s, time_s)
        load_piece(coefficients, piece, terms, yaw_terms)
        derivatives_at(terms, TERMS, time_s - breaks_s[piece], STATE_ORDERS, values)
        derivatives_at(yaw_terms, TERMS, time_s - breaks_s[piece], STATE_ORDERS, yaws)
        for order in range(1 if asked_s > breaks_s[-1] else STATE_ORDERS):
            rows[i, order, 0], rows[i, order, 1] = values[order].x, values[order].y
            rows[i, order, 2], rows[i, order, YAW] = values[order].z, yaws[order]
    return rows


@inlined
def piece_at(breaks_s: Floats, time_s: float) -> int:
    """Return the index of the piece that contains a time, or of the nearest piece."""
    low, high = 0, len(breaks_s) - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if breaks_s[middle] <= time_s else (low, middle)
    return low
