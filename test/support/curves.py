"""Curves to test with, and the segment that a planner would make of a mission."""

import numpy as np

from mfrl_planner import Mission, Options, Trajectory
from mfrl_planner.planning.problem.envelope import envelope_of
from mfrl_planner.planning.problem.setup import PlanningProblem


def piece(duration_s=1.0, x=(), y=(), z=(10.0,), yaw=()):
    """A trajectory of one piece, from ascending coefficients."""
    coefficients = np.zeros((1, 4, 8))
    for axis, terms in enumerate((x, y, z, yaw)):
        coefficients[0, axis, : len(terms)] = terms
    return Trajectory(np.array([float(duration_s)]), coefficients)


def lively_piece(rng, duration_s=2.0):
    """Every derivative of every axis is at work, at a size that an aircraft could fly."""
    coefficients = rng.uniform(-1, 1, (1, 4, 8)) * 1.5 / duration_s ** np.arange(8) / 2
    coefficients[0, :, 1] += rng.uniform(-1, 1, 4) * [5, 5, 1, 0.3]
    coefficients[0, 3, 0] *= 4
    return Trajectory(np.array([duration_s]), coefficients)


def segment_of(vehicle, mission, price=0.0, **options):
    chosen = Options(**options)
    envelope = envelope_of(vehicle, chosen.payload_kg, chosen.wind_mps, chosen.unconstrained)
    problem = PlanningProblem(vehicle, envelope, chosen, 0.0)
    mission = mission if isinstance(mission, Mission) else Mission(mission)
    return problem.segment(problem.route(mission), None, price)
