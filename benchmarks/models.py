"""Many more flights than firmware has time for, on the models of both autopilots"""

import numpy as np

from benchmarks.autopilots import FAMILIES, FIGURES, NAMES, X500
from benchmarks.measure import SEED, table
from mfrl_planner import Planner
from mfrl_planner.simulation import controller_of, simulate
from support.aircraft import physics_alone
from support.firmware_missions import HARDSHIPS, conditions_of, missions_of, new_hexarotor

MISSIONS = 15  # of each family


def flown(vehicle, hardships, wind_is_told=True):
    planner, rows = Planner(vehicle), []
    missions = [points for family in FAMILIES for points in missions_of(family, MISSIONS, SEED + 1)]
    for hardship in hardships:
        for seed, points in enumerate(missions):
            told, conditions = conditions_of(hardship, seed)
            if not wind_is_told:
                told, conditions["controller"] = {}, controller_of(vehicle)
            flight = simulate(vehicle, planner.plan(points, **told).trajectory, **conditions)
            miss_m = flight.waypoint_miss_max_m(points) if flight.completed else 0.0
            rows.append((not flight.completed, flight.off_route_max_m(points), miss_m))
    tripped, off_route_m, miss_m = np.array(rows).T
    return [
        len(rows),
        int(tripped.sum()),
        f"{off_route_m.max():.2f}",
        f"{miss_m.max():.2f}",
        int((off_route_m > 2).sum()),
    ]


def run():
    rows = []
    for airframe in (X500, physics_alone("m100"), new_hexarotor()):
        vehicles = {name: airframe.with_autopilot(firmware) for firmware, name in NAMES.items()}
        vehicles["Not named"] = airframe.model_copy(update={"autopilot": None})
        for name, vehicle in vehicles.items():
            rows.append([f"`{airframe.name}`", name, "Each in turn", *flown(vehicle, HARDSHIPS)])
    for firmware, name in NAMES.items():
        cells = flown(X500.with_autopilot(firmware), ["5 m/s wind with gusts"], wind_is_told=False)
        rows.append(["`x500`", name, "That wind, not told to the planner", *cells])
    table(["Vehicle", "Autopilot", "Hardship", *FIGURES, "Out of the corridor"], rows)
