"""A disturbance observer, which estimates the loads that the controller's model misses.

It takes the place of integral terms. It uses the true rotor speeds, so it cannot wind up.
"""

from mfrl_planner.compiled.algebra import put, vector
from mfrl_planner.compiled.jit import inlined
from mfrl_planner.compiled.vectors import Mat3, Vec3
from mfrl_planner.simulation.control.controller import OUTER_PERIOD_S, Controller
from mfrl_planner.simulation.physics.plant import accelerations, loads_on
from mfrl_planner.simulation.physics.state import Aircraft, each_times

MAX_GAP_S = 2 * OUTER_PERIOD_S  # the two ends of a longer gap say little about its middle


@inlined
def observe(controller: Controller, aircraft: Aircraft, axes: Mat3) -> tuple[Vec3, Vec3]:
    """Update the observer, and return the force (N) and torque (N m) that are not from thrust."""
    model, memory = controller.model, aircraft.observer
    velocity, rates = vector(aircraft.velocity_mps), vector(aircraft.rates_rad_per_s)
    loads = loads_on(model, axes, velocity, rates, aircraft.rotor_speeds_rad_per_s)
    linear, angular = accelerations(model, loads, axes.z, rates)
    missed_linear, missed_angular = vector(memory.missed_mps2), vector(memory.missed_rad_per_s2)
    gap_s = aircraft.time_s - memory.time_s
    if 0 < gap_s <= MAX_GAP_S:
        expected = 0.5 * (linear + vector(memory.modelled_mps2)) + missed_linear
        innovation = velocity - vector(memory.velocity_mps) - gap_s * expected
        missed_linear += controller.force_observer_gain * innovation
        expected = 0.5 * (angular + vector(memory.modelled_rad_per_s2)) + missed_angular
        innovation = rates - vector(memory.rates_rad_per_s) - gap_s * expected
        missed_angular += controller.torque_observer_gain * innovation

    memory.time_s = aircraft.time_s
    put(memory.velocity_mps, velocity)
    put(memory.rates_rad_per_s, rates)
    put(memory.modelled_mps2, linear)
    put(memory.modelled_rad_per_s2, angular)
    put(memory.missed_mps2, missed_linear)
    put(memory.missed_rad_per_s2, missed_angular)
    return (
        loads.other_force + model.physics.mass_kg * missed_linear,
        loads.other_torque + each_times(missed_angular, model.physics.inertia_kg_m2),
    )
