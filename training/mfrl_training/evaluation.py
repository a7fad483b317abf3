"""Scoring exported models on new missions, through the code that runs them onboard."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mfrl_planner import Planner
from mfrl_planner.battery.circuit import pack_of
from mfrl_planner.energy.forecast import NORMAL_90, power_profile
from mfrl_planner.energy.profile_features import summarise
from mfrl_planner.energy.surrogate import Surrogate
from mfrl_planner.errors import InfeasibleError
from mfrl_planner.planning.model_files import load_models
from mfrl_planner.simulation import simulate
from mfrl_planner.vehicle import Vehicle, load_vehicle, preset_names
from mfrl_planner.vehicle.physics import physics_of
from mfrl_training.config import MissionSettings
from mfrl_training.data.labelling import labelled_flights
from mfrl_training.missions import paper_points, stream, typical_request, waypoint_count
from mfrl_training.provenance import Provenance, provenance_of

Scores = dict[str, float]
PLAN_SHARE = 0.3  # plans of each other kind, for each of the paper's flights
WIND_STD_MPS = 3.0
MAX_PAYLOAD_SHARE = 0.25


class ForecastTrial(NamedTuple):
    """One forecast against the charge that the simulator took."""

    error: float  # relative
    relative_std: float
    from_surrogate: bool


def evaluate(models: Path | None, flights: int, seed: int) -> Scores:
    """Score both models in a folder, or the shipped ones, on `flights` new missions.

    The vehicle and the kind of mission are those that the surrogate was trained on.
    """
    made = provenance_of(load_models(models).surrogate)
    scores = surrogate_scores(models, flights, seed)
    return scores | policy_scores(models, made.vehicle, made.missions, flights, seed)


def surrogate_scores(models: Path | None, flights: int, seed: int) -> Scores:
    """Return the surrogate's errors and coverage, without the vehicle file's uncertainty."""
    surrogate = load_models(models).surrogate
    made, plans = provenance_of(surrogate), int(PLAN_SHARE * flights)
    paper, physics_errors = zip(*islice(_paper_trials(surrogate, made, seed), flights), strict=True)
    own = _plan_trials([Planner(made.vehicle, models)], made.missions, seed, weather=False)
    # The simulator is not a valid reference for a forecast that real flights have corrected.
    presets = [Planner(one, models) for one in map(load_vehicle, preset_names()) if not one.flights]
    other = _plan_trials(presets, made.missions, seed, weather=True)
    return {
        "high_fidelity_samples": made.high_fidelity_samples,
        "low_fidelity_samples": made.low_fidelity_samples,
        "flights": flights,
        **_summary("surrogate", paper),
        "physics_mape_pct": 100 * float(np.abs(physics_errors).mean()),
        **_summary("plans", list(islice(own, plans))),
        **_summary("outside", list(islice(other, plans))),
    }


def policy_scores(
    models: Path | None, vehicle: Vehicle, missions: MissionSettings, flights: int, seed: int
) -> Scores:
    """Return the policy's saving over `minsnap` on the paper's missions, by the physics alone."""
    planner, rng = Planner(vehicle, models), stream(seed, "policy scores")
    pack, savings, steps = pack_of(vehicle.battery), [], []
    for _ in range(flights):
        points = paper_points(rng, waypoint_count(rng, missions), missions.space_m)
        plans = (planner.plan(points, method=m, unconstrained=True) for m in ("policy", "minsnap"))
        policy, baseline = (summarise(pack, *plan.power, 1.0).soc_needed for plan in plans)
        savings.append(100 * (1 - policy / baseline))
        steps.append(planner.plan(points).iterations)
    return {
        "policy_saving_pct": float(np.mean(savings)),
        "policy_saving_error_pct": float(np.std(savings) / flights**0.5),
        "shaped_newton_steps": float(np.mean(steps)),
    }


def _summary(name: str, trials: Sequence[ForecastTrial]) -> Scores:
    errors, stds, from_surrogate = np.abs(trials).T
    return {
        f"{name}_mape_pct": 100 * float(errors.mean()),
        f"{name}_worst_pct": 100 * float(errors.max()),
        f"{name}_coverage_pct": 100 * float(np.mean(errors <= NORMAL_90 * stds)),
        f"{name}_fallback_pct": 100 * float(1 - from_surrogate.mean()),
    }


def _paper_trials(
    surrogate: Surrogate, made: Provenance, seed: int
) -> Iterator[tuple[ForecastTrial, float]]:
    """Yield trials on the paper's flights, each with the error of the physics alone."""
    vehicle, rng = made.vehicle, stream(seed, "paper scores")
    physics, pack = physics_of(vehicle), pack_of(vehicle.battery)
    for flight, physical, simulated in labelled_flights(
        vehicle, made.missions, "paper", "high", rng
    ):
        profile = power_profile(physics, flight.curve.durations_s, flight.curve.coefficients)
        model, ratio, relative_std = surrogate.correction(pack, profile, flight.soc)
        trial = ForecastTrial(
            ratio * physical.divisor / simulated - 1, relative_std, model == "surrogate"
        )
        yield trial, physical.divisor / simulated - 1


def _plan_trials(
    planners: Sequence[Planner], missions: MissionSettings, seed: int, weather: bool
) -> Iterator[ForecastTrial]:
    """Plans whose charge should last. With `weather`, they are in wind and may carry a payload."""
    rng = stream(seed, f"plan scores {weather}")
    while True:
        planner = planners[int(rng.integers(len(planners)))]
        vehicle = planner.vehicle
        mission, options = typical_request(rng, vehicle, missions)
        if weather:
            east, north = rng.normal(0, WIND_STD_MPS, 2)
            share = max(rng.uniform(-MAX_PAYLOAD_SHARE, MAX_PAYLOAD_SHARE), 0.0)
            payload_kg = share * vehicle.airframe.mass_kg
            options = replace(options, wind_mps=(east, north), payload_kg=payload_kg)
        try:
            plan = planner.plan(mission, **vars(options))
        except InfeasibleError:
            continue
        forecast = plan.forecast
        if forecast.soc_end > 0:
            conditions = ("soc", "wind_mps", "payload_kg", "battery_temperature_c")
            simulated = simulate(
                vehicle, plan.trajectory, **{c: vars(options)[c] for c in conditions}
            )
            error = forecast.soc_needed / simulated.soc_needed - 1
            yield ForecastTrial(
                error, forecast.model_relative_std, forecast.forecast_model == "surrogate"
            )
