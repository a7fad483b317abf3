"""Lazy Theta*: an any-angle search on a lattice that follows the terrain.

Each node takes its predecessor's parent as its own. The line to that parent is tested only when the
node is expanded. Every test is exact, so a coarse lattice may miss a gap but never cuts a corner.
"""

import math
from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np

from mfrl_planner.arrays import Floats, Ints
from mfrl_planner.compiled.algebra import TINY, dot, norm, vector
from mfrl_planner.compiled.jit import inlined, inner, kernel
from mfrl_planner.compiled.records import Record, Table, Triple
from mfrl_planner.compiled.vectors import Vec3, load, store, vec
from mfrl_planner.environment.free_space import FreeSpace
from mfrl_planner.environment.point_cloud import from_line, nearest_point
from mfrl_planner.environment.terrain import height_at, height_range

FOUND, ENCLOSED, OUT_OF_NODES = range(3)
START, GOAL, NO_NODE = 0, 1, -1
MARGIN_GROWTH = 0.3  # m for each metre from an end that has less than the wanted margin
KEY_BITS = 20  # for each axis of the lattice
_MOVES = np.array([move for move in np.ndindex(3, 3, 3) if move != (1, 1, 1)]) - 1


class SearchProblem(Record):
    """One search. A margin is a triple for obstacles, height and fences."""

    start_m: Triple
    goal_m: Triple
    heading: Triple  # the velocity at the start, over the cruise speed
    margins_m: Triple
    start_margins_m: Triple
    goal_margins_m: Triple
    low_m: Triple  # the corners of the box that is searched
    high_m: Triple
    step_m: float
    vertical_step_m: float
    # A line (x, y, z) costs sqrt(xx x^2 + 2 xy x y + yy y^2 + zz z^2).
    xx: float
    xy: float
    yy: float
    zz: float
    turn_cost: float  # times 1 - cos(turn)
    greed: float  # the weight of the heuristic
    max_nodes: int


class SearchNode(Record):
    """A point of the lattice."""

    east: int
    north: int
    up: int
    parent: int
    cost: float
    distance_m: float  # to the cloud, up to a limit; negative if the node is not free
    closed: bool


class Lattice(NamedTuple):
    """What the search's functions share. `edges_m` has a row of x, y, x, y for each fence edge."""

    space: FreeSpace
    edges_m: Floats
    no_cuts: Floats
    nodes: Table
    positions_m: Floats


@inlined
def _line_cost(problem: SearchProblem, line: Vec3) -> float:
    level = line.x * (problem.xx * line.x + 2 * problem.xy * line.y) + problem.yy * line.y**2
    return math.sqrt(level + problem.zz * line.z**2)


@inlined
def _cost_through(problem: SearchProblem, lattice: Lattice, parent: int, position: Vec3) -> float:
    """The cost of a path that ends with a line from the node `parent`."""
    corner, node = load(lattice.positions_m, parent), lattice.nodes[parent]
    line, before, speed = position - corner, vector(problem.heading), norm(vector(problem.heading))
    if parent != START:
        before, speed = corner - load(lattice.positions_m, node.parent), 1.0
    cosine = dot(before, line) / (math.sqrt(dot(before, before) * dot(line, line)) + TINY)
    return node.cost + _line_cost(problem, line) + problem.turn_cost * speed**2 * (1 - cosine)


@inlined
def _margins_at(problem: SearchProblem, position: Vec3) -> Vec3:
    ones, wanted = vec(MARGIN_GROWTH, MARGIN_GROWTH, MARGIN_GROWTH), vector(problem.margins_m)
    one = vector(problem.start_margins_m) + ones * norm(position - vector(problem.start_m))
    two = vector(problem.goal_margins_m) + ones * norm(position - vector(problem.goal_m))
    return vec(
        min(wanted.x, one.x, two.x), min(wanted.y, one.y, two.y), min(wanted.z, one.z, two.z)
    )


