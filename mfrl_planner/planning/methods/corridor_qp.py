"""The min-snap QP with inequalities: extra knots that must lie inside their legs' corridors.

The unknowns are position, velocity, acceleration and jerk at each knot. Only the positions are
kept from OSQP's answer, clipped to their bounds: the optimum is the spline through them, so the
banded solve restores exact smoothness whatever OSQP's accuracy was.
"""

import math
import signal

import numpy as np
import osqp
from scipy import sparse

from mfrl_planner.arrays import Bools, Floats, Ints
from mfrl_planner.planning.problem.segment import RouteSegment

ORDERS = 4
CORRIDOR_SHARE = 0.8  # for the knots, which leaves the curve room to bulge between them
_SIDES = np.array([(math.cos(angle), math.sin(angle)) for angle in np.arange(4) * math.pi / 4])
_SETTINGS = {
    "verbose": False,
    "eps_abs": 1e-6,
    "eps_rel": 1e-6,
    "sigma": 1e-10,
    "scaling": 0,
    "max_iter": 400,
    "adaptive_rho_interval": 25,
    "rho": 1e-3,
}
# With any other status, OSQP fills its answer with 2143289344, which is finite.
_ANSWERED = (
    osqp.SolverStatus.OSQP_SOLVED,
    osqp.SolverStatus.OSQP_SOLVED_INACCURATE,
    osqp.SolverStatus.OSQP_MAX_ITER_REACHED,
)


def _unit_snap_cost() -> Floats:
    """Integrated squared snap of a 1 s piece, as a quadratic form in the states at its ends."""
    powers = range(2 * ORDERS)
    ends = [
        [math.perm(p, k) * t ** max(p - k, 0) for p in powers]
        for t in (0, 1)
        for k in range(ORDERS)
    ]
    gram = [[math.perm(p, 4) * math.perm(q, 4) / max(p + q - 7, 1) for q in powers] for p in powers]
    to_coefficients = np.linalg.inv(ends)
    return to_coefficients.T @ np.array(gram) @ to_coefficients


_UNIT_COST = _unit_snap_cost()


def place_knots(
    segment: RouteSegment, durations_s: Floats, leg_of_piece: Ints, progress: Floats
) -> Floats | None:
    """Return the position in metres at every break, or None if the QP has no solution.

    `progress` is the fraction of its leg's duration at which each piece begins.
    """
    extra = np.append(progress > 0, False)
    chords = np.diff(segment.points, axis=0)[leg_of_piece]
    states = np.zeros((len(extra), ORDERS, 3))
    states[:-1, 0] = segment.points[leg_of_piece] + progress[:, None] * chords
    states[0], states[-1, 0] = segment.start[:ORDERS], segment.points[-1]
    free = np.zeros((len(extra), ORDERS), bool)
    free[1:-1, 1:], free[:, 0] = True, extra

    # The unknowns are steps from `states`, scaled so that the cost has a unit diagonal.
    cost, gradient, scale = _snap_cost(durations_s, states, free.ravel())

    unknown_of_knot = (free.ravel().cumsum() - 1)[::ORDERS][extra]
    anchors, knot_scale = states[extra, 0], scale[unknown_of_knot]
    normals, low, high = _bounds(segment, extra[:-1], leg_of_piece, progress, anchors)
    rows = np.arange(low.size).repeat(3)
    columns = np.broadcast_to(3 * unknown_of_knot[:, None, None] + np.arange(3), normals.shape)
    faces = sparse.csc_matrix((normals.ravel(), (rows, columns.ravel())), (low.size, gradient.size))
    size = np.median(knot_scale)

    solver = osqp.OSQP(algebra="builtin")  # or it searches the disk for others, each time
    solver.setup(
        cost,
        size * gradient.ravel(),
        faces,
        (low * size / knot_scale[:, None]).ravel(),
        (high * size / knot_scale[:, None]).ravel(),
        **_SETTINGS,
    )
    result = solver.solve(raise_error=False)
    if result.info.status_val == osqp.SolverStatus.OSQP_SIGINT:  # OSQP intercepts Ctrl-C
        signal.raise_signal(signal.SIGINT)
    steps = result.x.reshape(-1, 3)[unknown_of_knot]
    if result.info.status_val not in _ANSWERED or not np.isfinite(steps).all():
        return None
    steps *= knot_scale[:, None] / size
    for face in range(normals.shape[1]):
        reach = (steps * normals[:, face]).sum(axis=1)
        steps += (np.clip(reach, low[:, face], high[:, face]) - reach)[:, None] * normals[:, face]
    states[extra, 0] += steps
    return np.ascontiguousarray(states[:, 0])


