"""Print Crazyflow's closed-loop steps a second. It runs alone, to be imported before SciPy."""

import sys
import timeit

import jax
import numpy as np
from crazyflow import Control, Dynamics, Sim


def steps_per_s(worlds, steps):
    """Its rigid-body model under its position controller, at its default rates."""
    sim = Sim(n_worlds=worlds, dynamics=Dynamics.first_principles, control=Control.state)
    setpoints = np.zeros((worlds, 1, 16))
    setpoints[..., [0, 1, 2, 12]] = 1  # the position, and the quaternion's w
    sim.state_control(setpoints)

    def fly():
        sim.step(steps)
        jax.block_until_ready(sim.data)

    return worlds * steps / min(timeit.repeat(fly, number=1, repeat=30))


if __name__ == "__main__":
    print(steps_per_s(*map(int, sys.argv[1:])))