@inlined
def _side(start: Vec3, end: Vec3, point: Vec3) -> float:
    return (end.x - start.x) * (point.y - start.y) - (end.y - start.y) * (point.x - start.x)


@inner
def _nears_fence(edges_m: Floats, start: Vec3, end: Vec3, margin_m: float) -> bool:
    a, b = vec(start.x, start.y, 0.0), vec(end.x, end.y, 0.0)
    west_m, east_m = min(a.x, b.x) - margin_m, max(a.x, b.x) + margin_m
    south_m, north_m = min(a.y, b.y) - margin_m, max(a.y, b.y) + margin_m
    for row in range(len(edges_m)):
        c, d = (
            vec(edges_m[row, 0], edges_m[row, 1], 0.0),
            vec(edges_m[row, 2], edges_m[row, 3], 0.0),
        )
        if max(c.x, d.x) < west_m or min(c.x, d.x) > east_m:
            continue
        if max(c.y, d.y) < south_m or min(c.y, d.y) > north_m:
            continue
        if _side(a, b, c) * _side(a, b, d) < 0 and _side(c, d, a) * _side(c, d, b) < 0:
            return True
        for offset in (
            from_line(a, b - a, c),
            from_line(a, b - a, d),
            from_line(c, d - c, a),
            from_line(c, d - c, b),
        ):
            if norm(offset) < margin_m:
                return True
    return False


@inner
def _is_free(problem: SearchProblem, lattice: Lattice, one: int, other: int) -> bool:
    """Whether the line between two nodes keeps the smaller of their margins."""
    space, start, end = (
        lattice.space,
        load(lattice.positions_m, one),
        load(lattice.positions_m, other),
    )
    here, there = _margins_at(problem, start), _margins_at(problem, end)
    low_m, high_m = height_range(space.terrain, start, end)
    if not min(low_m - space.lowest_m, space.highest_m - high_m) >= min(here.y, there.y):
        return False
    if len(lattice.edges_m) and _nears_fence(lattice.edges_m, start, end, min(here.z, there.z)):
        return False
    radius_m = space.clearance_m + min(here.x, there.x)
    # A point that is far from both ends of a short line is not near its middle either.
    nearer_m = min(lattice.nodes[one].distance_m, lattice.nodes[other].distance_m)
    if nearer_m**2 - dot(end - start, end - start) / 4 >= radius_m**2:
        return True
    return nearest_point(space.cloud, start, end, radius_m, radius_m - 1e-9, lattice.no_cuts)[1] < 0


@inner
def _add_node(
    problem: SearchProblem,
    lattice: Lattice,
    index: int,
    cell: tuple[int, int, int],
    height_m: float,
) -> None:
    space, node, start = lattice.space, lattice.nodes[index], vector(problem.start_m)
    node.east, node.north, node.up = cell
    node.cost, node.closed, node.distance_m = math.inf, False, -1.0
    x_m, y_m = start.x + node.east * problem.step_m, start.y + node.north * problem.step_m
    height_m += node.up * problem.vertical_step_m
    position = vec(x_m, y_m, height_at(space.terrain, x_m, y_m) + height_m)
    store(lattice.positions_m, index, position)
    margins, low, high = _margins_at(problem, position), problem.low_m, problem.high_m
    if not (
        low[0] <= x_m <= high[0] and low[1] <= y_m <= high[1] and low[2] <= position.z <= high[2]
    ):
        return
    if min(height_m - space.lowest_m, space.highest_m - height_m) >= margins.y:
        radius_m = space.clearance_m + margins.x
        limit_m = 1.001 * math.sqrt(
            radius_m**2 + problem.step_m**2 / 2 + problem.vertical_step_m**2 / 4
        )
        distance_m, _ = nearest_point(
            space.cloud, position, position, limit_m, radius_m, lattice.no_cuts
        )
        node.distance_m = distance_m if distance_m > radius_m else -1.0


@inlined
def _key(cell: tuple[int, int, int]) -> int:
    return (((cell[0] << KEY_BITS) + cell[1]) << KEY_BITS) + cell[2]


