"""Charge saved on the energy paper's missions"""

import numpy as np

from benchmarks.measure import paper_missions, table
from mfrl_planner import Planner
from support.recheck import faults_of

MISSIONS = 1000
METHODS = {
    "`minsnap`, unconstrained (the paper's baseline)": {"method": "minsnap", "unconstrained": True},
    "`policy`, unconstrained (the paper's method)": {"method": "policy", "unconstrained": True},
    "`policy`, in the corridor": {"method": "policy"},
    "`shaped`": {},
    "`shaped`, fastest": {"fastest": True},
}


def run():
    planner, missions = Planner("reference"), paper_missions(MISSIONS)
    rows, baseline = [], None
    for name, options in METHODS.items():
        plans = [planner.plan(mission, **options) for mission in missions]
        costs = np.array([(p.forecast.soc_needed, p.trajectory.duration_s) for p in plans])
        baseline = costs if baseline is None else baseline
        charge, time = 100 * (1 - costs / baseline).T
        invalid = sum(bool(faults_of(plan, planner.vehicle)) for plan in plans)
        spread = charge.std() / MISSIONS**0.5
        rows.append(
            [name, f"{charge.mean():.1f} ± {spread:.1f} %", f"{time.mean():.1f} %", invalid]
        )
    table(["Method", "Charge saved", "Time saved", "Invalid"], rows)
