"""Random planning problems to learn from."""

import math
import time
import zlib
from typing import Any

import numpy as np

from mfrl_planner import Mission, Options, Vehicle, load_vehicle
from mfrl_planner.arrays import Floats
from mfrl_planner.errors import InfeasibleError
from mfrl_planner.planning.options import METHODS
from mfrl_planner.planning.problem.envelope import envelope_of
from mfrl_planner.planning.problem.segment import RouteSegment
from mfrl_planner.planning.problem.setup import PlanningProblem
from mfrl_planner.vehicle import preset_names
from mfrl_training.config import MissionSettings

PAPER_SPACE_M = (100.0, 100.0, 10.0)
HEIGHT_M = 50.0
PAPER_SHARE = 0.35
Space = tuple[float, float, float]


def stream(seed: int, purpose: str, index: int = 0) -> np.random.Generator:
    """Return a generator unique to a purpose and index, so that tests never see training data."""
    return np.random.default_rng([seed, zlib.crc32(purpose.encode()), index])


def paper_points(rng: np.random.Generator, count: int, space_m: Space = PAPER_SPACE_M) -> Floats:
    """Draw waypoints (m) uniformly in a box above the ground: the energy paper's section IV-A."""
    return (rng.random((count, 3)) - 0.5) * space_m + [0, 0, max(HEIGHT_M, space_m[2])]


def waypoint_count(rng: np.random.Generator, settings: MissionSettings) -> int:
    """Draw the number of waypoints of one of the paper's missions."""
    return int(rng.integers(*settings.waypoints, endpoint=True))


def waypoint_range(settings: MissionSettings) -> tuple[int, int]:
    """Return the fewest and most waypoints of `typical_request`, a wider range than the paper's."""
    return 2, 3 * settings.waypoints[1] - 1


def paper_segment(vehicle: Vehicle, points: Floats, yaw_rad: Floats | None = None) -> RouteSegment:
    """Return a route segment that is limited only by the rotors and the top speed."""
    return segment_of(vehicle, Mission(points, yaw_rad=yaw_rad), Options(unconstrained=True))


def typical_request(
    rng: np.random.Generator, vehicle: Vehicle, settings: MissionSettings
) -> tuple[Mission, Options]:
    """Draw a mission and options such as a user might give, in still air with no payload."""
    fewest, most = waypoint_range(settings)
    count = int(_log_uniform(rng, fewest, most + 1))
    points = paper_points(rng, count, settings.space_m)
    if rng.random() < 0.5:
        points = _varied_points(rng, count) * settings.space_m[0] / PAPER_SPACE_M[0]
    holds_s = rng.uniform(0, 10, count) * (rng.random(count) < 0.3) * (rng.random() < 0.15)
    method = str(rng.choice(METHODS, p=[0.7, 0.2, 0.1]))
    unconstrained = method != "shaped" and rng.random() < 0.7
    capped = not unconstrained and rng.random() < 0.2
    usual_c = vehicle.battery.temperature_c
    return Mission(points, hold_s=holds_s), Options(
        method=method,
        unconstrained=unconstrained,
        speed_mps=_log_uniform(rng, 0.3, 3) * vehicle.limits.corridor_m * 2 if capped else None,
        yaw="path" if rng.random() < 0.2 else "free",
        soc=rng.uniform(*settings.soc) if rng.random() < 0.7 else settings.soc[1],
        battery_temperature_c=rng.uniform(*settings.battery_temperature_c)
        if rng.random() < 0.5
        else usual_c,
    )


def segment_of(vehicle: Vehicle, mission: Mission, options: Options) -> RouteSegment:
    """Return the whole mission as one route segment. Raises `InfeasibleError` if it is refused."""
    envelope = envelope_of(vehicle, options.payload_kg, options.wind_mps, options.unconstrained)
    request = PlanningProblem(vehicle, envelope, options, time.perf_counter())
    return request.segment(request.route(mission), None)


def varied_segment(rng: np.random.Generator) -> RouteSegment:
    """Draw either the paper's problem, or a random preset, mission, wind and payload."""
    count = int(rng.choice([*range(2, 15), *range(5, 15), 24, 40]))
    if rng.random() < PAPER_SHARE:
        options = Options(unconstrained=rng.random() < 0.6)
        return segment_of(load_vehicle("reference"), Mission(paper_points(rng, count)), options)
    vehicle = load_vehicle(str(rng.choice([*preset_names(), "reference"]))).with_autopilot("ideal")
    scale = vehicle.limits.corridor_m / 2 if rng.random() < 0.7 else _log_uniform(rng, 0.1, 5)
    caps_mps = _log_uniform(rng, 1, 12, count if rng.random() < 0.5 else None)
    mission = Mission(
        scale * _varied_points(rng, count), speed_mps=caps_mps if rng.random() < 0.3 else None
    )
    wind_mps = rng.normal(0, 3.5, 2) * (rng.random() < 0.35)
    options = Options(
        wind_mps=(wind_mps[0], wind_mps[1]),
        payload_kg=vehicle.airframe.mass_kg * max(rng.uniform(-0.6, 0.25), 0.0),
        corridor_m=_log_uniform(rng, 0.1, 10) if rng.random() < 0.25 else None,
    )
    try:
        return segment_of(vehicle, mission, options)
    except InfeasibleError:  # too much wind for this aircraft
        return varied_segment(rng)


def _log_uniform(
    rng: np.random.Generator, low: float, high: float, count: int | None = None
) -> Any:
    return np.exp(rng.uniform(math.log(low), math.log(high), count))


def _varied_points(rng: np.random.Generator, count: int) -> Floats:
    kind = rng.choice(
        ["box", "survey", "uneven", "steep", "curve"], p=[0.25, 0.15, 0.35, 0.1, 0.15]
    )
    if kind == "box":
        return paper_points(rng, count)
    legs = np.arange(count - 1)
    if kind == "survey":
        along = np.where(legs % 4 == 0, 1, -1) * (legs % 2 == 0) * _log_uniform(rng, 20, 500)
        steps = np.column_stack([along, legs % 2 * _log_uniform(rng, 2, 50), 0 * legs])
    elif kind == "curve":
        angles = rng.normal(rng.normal(0, 0.15), _log_uniform(rng, 0.01, 0.5), len(legs)).cumsum()
        steps = np.column_stack(
            [np.cos(angles), np.sin(angles), rng.normal(0, 0.1) * np.sin(angles)]
        )
        steps *= _log_uniform(rng, 0.3, 50) * rng.uniform(0.7, 1.3, (len(legs), 1))
    else:
        steps = rng.normal(size=(len(legs), 3)) * [1, 1, 1 if kind == "steep" else 0.15]
        steps *= (_log_uniform(rng, 0.2, 600, len(legs)) / np.linalg.norm(steps, axis=1))[:, None]
    points = np.vstack([np.zeros(3), steps.cumsum(axis=0)])
    points[:, 2] += HEIGHT_M - points[:, 2].min()
    return points
