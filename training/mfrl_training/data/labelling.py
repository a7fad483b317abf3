"""Section III-B: the charge that random flights take, at each fidelity."""

from collections.abc import Callable, Iterator
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from mfrl_planner.battery.circuit import pack_of
from mfrl_planner.simulation import ideal_flight, simulate
from mfrl_planner.vehicle.description import Vehicle
from mfrl_planner.vehicle.physics import physics_of
from mfrl_training.config import MissionSettings
from mfrl_training.data.encoding import Encoded, as_columns, paper_inputs, physical_inputs
from mfrl_training.data.flights import FAMILIES, TrainingFlight
from mfrl_training.data.shards import Columns
from mfrl_training.errors import TrainingError
from mfrl_training.missions import stream

MAX_FAILED_MISSIONS = 200  # in a row


def low_fidelity_soc(vehicle: Vehicle, flight: TrainingFlight) -> float | None:
    """Return the fraction of the pack that a flight takes with exact tracking."""
    return ideal_flight(vehicle, flight.trajectory).soc_needed


def high_fidelity_soc(vehicle: Vehicle, flight: TrainingFlight) -> float | None:
    """Return the fraction of the pack taken in closed loop, or None if tracking was lost.

    The simulation continues past an empty pack.
    """
    trajectory, temperature_c = flight.trajectory, flight.battery_temperature_c
    simulated = simulate(vehicle, trajectory, soc=flight.soc, battery_temperature_c=temperature_c)
    return simulated.soc_needed if simulated.duration_s > trajectory.duration_s - 1e-6 else None


class Fidelity(NamedTuple):
    """A labelling function, and the most flights of one mission that it labels."""

    soc_needed: Callable[[Vehicle, TrainingFlight], float | None]
    flights_per_mission: int


# From the lowest up. High-fidelity labels are expensive, so each is of a different mission.
FIDELITIES = {"low": Fidelity(low_fidelity_soc, 4), "high": Fidelity(high_fidelity_soc, 1)}


class Labelled(NamedTuple):
    """A flight with its encoding and the fraction of the pack that it takes."""

    flight: TrainingFlight
    physical: Encoded
    soc_needed: float


def labelled_flights(
    vehicle: Vehicle,
    settings: MissionSettings,
    family: str,
    fidelity: str,
    rng: np.random.Generator,
) -> Iterator[Labelled]:
    """Yield feasible random flights without end. Raises `TrainingError` if it finds none."""
    physics, (soc_needed, per_mission) = physics_of(vehicle), FIDELITIES[fidelity]

    def of_one_mission() -> Iterator[Labelled]:
        for flight in FAMILIES[family](rng, vehicle, settings):
            pack = pack_of(vehicle.battery, flight.battery_temperature_c)
            physical = physical_inputs(physics, pack, flight)
            if physical.divisor < flight.soc and (label := soc_needed(vehicle, flight)):
                yield Labelled(flight, physical, label)

    last_success = 0
    for mission in count():
        for labelled in islice(of_one_mission(), per_mission):
            last_success = mission
            yield labelled
        if mission - last_success > MAX_FAILED_MISSIONS:
            raise TrainingError(
                f"{vehicle.name} could fly none of {MAX_FAILED_MISSIONS} missions on one pack; "
                "make missions.space_m smaller, or missions.time_scales nearer 1"
            )


def flight_shard(
    vehicle: Vehicle,
    settings: MissionSettings,
    family: str,
    fidelity: str,
    seed: int,
    purpose: str,
    indices: range,
) -> Columns:
    """Return one shard of labelled flights, with both encodings."""
    rng = stream(seed, purpose, indices.start)
    samples = list(islice(labelled_flights(vehicle, settings, family, fidelity, rng), len(indices)))
    return {
        **as_columns("physical", [sample.physical for sample in samples]),
        **as_columns("paper", [paper_inputs(s.flight, settings.space_m) for s in samples]),
        "soc_needed": np.array([sample.soc_needed for sample in samples]),
    }
