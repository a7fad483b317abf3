"""Table II: each way of planning against MinSnap, flown in the simulator on the same missions."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from mfrl_planner import Planner
from mfrl_planner.arrays import Floats
from mfrl_planner.battery.circuit import pack_of
from mfrl_planner.constraints.checker import ALLOWED
from mfrl_planner.constraints.registry import ROTOR_HIGH, ROTOR_LOW
from mfrl_planner.planning.methods.policy import Policy
from mfrl_planner.trajectory.curve import Curve
from mfrl_planner.vehicle.description import Vehicle
from mfrl_training.data.encoding import physical_inputs
from mfrl_training.data.flights import TrainingFlight
from mfrl_training.data.labelling import high_fidelity_soc
from mfrl_training.missions import paper_points, paper_segment, stream, waypoint_count
from mfrl_training.paper.autopilot import stop_and_go_at_best_speed
from mfrl_training.paper.policies import TrainedPolicy
from mfrl_training.policy.rewards import within_top_speed
from mfrl_training.progress import with_progress
from mfrl_training.run import TrainingRun

PlanFunction = Callable[[Floats], TrainingFlight]


class PaperRow(NamedTuple):
    """One method's means over the missions. Changes are relative to MinSnap."""

    name: str
    charge_change_pct: float
    charge_change_error_pct: float  # the standard error of that mean
    time_change_pct: float
    dynamics_feasible_pct: float
    energy_feasible_pct: float
    tracked_pct: float
    simulations: int | None  # that training took


def as_in_the_paper(vehicle: Vehicle, policy: Policy, points: Floats) -> TrainingFlight:
    """Return the flight by the policy and (22), without the planner's search for a time scale."""
    segment = paper_segment(vehicle, points)
    return within_top_speed(segment, policy.allocation_s(segment))[0]


def table_two(run: TrainingRun, trained: Sequence[TrainedPolicy]) -> list[PaperRow]:
    """Simulate every method on the same random missions, and return a row for each."""
    vehicle, settings = run.vehicle, run.config.missions
    planner, rng = Planner(vehicle, run.folder), stream(run.config.seed, "table")
    missions = [
        paper_points(rng, waypoint_count(rng, settings), settings.space_m)
        for _ in range(run.config.comparison.table_missions)
    ]

    def planned(method: str, points: Floats) -> TrainingFlight:
        plan = planner.plan(points, method=method, unconstrained=method != "shaped")
        pieces = plan.trajectory
        return TrainingFlight(Curve(pieces.durations_s, pieces.coefficients, plan.leg_of_piece))

    def autopilot(points: Floats) -> TrainingFlight:
        return TrainingFlight(stop_and_go_at_best_speed(paper_segment(vehicle, points)))

    ways: list[tuple[str, PlanFunction, int | None]] = [
        ("MinSnap", partial(planned, "minsnap"), None),
        *((t.name, partial(as_in_the_paper, vehicle, t.policy), t.simulations) for t in trained),
        ("`policy`, unconstrained", partial(planned, "policy"), None),
        ("Stop-and-go", autopilot, None),
        ("`shaped`", partial(planned, "shaped"), None),
    ]
    results = [
        np.array([_outcome(vehicle, points, way(points)) for points in missions])
        for _, way, _ in with_progress(ways, "paper/table", len(ways))
    ]
    rows = []
    for (name, _, simulations), outcomes in zip(ways, results, strict=True):
        charge, time = 100 * (outcomes[:, :2] / results[0][:, :2] - 1).T
        dynamics, energy, tracked = 100 * outcomes[:, 2:].mean(axis=0)
        error = charge.std(ddof=1) / len(charge) ** 0.5
        rows.append(
            PaperRow(
                name, charge.mean(), error, time.mean(), dynamics, energy, tracked, simulations
            )
        )
    return rows


def _outcome(vehicle: Vehicle, points: Floats, flight: TrainingFlight) -> tuple[float, ...]:
    """A flight that the simulator cannot track is charged what exact tracking would take."""
    segment, simulated = paper_segment(vehicle, points), high_fidelity_soc(vehicle, flight)
    physics, pack = segment.envelope.physics, pack_of(vehicle.battery)
    soc_needed = simulated or physical_inputs(physics, pack, flight).divisor
    admissible = segment.usage(flight.curve)[:, [ROTOR_HIGH, ROTOR_LOW]].max() <= ALLOWED
    duration_s = flight.curve.durations_s.sum()
    return soc_needed, duration_s, admissible, soc_needed < 1, simulated is not None