@kernel
def search(
    problem: SearchProblem, space: FreeSpace, edges_m: Floats, nodes: Table
) -> tuple[int, int, Floats]:
    """Return how the search ended, how many nodes it made, and the corners of the path.

    `nodes` is room for `max_nodes` records of `SearchNode`, and the neighbours of one more.
    """
    lattice = Lattice(space, edges_m, np.empty((0, 4)), nodes, np.empty((len(nodes), 3)))
    start, goal, positions_m = vector(problem.start_m), vector(problem.goal_m), lattice.positions_m
    height_m = start.z - height_at(space.terrain, start.x, start.y)
    goal_height_m = goal.z - height_at(space.terrain, goal.x, goal.y)
    goal_up = (goal_height_m - height_m) / problem.vertical_step_m
    for index, position in ((START, start), (GOAL, goal)):
        node = nodes[index]
        node.east, node.north, node.up, node.parent = 0, 0, 0, START
        node.cost, node.distance_m, node.closed = math.inf if index == GOAL else 0.0, 0.0, False
        store(positions_m, index, position)
    index_of, count, queue = {0: START}, 2, [(0.0, 0.0, START)]
    around = np.empty(len(_MOVES) + 1, np.int64)

    while len(queue) and count < problem.max_nodes:
        _, cost, index = heappop(queue)
        node, position = nodes[index], load(positions_m, index)
        if node.closed or cost != node.cost:
            continue
        if index == GOAL:
            return FOUND, count, _path(lattice)
        for move in range(len(_MOVES)):
            cell = (
                node.east + _MOVES[move, 0],
                node.north + _MOVES[move, 1],
                node.up + _MOVES[move, 2],
            )
            around[move] = index_of.setdefault(_key(cell), count)
            if around[move] == count:
                _add_node(problem, lattice, count, cell, height_m)
                count += 1
        if index != START and not _is_free(problem, lattice, node.parent, index):
            _take_closed_neighbour(problem, lattice, index, around[:-1])
        node.closed = True

        aside_m = math.hypot(goal.x - position.x, goal.y - position.y)
        near_goal = aside_m < 2 * problem.step_m and abs(node.up - goal_up) < 2
        around[-1] = GOAL
        for other in around[: len(_MOVES) + near_goal]:
            neighbour, there, parent = nodes[other], load(positions_m, other), node.parent
            if neighbour.closed or neighbour.distance_m < 0:
                continue
            if other == GOAL and not _is_free(problem, lattice, parent, GOAL):
                parent = index
            cost = _cost_through(problem, lattice, parent, there)
            if cost < neighbour.cost - 1e-9 and _is_free(problem, lattice, index, other):
                neighbour.cost, neighbour.parent = cost, parent
                heappush(
                    queue, (cost + problem.greed * _line_cost(problem, goal - there), cost, other)
                )
    return OUT_OF_NODES if len(queue) else ENCLOSED, count, np.empty((0, 3))


@inner
def _take_closed_neighbour(
    problem: SearchProblem, lattice: Lattice, index: int, around: Ints
) -> None:
    """Give a node that cannot see its parent the cheapest one that it can see."""
    node, position = lattice.nodes[index], load(lattice.positions_m, index)
    blocked, node.cost = node.parent, math.inf
    for other in around:
        if lattice.nodes[other].closed:
            for parent in (lattice.nodes[other].parent, other):
                if parent != blocked:
                    cost = _cost_through(problem, lattice, parent, position)
                    if cost < node.cost - 1e-9 and _is_free(problem, lattice, parent, index):
                        node.cost, node.parent = cost, parent


@inner
def _path(lattice: Lattice) -> Floats:
    indices = [GOAL]
    while indices[-1] != START:
        indices.append(lattice.nodes[indices[-1]].parent)
    path_m = np.empty((len(indices), 3))
    for row, index in enumerate(indices):
        store(path_m, len(indices) - 1 - row, load(lattice.positions_m, index))
    return path_m
