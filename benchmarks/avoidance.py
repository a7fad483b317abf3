"""The executor on real PX4 in lock-step: forests that it sees within 20 m, and a ridge."""

import math
import os
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.measure import SEED, table
from mfrl_planner import Planner
from mfrl_planner.executor.warm_up import configured_planner, warm_up
from mfrl_planner.onboard.odometry import odometry_sample
from mfrl_planner.onboard.settings import FlightSettings
from support.ridge import ROUND_THE_RIDGE_M, ridge_m, write_ridge
from support.sensing import SensingRig, Trunks, forest

FORESTS, DEPTH_M, GAP_M, HEIGHT_M, ACROSS_M = 20, 60.0, 5.0, 4.0, 80.0
IN_FOREST = FlightSettings(clearance_m=1.0, ceiling_m=8.0, reroute=True, sensor_range_m=20.0)
CPU_FACTOR = 2.0  # each job takes this many times its CPU time of the simulated clock
RIDGE_CLEARANCE_M = 10.0


class FirmwareRig(SensingRig):
    """The odometry is PX4's own estimate, and the planner has PX4's own parameters."""

    def __init__(self, planner, settings, trunks, seed, **truth):
        super().__init__(
            planner,
            settings,
            trunks,
            lambda cpu_s: CPU_FACTOR * cpu_s,
            step_s=0.02,
            seed=seed,
            firmware=os.environ["MFRL_PX4"],
            self_arming=False,
            **truth,
        )
        configuration = self.autopilot.configuration()
        self.executor.configure(configuration, configured_planner(planner, settings, configuration))

    def close(self):
        self.autopilot.close()

    def _start_autopilot(self, self_arming):
        return self.truth.model_copy(update={"self_arming": self_arming}).start()[1]

    def _sample(self):
        estimate = self.autopilot.estimate()
        pose = tuple(estimate.position_m.tolist()), tuple(estimate.attitude_xyzw.tolist())
        sample = odometry_sample(self.clock_s, *pose, (0.0, 0.0, 0.0))
        return replace(sample, velocity_mps=tuple(estimate.velocity_mps.tolist()))

    def _status(self):
        return self.autopilot.status()

    def fly_from_home(self, points_m, **fields):
        return self.fly(np.add(points_m, self.executor.area.vehicle_m), arm=True, **fields)


def crossing(planner, seed):
    """Whether it landed beyond the forest with the clearance kept, and the flight's figures."""
    trunks, wind_mps = (
        forest(seed, DEPTH_M, gap_m=GAP_M),
        np.random.default_rng(seed).uniform(-2, 2, 2),
    )
    wind = {"wind_east_mps": float(wind_mps[0]), "wind_north_mps": float(wind_mps[1])}
    with closing(FirmwareRig(planner, IN_FOREST, trunks, seed, **wind)) as rig:
        began_s = rig.clock_s
        points_m = [(0, 0, HEIGHT_M), (ACROSS_M, 0, HEIGHT_M), (ACROSS_M, 0, 0)]
        code = rig.finish(goal := rig.fly_from_home(points_m, land=True), 300.0)
        arrived = code == "NONE" and math.dist(rig.path_m[-1], points_m[-1]) < 2.0
        if not (crossed := arrived and rig.least_distance_m >= IN_FOREST.clearance_m):
            print(f"Forest {seed}: {goal.result}, {rig.least_distance_m:.2f} m, {rig.warnings}\n")
        figures = rig.least_distance_m, max(rig.speeds_mps), rig.clock_s - began_s, len(rig.stops)
        return crossed, *figures, np.median(rig.workers.missions.costs_s) / CPU_FACTOR


def return_over_ridge(planner, seed=SEED):
    """It flies round the ridge's end, and holds behind it until the reserve calls it home."""
    with tempfile.TemporaryDirectory() as folder:
        write_ridge(path := Path(folder, "ridge.tif"))
        settings = FlightSettings(
            terrain=str(path),
            terrain_range_m=600.0,
            clearance_m=RIDGE_CLEARANCE_M,
            battery_voltage_tolerance=0.0,
        )
        with closing(
            FirmwareRig(planner, settings, Trunks(np.zeros((0, 3))), seed, soc=0.5)
        ) as rig:
            rig.run(10.0, lambda: not rig.executor.controller.mapping.fault)
            assert rig.finish(goal := rig.fly_from_home(ROUND_THE_RIDGE_M)) == "NONE", goal.result
            rig.run(1500.0, lambda: rig.phase != "HOLDING")
            cause, first = rig.executor.controller.result.code.name, len(rig.path_m)
            rig.run(400.0, lambda: rig.phase == "IDLE")
            path_m = np.array(rig.path_m[first:])
            away = np.hypot(*path_m[:, :2].T) > 3.0
            over_m = (path_m[:, 2] - ridge_m(*path_m[:, :2].T))[away].min()
            figures = over_m, path_m[:, 2].max(), math.hypot(*path_m[-1]), 100 * rig.aircraft.soc
            return [cause, *(f"{figure:.1f}" for figure in figures)]


def run():
    if not os.environ.get("MFRL_PX4"):
        print("Skipped: it needs MFRL_PX4.\n")
        return
    planner = Planner("x500")
    warm_up(planner, IN_FOREST)
    flights = np.array([crossing(planner, SEED + one) for one in range(FORESTS)])
    crossed, least_m, top_mps, durations_s, stops, plans_s = flights.T
    header = ["Forests crossed", "Least distance, m", "Top speed, m/s", "Median flight, s"]
    row = [f"{crossed.sum():.0f} of {FORESTS}", f"{least_m.min():.2f}", f"{top_mps.max():.1f}"]
    row += [
        f"{np.median(durations_s):.0f}",
        f"{stops.sum():.0f}",
        f"{1e3 * np.median(plans_s):.0f}",
    ]
    table([*header, "Stops in all", "Median plan, ms"], [row])
    header = ["Cause of the return", "Least height over terrain, m", "Top, m"]
    table([*header, "Landing from home, m", "Charge left, %"], [return_over_ridge(planner)])
