"""A plan as a JSON file, with its route and options, and the reader that opens it again."""

import json
import math
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field, FiniteFloat

from mfrl_planner.arrays import Floats
from mfrl_planner.energy.forecast import Forecast
from mfrl_planner.environment import Air, Environment, WindProfile
from mfrl_planner.errors import ExportError, MfrlError, MissionError
from mfrl_planner.export.destination import PathLike, write_text
from mfrl_planner.mission.mission import Mission
from mfrl_planner.mission.stored import (
    Stored,
    StoredRoute,
    is_stored_plan,
    plain,
    stored_route,
    validated,
)
from mfrl_planner.mission.text import parse_json, read_text
from mfrl_planner.planning.options import Options, refuse_unknown
from mfrl_planner.planning.plan import Plan
from mfrl_planner.planning.problem.segment import Outcome
from mfrl_planner.trajectory.polynomial import TERMS, State, Trajectory

MAX_PLAN_CHARACTERS = 256_000_000
MAX_PIECE_S = 1e9
MAX_GAP_M = 0.001  # the most by which a piece may miss the next, or a waypoint
_WEATHER: dict[str, Any] = {"wind": WindProfile, "air": Air}

Terms = Annotated[list[FiniteFloat], Field(min_length=1, max_length=TERMS)]


@dataclass(frozen=True, eq=False)
class StoredPlan:
    """The fields of a `Plan` that need no vehicle file. Its limits are not checked again."""

    trajectory: Trajectory
    waypoints_m: Floats
    waypoint_times_s: Floats
    forecast: Forecast
    outcome: Outcome
    iterations: float
    solve_ms: float
    vehicle_name: str
    options: Options
    mission: Mission


class _Piece(Stored):
    duration: Annotated[FiniteFloat, Field(gt=0, le=MAX_PIECE_S)]
    x: Terms
    y: Terms
    z: Terms
    yaw: Terms


class _Document(Stored, extra="ignore"):  # the forecast's keys stand beside these
    vehicle: str
    outcome: str
    solve_ms: FiniteFloat
    iterations: FiniteFloat
    waypoints: Annotated[list[tuple[FiniteFloat, FiniteFloat, FiniteFloat]], Field(min_length=1)]
    waypoint_times: list[FiniteFloat]
    pieces: Annotated[list[_Piece], Field(min_length=1)]
    forecast: Forecast
    options: dict[str, Any]
    route: StoredRoute


def export_json(plan: Plan, path: PathLike) -> None:
    """Write a plan as JSON, with the keys of `Plan.to_dict`, and `options` and `route`.

    Raises:
        ExportError: The file cannot be written.
    """
    whole = {"options": plain(_stored_options(plan.options)), "route": stored_route(plan.mission)}
    write_text(path, [json.dumps(plan.to_dict() | whole, allow_nan=False), "\n"])


def read_plan(path: PathLike) -> StoredPlan:
    """Read a plan that `export_json` wrote.

    Raises:
        ExportError: The file is unreadable, is of a later version, or has a damaged trajectory.
    """
    try:
        document = parse_json(read_text(Path(path), MAX_PLAN_CHARACTERS))
        if not is_stored_plan(document):
            raise MissionError("it is JSON, but not a stored plan")
        keys = {field.name for field in fields(Forecast)}
        forecast = {key: value for key, value in document.items() if key in keys}
        # Earlier releases did not store it, and it cannot be found without the vehicle file.
        forecast.setdefault("energy_wh_interval", (math.nan, math.nan))
        return _plan(validated(_Document, document | {"forecast": forecast}))
    except MfrlError as error:
        raise ExportError(f"{path}: {error}") from error


def _plan(stored: _Document) -> StoredPlan:
    if stored.outcome.upper() not in Outcome.__members__:
        raise ExportError(f"the outcome {stored.outcome!r} is unknown")
    coefficients = [
        [terms + [0.0] * (TERMS - len(terms)) for terms in (piece.x, piece.y, piece.z, piece.yaw)]
        for piece in stored.pieces
    ]
    durations_s = np.array([piece.duration for piece in stored.pieces])
    plan = StoredPlan(
        trajectory=Trajectory(durations_s, np.array(coefficients)),
        waypoints_m=np.array(stored.waypoints),
        waypoint_times_s=np.array(stored.waypoint_times),
        forecast=stored.forecast,
        outcome=Outcome[stored.outcome.upper()],
        iterations=stored.iterations,
        solve_ms=stored.solve_ms,
        vehicle_name=stored.vehicle,
        options=_options(stored.options),
        mission=stored.route.mission(),
    )
    _check_undamaged(plan)
    return plan


def _stored_options(options: Options) -> dict[str, Any]:
    """A map is too large to store with a plan, so only the wind and the air are kept."""
    stored, environment = asdict(replace(options, environment=None)), options.environment
    parts = {name: part for name in _WEATHER if (part := getattr(environment, name, None))}
    return stored | {"environment": {name: asdict(part) for name, part in parts.items()} or None}


def _options(stored: dict[str, Any]) -> Options:
    refuse_unknown(stored)
    options = stored | {name: math.inf for name, value in stored.items() if value == "inf"}
    if options.get("start") is not None:
        try:
            options["start"] = State(**options["start"])
        except TypeError as error:
            raise ExportError(f"options.start is not a state: {error}") from error
    if (parts := options.get("environment")) is not None:
        try:
            weather = {name: _WEATHER[name](**part) for name, part in parts.items()}
        except (AttributeError, KeyError, TypeError) as error:
            raise ExportError(f"options.environment is not a wind and an air: {error}") from error
        options["environment"] = Environment(**weather)
    return Options(**options)


def _check_undamaged(plan: StoredPlan) -> None:
    """An edit that loses, repeats or reorders pieces shows as a gap."""
    trajectory = plan.trajectory
    terms = trajectory.coefficients[:, :3]
    powers = trajectory.durations_s[:, None] ** np.arange(TERMS)
    gaps_m = np.abs(np.einsum("pan,pn->pa", terms, powers)[:-1] - terms[1:, :, 0]).max(axis=1)
    for piece in np.flatnonzero(~(gaps_m <= MAX_GAP_M))[:1]:
        raise ExportError(f"pieces.{piece} ends {gaps_m[piece]:.3g} m from where the next begins")
    if len(plan.waypoint_times_s) != len(plan.waypoints_m):
        raise ExportError("waypoint_times needs one time for each of waypoints")
    passed_m = trajectory.sample(plan.waypoint_times_s)[:, :3]
    misses_m = np.abs(passed_m - plan.waypoints_m).max(axis=1)
    for waypoint in np.flatnonzero(~(misses_m <= 2 * MAX_GAP_M))[:1]:
        raise ExportError(f"the pieces miss waypoints.{waypoint} by {misses_m[waypoint]:.3g} m")
