"""Hostile missions, rechecked by dense sampling that does not use the checker"""

from collections import Counter

from benchmarks.measure import SEED, table
from mfrl_planner import MfrlError, Planner
from support.missions import PRESETS, random_case
from support.recheck import faults_of

MISSIONS = 20_000


def run():
    planners = {preset: Planner(preset) for preset in PRESETS}
    results = Counter(
        dict.fromkeys(["optimised", "slowed", "stop_and_go", "refused", "invalid"], 0)
    )
    for seed in range(SEED * MISSIONS, (SEED + 1) * MISSIONS):
        planner, mission, options, kind = random_case(seed, planners)
        try:
            plan = planner.plan(mission, **options)
            faults = faults_of(plan, planner.vehicle)
            result = "invalid" if faults else plan.outcome.name.lower()
        except MfrlError as error:
            result, faults = "refused", error
        results[result] += 1
        if result != "optimised":
            print(f"- seed {seed}, {kind}: {result} {faults or ''}", flush=True)
    print()
    table(["Missions", *results], [[f"{MISSIONS:,}", *(f"{n:,}" for n in results.values())]])
