"""Closed-loop flight: the aircraft, its controller and its battery. See docs/simulation.md."""

from mfrl_planner.simulation.closed_loop import simulate, simulate_many
from mfrl_planner.simulation.control.controller import Controller, controller_of
from mfrl_planner.simulation.disturbances import Disturbances
from mfrl_planner.simulation.fleet import Fleet
from mfrl_planner.simulation.ideal import IdealResult, ideal_flight
from mfrl_planner.simulation.physics.plant import STEP_S
from mfrl_planner.simulation.result import FlightResult
from mfrl_planner.simulation.setting import Setting, setting_of

__all__ = [
    "STEP_S",
    "Controller",
    "Disturbances",
    "Fleet",
    "FlightResult",
    "IdealResult",
    "Setting",
    "controller_of",
    "ideal_flight",
    "setting_of",
    "simulate",
    "simulate_many",
]
