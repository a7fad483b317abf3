"""The closed-loop simulator"""

import subprocess
import sys
import tempfile
import timeit
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.measure import SEED, duration, table
from benchmarks.rotorpy_flight import open_loop_gap_m
from mfrl_planner import MfrlError, Planner, load_vehicle
from mfrl_planner.planning.options import METHODS
from mfrl_planner.simulation import (
    STEP_S,
    Fleet,
    controller_of,
    setting_of,
    simulate,
    simulate_many,
)
from support.aircraft import heavy_lifter, hexarotor, ideal
from support.missions import PRESETS, box, random_case

WORLDS, BATCH_STEPS, ROUNDS = 1024, 50, 3
HOSTILE_MISSIONS = 600


def min_seconds(call, repeats):
    return min(timeit.repeat(call, number=1, repeat=repeats))


def paper_plans(planner, count, **options):
    """An indoor aircraft flies them at a tenth of the size."""
    rng, scale = np.random.default_rng(SEED), 0.1 if planner.vehicle.name == "crazyflie" else 1
    return [planner.plan(scale * box(rng, rng.integers(5, 15)), **options) for _ in range(count)]


def flight_speed(planner):
    vehicle, rows = planner.vehicle, []
    for options in ({"method": "shaped"}, {"method": "minsnap", "unconstrained": True}):
        paths = [plan.trajectory for plan in paper_plans(planner, 30, **options)]
        steps = sum(flight.steps for flight in simulate_many(vehicle, paths))
        times_s = [min_seconds(partial(simulate, vehicle, path), 7) for path in paths]
        both_s = min_seconds(partial(simulate_many, vehicle, paths, threads=2), 7)
        rates = [f"{steps / time_s / 1e6:.1f}" for time_s in (sum(times_s), both_s)]
        rows.append([options["method"], *map(duration, np.percentile(times_s, [50, 100])), *rates])
    table(["Paper missions", "Median", "Longest", "Million steps/s", "On two threads"], rows)


def batch_speed():
    """Rounds alternate, so that both see the same machine."""
    fleet = Fleet(setting_of(load_vehicle("crazyflie")), np.zeros((WORLDS, 1, 4)))
    calls = {
        "`Fleet.follow`": partial(fleet.follow, [1, 1, 1, 0], BATCH_STEPS * STEP_S),
        "`Fleet.hold_rates`": partial(fleet.hold_rates, 9.81, 0, BATCH_STEPS * STEP_S),
    }
    script = Path(__file__).resolve().with_name("crazyflow_rate.py")
    command = [sys.executable, script, str(WORLDS), str(BATCH_STEPS)]
    rates = defaultdict(list)
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as folder:  # MuJoCo leaves a log where it runs
            printed = subprocess.check_output(command, cwd=folder, stderr=subprocess.DEVNULL)
        rates["Crazyflow"].append(float(printed.split()[-1]))
        for name, call in calls.items():
            rates[name].append(WORLDS * BATCH_STEPS / min_seconds(call, 30))
    theirs = max(rates["Crazyflow"])
    rows = [[name, f"{max(r) / 1e6:.2f}", f"{max(r) / theirs:.1f}x"] for name, r in rates.items()]
    table([f"{WORLDS:,} aircraft", "Million steps/s", "Against Crazyflow"], rows)


def rotorpy_agreement(planners):
    """RotorPy's motors have one time constant, which leaves out the x500."""
    rows = []
    for name in ("reference", "racer", "crazyflie"):
        vehicle = planners[name].vehicle.model_copy(update={"residual": None})  # RotorPy has none
        [plan] = paper_plans(Planner(vehicle), 1, yaw="path")
        gap_m, flown_m = open_loop_gap_m(vehicle, plan.trajectory, 10.0)
        rows.append([name, f"{flown_m:.0f} m", f"{1000 * gap_m:.2f} mm"])
    table(["10 s of the same rotor commands", "Flown", "Furthest from RotorPy"], rows)


def accuracy_row(name, cases):
    """Only a plan with enough charge is promised to fly."""
    errors, failed = [], 0
    for vehicle, plan in cases:
        if plan.forecast.enough_charge:
            conditions = {"wind_mps": plan.options.wind_mps, "payload_kg": plan.options.payload_kg}
            fly = partial(simulate, vehicle, plan.trajectory, **conditions)
            flight, finer = fly(), fly(step_s=STEP_S / 2)
            said = plan.power if vehicle.flights else plan.forecast  # it has no real flights
            shares = np.divide([said.energy_wh, finer.energy_wh], flight.energy_wh)
            errors.append(
                [*100 * abs(1 / shares - 1), flight.tracking_rms_m, flight.tracking_max_m]
            )
            failed += not flight.completed
    return [name, len(errors), failed, *(f"{worst:.3f}" for worst in np.max(errors, axis=0))]


def hostile_cases(planners, method):
    for seed in range(SEED * HOSTILE_MISSIONS, (SEED + 1) * HOSTILE_MISSIONS):
        planner, mission, options, _ = random_case(seed, planners)
        try:
            yield planner.vehicle, planner.plan(mission, method=method, **options)
        except MfrlError:
            continue  # no plan, so nothing to fly


def paper_cases(planners, **options):
    for planner in planners:
        for method in METHODS:
            for plan in paper_plans(planner, 5, method=method, **options):
                yield planner.vehicle, plan


def accuracy(presets, everyone):
    rows = [accuracy_row(name, paper_cases([planner])) for name, planner in everyone.items()]
    for options in (["unconstrained"], ["fastest"], ["unconstrained", "fastest"]):
        cases = paper_cases(everyone.values(), **dict.fromkeys(options, True))
        rows.append(accuracy_row(f"All seven, {' and '.join(options)}", cases))
    rows += [accuracy_row(f"Hostile, {way}", hostile_cases(presets, way)) for way in METHODS]
    columns = ["Energy from forecast, %", "On halving the step, %", "Rms, m", "Furthest, m"]
    table(["Worst flight", "Plans", "Failed", *columns], rows)


def surprises(everyone):
    rows = []
    for name, planner in everyone.items():
        vehicle = planner.vehicle
        flights = simulate_many(
            vehicle,
            [plan.trajectory for plan in paper_plans(planner, 10)],
            payload_kg=0.15 * vehicle.airframe.mass_kg,
            wind_mps=(3.0, 0.0),
            controller=controller_of(vehicle),
        )
        worst = np.max([(f.tracking_rms_m, f.tracking_max_m) for f in flights], axis=0)
        rows.append([name, sum(not f.completed for f in flights), *(f"{m:.3f}" for m in worst)])
    table(["Undeclared 15 % payload and 3 m/s wind", "Failed of 10", "Rms, m", "Furthest, m"], rows)


def run():
    presets = {
        name: Planner(ideal(load_vehicle(name))) for name in PRESETS
    }  # `models` has the rest
    others = {
        "3 kg hexarotor": Planner(ideal(hexarotor())),
        "25 kg octorotor": Planner(ideal(heavy_lifter())),
    }
    flight_speed(presets["reference"])
    batch_speed()
    rotorpy_agreement(presets)
    accuracy(presets, presets | others)
    surprises(presets | others)