def _snap_cost(
    durations_s: Floats, states: Floats, free: Bools
) -> tuple[sparse.csc_matrix, Floats, Floats]:
    """Return the cost's upper Hessian and its gradient in the scaled unknowns, and the scale."""
    to_unit = durations_s[:, None] ** (np.tile(np.arange(ORDERS), 2) - 3.5)
    blocks = to_unit[:, :, None] * _UNIT_COST * to_unit[:, None, :]
    index = ORDERS * np.arange(len(durations_s))[:, None] + np.arange(2 * ORDERS)
    gradient = np.zeros((len(free), 3))
    np.add.at(gradient, index, blocks @ states.reshape(-1, 3)[index])
    diagonal = np.bincount(index.ravel(), blocks.diagonal(axis1=1, axis2=2).ravel())
    scale = diagonal.astype(np.float64) ** -0.5

    rows, columns = np.broadcast_arrays(index[:, :, None], index[:, None, :])
    kept = free[rows] & free[columns] & (rows <= columns)
    rows, columns, first_axis = rows[kept], columns[kept], 3 * (free.cumsum() - 1)
    values = (blocks[kept] * scale[rows] * scale[columns]).repeat(3)
    indices = first_axis[np.array([rows, columns]), None] + np.arange(3)
    at_rows, at_columns = indices.reshape(2, -1)
    cost = sparse.csc_matrix((values, (at_rows, at_columns)))
    return cost, (gradient * scale[:, None])[free], scale[free]


def _bounds(
    segment: RouteSegment, extra: Bools, leg_of_piece: Ints, progress: Floats, anchors: Floats
) -> tuple[Floats, Floats, Floats]:
    """Normals and ranges for each knot: an octagon around its leg, the leg's ends, its floor."""
    legs, progress = segment.legs[leg_of_piece[extra]], progress[extra]
    along = legs["direction"]
    helper = np.eye(3)[np.abs(along).argmin(axis=1)]
    across = np.cross(along, helper)
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    sides = _SIDES @ np.stack([across, np.cross(along, across)], axis=1)
    up = np.broadcast_to([0.0, 0.0, 1.0], along.shape)
    normals = np.concatenate([sides, along[:, None], up[:, None]], axis=1)

    room_m = CORRIDOR_SHARE * legs["corridor_m"]
    rise_m = along[:, 2] * legs["length_m"]
    lower_end_m = legs["start_m"][:, 2] + np.minimum(rise_m, 0)
    # Toward a lower end that is on the floor, the margin must vanish as a start from rest does.
    away = np.where(rise_m > 0, progress, 1 - progress)
    lowest_m = 0.7 * legs["floor_m"] + 0.3 * lower_end_m + 0.1 * np.abs(rise_m) * away**4
    low = np.column_stack([*[-room_m] * 4, -0.4 * room_m, lowest_m - legs["start_m"][:, 2]])
    high = np.column_stack(
        [*[room_m] * 4, legs["length_m"] + 0.4 * room_m, np.full(len(legs), np.inf)]
    )
    offsets = np.einsum("kfa,ka->kf", normals, anchors - legs["start_m"])
    return normals, low - offsets, high - offsets
