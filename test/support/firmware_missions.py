"""The missions and hardships on which the autopilots are judged."""

import numpy as np

from mfrl_planner.simulation import Disturbances
from mfrl_planner.vehicle.estimation import estimate_vehicle
from mfrl_planner.vehicle.specification import Specification
from support.missions import box

LOWEST_M = 15.0
# What the planner is told, and what only the simulator knows.
HARDSHIPS = {
    "none": ({}, {}),
    "5 m/s wind with gusts": ({"wind_mps": (3.0, 4.0)}, {"gust_mps": 1.25}),
    "15 % more mass": ({}, {"mass_factor": 1.15}),
    "50 % more drag": ({}, {"drag_factor": 1.5}),
    "100 ms of link delay": ({}, {"delay_s": 0.1}),
}


def missions_of(family, count, seed):
    """`paper`: 5 to 14 points in 100 x 100 x 10 m. `survey`: 2 to 7 lines, back and forth."""
    rng, missions = np.random.default_rng([seed, family == "survey"]), []
    for _ in range(count):
        points = box(rng, rng.integers(5, 15))
        if family == "survey":
            ends, (length_m, apart_m) = (
                np.arange(len(points) // 2 * 2),
                rng.uniform([60, 5], [200, 25]),
            )
            points = np.column_stack(
                [length_m * ((ends + 1) // 2 % 2), apart_m * (ends // 2), 0 * ends]
            )
        missions.append(points - [0, 0, points[:, 2].min() - LOWEST_M])
    return missions


def conditions_of(hardship, seed):
    """The planner's options, and the simulator's keywords."""
    told, hidden = HARDSHIPS[hardship]
    return told, told | {"disturbances": Disturbances(seed=seed, **hidden)}


def new_hexarotor():
    """As `mfrl vehicle new --mass 4.2 --propeller 13in --cells 6 --capacity 10Ah --rotors 6`."""
    given = Specification(
        name="hexarotor", mass_kg=4.2, propeller_m=0.3302, cells=6, capacity_ah=10, rotors=6
    )
    return estimate_vehicle(given)
