"""A trajectory whose pieces know their legs, and the check of how they are joined."""

import math
from typing import NamedTuple

from mfrl_planner.arrays import Floats, Ints
from mfrl_planner.compiled.algebra import norm, zero
from mfrl_planner.compiled.jit import kernel
from mfrl_planner.compiled.vectors import load, scratch
from mfrl_planner.trajectory.polynomial import (
    STATE_ORDERS,
    TERMS,
    YAW_ORDERS,
    derivatives_at,
    load_piece,
)

MIN_PIECE_S = 1e-3
WAYPOINT_TOLERANCE_M = 1e-5


class Curve(NamedTuple):
    """A trajectory under construction, with the index of the leg that each piece belongs to."""

    durations_s: Floats
    coefficients: Floats
    leg_of_piece: Ints


NO_FLAW, SHORT_PIECE, BROKEN_JOINT, MISSED_WAYPOINT, UNFINISHED = range(5)
FLAW_NAMES = (
    "",
    "a piece is shorter than 1 ms",
    "two pieces do not join smoothly",
    "a waypoint is missed",
    "it does not end at rest at the last waypoint",
)


@kernel
def find_flaw(
    points: Floats,
    radii_m: Floats,
    start: Floats,
    durations_s: Floats,
    coefficients: Floats,
    leg_of_piece: Ints,
) -> tuple[int, int]:
    """Return the first flaw in a curve's continuity or waypoints, and its leg.

    `radii_m` is how far from its first point each leg may begin.
    `start` has rows of position and its derivatives. Each comparison is written so that NaN fails.
    """
    position, yaw = scratch(TERMS, zero()), scratch(TERMS, 0.0)
    ended, yaw_ended = scratch(TERMS, zero()), scratch(TERMS, 0.0)
    begun, yaw_begun = scratch(TERMS, zero()), scratch(TERMS, 0.0)
    leg = -1
    for piece, duration_s in enumerate(durations_s):
        load_piece(coefficients, piece, position, yaw)
        if leg_of_piece[piece] != leg:
            leg += 1
            missed_m = norm(position[0] - load(points, leg))
            if leg_of_piece[piece] != leg or not missed_m < WAYPOINT_TOLERANCE_M + radii_m[leg]:
                return MISSED_WAYPOINT, max(leg - 1, 0)
        # A plan that takes over in flight may begin with the tail of the old plan's piece.
        shortest_s = 0.0 if piece == 0 and len(start) == STATE_ORDERS else MIN_PIECE_S
        if not shortest_s <= duration_s < math.inf:
            return SHORT_PIECE, leg
        derivatives_at(position, TERMS, 0.0, STATE_ORDERS, begun)
        derivatives_at(yaw, TERMS, 0.0, YAW_ORDERS, yaw_begun)
        for order in range(STATE_ORDERS):
            if piece == 0:
                ended[order] = load(start, order) if order < len(start) else begun[order]
                yaw_ended[order] = yaw_begun[order]
            yaw_jump = abs(yaw_begun[order] - yaw_ended[order]) if order < YAW_ORDERS else 0.0
            if not norm(begun[order] - ended[order]) + yaw_jump < 5e-7 * 10.0**order:
                return BROKEN_JOINT, leg
        derivatives_at(position, TERMS, duration_s, STATE_ORDERS, ended)
        derivatives_at(yaw, TERMS, duration_s, YAW_ORDERS, yaw_ended)
    moving = norm(ended[1]) + norm(ended[2]) + norm(ended[3]) + abs(yaw_ended[1])
    arrived = norm(ended[0] - load(points, len(points) - 1)) < WAYPOINT_TOLERANCE_M
    return (NO_FLAW if leg == len(points) - 2 and arrived and moving < 1e-4 else UNFINISHED), leg
