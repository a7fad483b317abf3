"""Random ground station files of the kinds that people fly, from take-off to landing."""

import math

import numpy as np

from mission.mission_files import RETURN, at, command, land, takeoff, waypoint


def _speed(speed_mps):
    return command(178, 1, float(speed_mps), -1)


def _placed(number, point, *params):
    return command(number, *params, *[0] * (4 - len(params)), *at(*point[:2]), point[2], frame=3)


def _scattered(rng, height_m, count, reach_m=90):
    ground_m = rng.uniform(-reach_m, reach_m, (count, 2))
    return np.column_stack([ground_m, height_m + rng.uniform(-8, 12, count)]).tolist()


def _survey(rng, height_m):
    """Lines with a camera trigger before the speed, and the short run-outs of QGroundControl."""
    length_m, apart_m, turn = rng.uniform(60, 160), rng.uniform(6, 30), np.exp(6.3j * rng.random())
    rows = [command(206, 20), _speed(rng.choice([4, 8, 11]))]
    for line in range(rng.integers(3, 6)):
        for along_m in (0, 10, length_m - 10, length_m)[:: 1 - line % 2 * 2]:
            point = turn * complex(15 + along_m, line * apart_m)
            rows.append(waypoint(point.real, point.imag, height_m))
    return rows


def _dense(rng, height_m):
    """A winding line of waypoints that are only metres apart."""
    steps = rng.uniform(3, 14) * np.exp(1j * np.cumsum(rng.normal(0, 0.35, 30)))
    return [_speed(12), *(waypoint(p.real, p.imag, height_m) for p in steps.cumsum())]


def _inspection(rng, height_m):
    """Holds, delays and loiters at different heights, with headings."""
    rows = []
    for point in _scattered(rng, height_m, 6, 30):
        hold_s, choice = round(rng.uniform(1, 6), 1), rng.integers(4)
        if choice == 0:
            rows.append(_placed(19, point, hold_s))
        elif choice == 1:
            rows += [waypoint(*point), command(93, round(hold_s), -1, -1, -1)]
        else:
            rows.append(waypoint(*point, hold_s * (choice == 2), rng.uniform(0, 360)))
    return rows


def _speeds(rng, height_m):
    """Another speed on every leg."""
    points = _scattered(rng, height_m, 6)
    return [
        row for point in points for row in (_speed(rng.choice([3, 5, 9, 14])), waypoint(*point))
    ]


def _laps(rng, height_m):
    """A repeated circuit, with wide acceptance radii and a loiter to another height."""
    points = _scattered(rng, height_m, 5, 60)
    circuit = [_placed(16, point, 0, rng.uniform(2, 10), 0, math.nan) for point in points[:4]]
    return [*circuit, command(177, 2, 1), _placed(31, points[4], 0, 0, 0, 0)]


def _splines(rng, height_m):
    points = _scattered(rng, height_m, 8)
    rows = [_placed(82 if rng.random() < 0.75 else 16, point) for point in points]
    return [_speed(rng.choice([5, 8, 12])), *rows]


def _circles(rng, height_m):
    first, second, last = _scattered(rng, height_m, 3, 60)
    turns = [
        _placed(18, at_m, rng.uniform(0.4, 2.4), 0, rng.uniform(-30, 30) // 1 or 5)
        for at_m in (first, second)
    ]
    return [*turns, waypoint(*last)]


KINDS = {
    "survey": _survey,
    "dense": _dense,
    "inspection": _inspection,
    "speeds": _speeds,
    "laps": _laps,
}
ARDUPILOT_KINDS = KINDS | {"splines": _splines, "circles": _circles}


def mission_rows(kind, rng):
    """The items of one mission, which ends with a return or with a landing near home."""
    height_m = rng.uniform(12, 35)
    ending = RETURN if rng.random() < 0.5 else land(at(*rng.uniform(-20, 20, 2)))
    return [takeoff(height_m, at(0, 0)), *ARDUPILOT_KINDS[kind](rng, height_m), ending]
