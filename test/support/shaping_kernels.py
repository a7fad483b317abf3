"""Entries from Python to the optimiser's compiled parts."""

from mfrl_planner.compiled.jit import kernel
from mfrl_planner.planning.methods.shaping.assembly import assemble, number_unknowns
from mfrl_planner.planning.methods.shaping.merit import merit_of
from mfrl_planner.planning.methods.shaping.skyline import empty_system, newton_direction


@kernel
def assembled(physics, problem, spline, window, softness):
    numbering, system = number_unknowns(problem, window, True)
    return (
        assemble(physics, problem, spline, window, softness, numbering, system),
        numbering,
        system,
    )


@kernel
def merit(physics, problem, spline, window, softness):
    return merit_of(physics, problem, spline, window, softness)


@kernel
def system_from(first):
    return empty_system(first)


@kernel
def direction(system):
    return newton_direction(system)
