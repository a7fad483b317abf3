"""Seeded missions of the kinds that break planners."""

import numpy as np

from mfrl_planner import Mission, Planner

PRESETS = ("reference", "x500", "crazyflie", "racer", "m100")
STRONG_WIND_MPS = {"reference": 7.0, "x500": 12.0, "crazyflie": 5.0, "racer": 14.0, "m100": 10.0}
FAMILIES = ("box", "any_length", "any_slope", "axes", "curve", "ground")
ZIGZAG = np.array([[0.0, 0, 20], [60, 0, 20], [60, 40, 26], [20, 50, 22], [0, 90, 20]])


def box(rng, count):
    """The energy paper's missions."""
    return (rng.random((count, 3)) - 0.5) * [100, 100, 10] + [0, 0, 50]


def points_of(family, rng, count):
    if family == "box":
        return box(rng, count)
    shortest, longest = (1e-3, 3000) if family == "any_length" else (0.3, 300)
    lengths = np.exp(rng.uniform(np.log(shortest), np.log(longest), (count - 1, 1)))
    steps = rng.normal(size=(count - 1, 3)) * [1, 1, 1 if family == "any_slope" else 0.15]
    if family == "axes":  # reversals, vertical legs and straight runs
        steps = np.eye(3)[rng.integers(3, size=count - 1)] * rng.choice([-1, 1], (count - 1, 1))
    if family == "curve":
        angles = rng.normal(rng.normal(0, 0.1), 0.05, count - 1).cumsum()
        steps = np.column_stack([np.cos(angles), np.sin(angles), 0.2 * np.sin(3 * angles)])
        lengths = np.exp(rng.uniform(np.log(0.2), np.log(10))) * rng.uniform(
            0.8, 1.2, lengths.shape
        )
    steps = steps / np.linalg.norm(steps, axis=1, keepdims=True) * lengths
    points = np.vstack([np.zeros(3), steps.cumsum(axis=0)])
    if family == "ground":  # take-offs, touch-downs and low passes
        points[:, 2] = rng.choice([0, 0, 0.3, 1, 5, 20], count)
        return points
    return points - [0, 0, points[:, 2].min() - 30]


def above_the_ground(mission, corridor_m=None):
    """No leg runs along the ground, or leaves it in a narrow corridor: an autopilot cannot."""
    points = mission.positions_m.copy()
    points[(points[:, 2] > 0) & (points[:, 2] < 1), 2] = 1.0
    for row in range(1, len(points)):
        points[row, 2] += 2.0 * (points[row, 2] == points[row - 1, 2] == 0)
    corridor_m = mission.corridor_m if corridor_m is None else corridor_m
    touches = (points[:, 2] == 0) | np.roll(points[:, 2] == 0, 1)
    return Mission(
        points,
        yaw_rad=mission.yaw_rad,
        hold_s=mission.hold_s,
        speed_mps=mission.speed_mps,
        corridor_m=np.where(touches, np.fmax(corridor_m, 2.5), corridor_m),
    )


def random_case(seed, planners):
    """A planner, a mission and options. A moving start is an instant of some other plan."""
    rng = np.random.default_rng(seed)
    preset = PRESETS[rng.integers(len(PRESETS))]
    planner: Planner = planners[preset]
    family, count = FAMILIES[rng.integers(len(FAMILIES))], int(rng.integers(2, 15))
    points = points_of(family, rng, count)
    if np.linalg.norm(points - points[0], axis=1).max() < 0.01:
        points[-1, 0] += 1

    def sometimes(chance, values, otherwise=np.nan):
        if rng.random() < chance:
            return np.where(rng.random(count) < 0.5, values, otherwise)
        return None

    mission = Mission(
        points,
        yaw_rad=sometimes(0.15, rng.uniform(-np.pi, np.pi, count)),
        hold_s=sometimes(0.1, rng.uniform(0.1, 10, count), 0.0),
        speed_mps=sometimes(0.2, np.exp(rng.uniform(np.log(0.5), np.log(12), count))),
        corridor_m=sometimes(0.15, np.exp(rng.uniform(np.log(0.1), np.log(10), count))),
    )
    options = {}
    if rng.random() < 0.4:
        angle, speed = rng.uniform(0, 2 * np.pi), rng.uniform(0, STRONG_WIND_MPS[preset])
        options["wind_mps"] = (speed * np.cos(angle), speed * np.sin(angle))
    if planner.vehicle.autopilot is None or planner.vehicle.autopilot.firmware != "ideal":
        # A corridor with no room for the tracking error is refused.
        min_m = 0.5 + 0.13 * np.hypot(*options.get("wind_mps", (0, 0)))
        mission = above_the_ground(mission, np.maximum(mission.corridor_m, min_m))
    if rng.random() < 0.15:
        options["payload_kg"] = rng.uniform(0, 0.2) * planner.vehicle.airframe.mass_kg
    if rng.random() < 0.1:
        options["yaw"] = "path"
    if rng.random() < 0.25:
        nearby = points[0] + [0, 0, 15] + rng.uniform(-1, 1, (4, 3)) * [30, 30, 5]
        flown = planner.plan(nearby, **options).trajectory
        options["start"] = flown.state_at(rng.uniform(0, flown.duration_s))
    return planner, mission, options, f"{preset}/{family}"
